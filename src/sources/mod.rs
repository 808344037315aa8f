//! Where hosts come from: directories, surveys, and what Ansible and Puppet store. Each gives the same `Host`.

mod events;
pub mod fleet;
pub mod host;
pub mod inventory;
pub mod judged_by;
mod pages;
pub mod source;
mod store;
mod task_result;
pub mod unknown;
