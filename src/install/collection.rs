//! Writes the collection under a collections path.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::binary::{Binary, Program};
use super::embedded;
use crate::parse::hash;
use crate::sys::atomic;

/// The directories in which every file is the collection's own.
const OWN_DIRECTORIES: [&str; 6] = [
    "bin",
    "plugins/action",
    "plugins/modules",
    "plugins/plugin_utils",
    "plugins/plugin_utils/enforcement",
    "plugins/vars",
];

#[derive(Default)]
pub struct Installed {
    pub root: PathBuf,
    pub changed: bool,
    pub architectures: Vec<String>,
    /// Those whose build belonged to an earlier version.
    pub dropped: Vec<String>,
}

/// Writes what differs, each file atomically, and then removes what an earlier version left.
pub fn install(collections: &Path, binaries: &[Binary]) -> Result<Installed> {
    let mut installed = Installed { root: root(collections), ..Installed::default() };
    let mut left_over = own_files(&installed.root);
    let mut is_upgrade = false;
    for binary in binaries {
        let name = binary_name(binary);
        let had_another =
            left_over.iter().any(|old| build_in(old) == Some((binary.program, binary.architecture)));
        is_upgrade |= had_another && !left_over.contains(&name);
        left_over.remove(&name);
        installed.write(&name, &binary.bytes, 0o755)?;
    }
    for (name, text) in embedded::files() {
        left_over.remove(&name);
        installed.write(&name, text.as_bytes(), 0o644)?;
    }

    let given: BTreeSet<&str> = binaries.iter().map(|binary| binary.architecture).collect();
    let (mut kept, mut dropped) = (given.clone(), BTreeSet::new());
    for name in &left_over {
        // A build for another architecture stays for as long as it is of the same version.
        let other =
            build_in(name).map(|(_, architecture)| architecture).filter(|found| !given.contains(found));
        if other.is_some() && !is_upgrade {
            kept.extend(other);
        } else {
            dropped.extend(other);
            installed.remove(name)?;
        }
    }
    installed.architectures = kept.into_iter().map(String::from).collect();
    installed.dropped = dropped.into_iter().map(String::from).collect();
    Ok(installed)
}

/// Returns the collection's root, if it was there.
pub fn remove(collections: &Path) -> Result<Option<PathBuf>> {
    let root = root(collections);
    if root.symlink_metadata().is_err() {
        return Ok(None);
    }
    fs::remove_dir_all(&root).with_context(|| format!("cannot remove {}", root.display()))?;
    // The namespace goes too, unless another collection is in it.
    let _ = fs::remove_dir(atomic::directory_of(&root));
    Ok(Some(root))
}

/// A copy for one run, which need not outlast a crash. Returns its root.
pub fn unpack(collections: &Path, binaries: &[Binary]) -> io::Result<PathBuf> {
    let root = root(collections);
    let place = |name: &str| {
        let path = root.join(name);
        fs::create_dir_all(atomic::directory_of(&path)).map(|()| path)
    };
    for (name, text) in embedded::files() {
        fs::write(place(&name)?, text)?;
    }
    for binary in binaries {
        std::os::unix::fs::symlink(fs::canonicalize(&binary.path)?, place(&binary_name(binary))?)?;
    }
    Ok(root)
}

impl Installed {
    fn write(&mut self, name: &str, bytes: &[u8], mode: u32) -> Result<()> {
        let path = self.root.join(name);
        let has_mode = path.metadata().is_ok_and(|metadata| metadata.mode() & 0o777 == mode);
        if has_mode && fs::read(&path).is_ok_and(|old| old == bytes) {
            return Ok(());
        }
        log::info!("writing {}", path.display());
        self.changed = true;
        atomic::create_directory(atomic::directory_of(&path), 0o755)?;
        atomic::write(&path, bytes, mode)
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        let path = self.root.join(name);
        log::info!("removing {}", path.display());
        self.changed = true;
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
    }
}

/// Ansible accepts a collections path with or without its last part.
pub(super) fn root(collections: &Path) -> PathBuf {
    if collections.ends_with("ansible_collections") {
        return collections.join("factsd/core");
    }
    collections.join("ansible_collections/factsd/core")
}

/// `bin/agent-x86_64-HASH`
fn binary_name(binary: &Binary) -> String {
    format!("bin/{}-{}-{}", binary.program, binary.architecture, hash::sha256(&binary.bytes))
}

/// The program and the architecture in a name that `binary_name` gave.
fn build_in(name: &str) -> Option<(Program, &str)> {
    let mut parts = name.strip_prefix("bin/")?.split('-');
    Some((parts.next()?.parse().ok()?, parts.next()?))
}

fn own_files(root: &Path) -> BTreeSet<String> {
    let mut files = BTreeSet::new();
    for directory in OWN_DIRECTORIES {
        for entry in fs::read_dir(root.join(directory)).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| !kind.is_dir()) {
                files.insert(format!("{directory}/{}", entry.file_name().to_string_lossy()));
            }
        }
    }
    files
}
