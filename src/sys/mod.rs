//! Files, processes, accounts and the clock. Nothing here knows what a fact is.

pub mod accounts;
pub mod ancestry;
pub mod ansible;
pub mod atomic;
pub mod batch;
pub mod clock;
pub mod directory;
pub mod error;
pub mod path;
pub mod process;
pub mod read;
pub mod recent;
