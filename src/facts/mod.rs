//! From directories to evidence, and from evidence to a snapshot of parsed facts.

mod allowance;
pub mod cause;
pub mod dialect;
pub mod evidence;
pub mod fault;
pub mod file_name;
pub mod gather;
pub mod gathered;
pub mod inspect;
pub mod interpret;
mod listing;
pub mod options;
pub mod own_files;
pub mod script;
mod sharing;
pub mod snapshot;
pub mod stat;
pub mod stored;
pub mod value;
