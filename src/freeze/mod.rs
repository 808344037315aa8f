//! Freezes, in three rooms. Each uses only those before it: `recognise`, `judge`, `write`.

pub mod judge;
pub mod recognise;
pub mod write;
