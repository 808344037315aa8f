//! The real binary, driven as a user drives it. What needs root or another program is in `tests/real`.

mod collector;
mod exemptions;
mod findings;
mod policy;
mod sandbox;
