//! The rules. Each is pure: a snapshot, a policy and the date go in, and findings come out.

pub mod approvals;
pub mod check;
pub mod content;
mod dialects;
pub mod exemptions;
pub mod finding;
pub mod fix;
pub mod ignores;
pub mod ownership;
pub mod patching;
pub mod playbooks;
pub mod registry;
pub mod rule;
mod scripts;
pub mod settled;
