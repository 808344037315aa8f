//! Listing directories, and making private ones.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::slice::ParallelSliceMut;
use tempfile::TempDir;

/// The names in a directory, sorted, without the hidden ones.
pub fn visible_names(directory: &Path) -> Result<Vec<String>> {
    let cannot_list = || format!("cannot list {}", directory.display());
    let mut names = Vec::new();
    for entry in fs::read_dir(directory).with_context(cannot_list)? {
        let name = entry.with_context(cannot_list)?.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') {
            names.push(name);
        }
    }
    names.par_sort_unstable();
    Ok(names)
}

/// A temporary directory that no other user can enter.
pub fn private(prefix: &str) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir()
}
