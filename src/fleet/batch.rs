//! Hosts are read, judged and dropped a batch at a time, so memory does not grow with the fleet.

use anyhow::Result;

pub const BATCH: usize = 1024;

/// Makes something of each host or record, on any thread.
pub type Map<'a, From, To> = &'a (dyn Fn(From) -> To + Sync);

/// Receives what was made, in order.
pub type Take<'a, T> = &'a mut dyn FnMut(T) -> Result<()>;
