//! Where hosts come from: directories, surveys, and what Ansible and Puppet store.

pub mod basis;
mod batch;
pub mod chain;
pub mod diff;
mod events;
pub mod export;
pub mod folder;
pub mod history;
pub mod host;
mod index;
pub mod inventory;
pub mod look;
mod memory;
mod pairing;
pub mod query;
mod records;
pub mod source;
pub mod spool;
mod store;
pub mod survey;
pub mod surveying;
mod task_result;
pub mod viewpoint;
pub mod walk;
