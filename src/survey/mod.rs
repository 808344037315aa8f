//! The survey file: one reader for every version, the writer, and the chain of hashes.

pub mod as_of;
pub mod chain;
pub mod format;
mod line;
pub mod reader;
pub mod running;
pub mod series;
pub mod spool;
pub mod writer;
