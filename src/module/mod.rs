//! factsd as an Ansible module: one JSON object of arguments in, one line of JSON out.

mod admission;
pub mod arguments;
pub mod auditor;
pub mod call;
mod distribution;
mod freeze;
pub mod freeze_guard;
pub mod host_copy;
mod local_facts;
mod masking;
mod overriding;
mod reply;
mod subset;
mod survey;
