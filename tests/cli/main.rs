//! The real binary, driven as a user drives it. What needs root or another program is in `tests/real`.

mod architecture;
mod collector;
mod dialects;
mod effects;
mod evidence;
mod exemptions;
mod faults;
mod findings;
mod fleet;
mod freeze;
mod history;
mod lint;
mod marks;
mod old_data;
mod overrides;
mod plays;
mod policy;
mod properties;
mod released;
mod sandbox;
mod several;
mod surveyor;
mod terms;
mod tickets;
mod transcripts;
