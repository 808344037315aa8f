//! Installs the Ansible collection `factsd.core`, which the binary carries inside itself.

pub mod binary;
pub mod collection;
pub mod configuration;
pub mod doctor;
mod embedded;
pub mod location;
pub mod project;
pub mod shims;
mod trial;
