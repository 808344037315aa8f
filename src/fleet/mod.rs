//! Where hosts come from: directories, surveys, and what Ansible and Puppet store.

mod batch;
pub mod diff;
mod events;
pub mod export;
mod folder;
mod history;
pub mod host;
pub mod inventory;
mod lockstep;
mod pairing;
pub mod query;
mod records;
pub mod source;
pub mod spool;
mod store;
pub mod survey;
pub mod surveying;
mod task_result;
pub mod walk;
