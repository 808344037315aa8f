//! Finds `factsd.yml` by looking upward.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::sys::accounts;

/// Where the playbook `host_setup` leaves a host's resolved policy.
pub const ON_HOST: &str = "/etc/factsd/policy.json";

pub enum Found {
    Trusted(PathBuf),
    /// Someone else's file, which could loosen the rules for whoever runs factsd below it.
    Foreign(PathBuf),
}

pub fn upward_from(start: &Path) -> Option<Found> {
    let is_ours = |owner: u32| owner == 0 || owner == accounts::own_uid();
    for directory in start.ancestors() {
        for path in ["factsd.yml", "factsd.yaml"].map(|name| directory.join(name)) {
            let Ok(link) = path.symlink_metadata() else { continue };
            let has_foreign_target = path.metadata().is_ok_and(|target| !is_ours(target.uid()));
            if is_ours(link.uid()) && !has_foreign_target {
                return Some(Found::Trusted(path));
            }
            return Some(Found::Foreign(path));
        }
    }
    None
}
