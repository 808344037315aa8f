//! A host's patch state: what holds its packages back, what its log shows, and which security updates wait.
//!
//! Nothing here refreshes metadata, takes a package manager's lock or writes under the root.

mod apt;
mod apt_holds;
mod comments;
mod dnf;
mod dnf_holds;
mod dnf_logs;
mod dpkg;
mod log;
pub mod reading;
mod reboot;
mod root;
mod rpm;
pub mod state;
mod version;
mod zypper;
