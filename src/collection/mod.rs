//! The Ansible collection `factsd.core`, which the binary carries inside itself.

pub mod elf;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::sys::{atomic, read};
use elf::Binary;

macro_rules! files {
    ($($from:literal => $to:literal: $($name:literal)+;)+) => {
        &[$($((concat!($to, $name), include_str!(concat!("../../", $from, $name))),)+)+]
    };
}

const FILES: &[(&str, &str)] = files! {
    "collection/" => "": "galaxy.yml" "README.md" "meta/runtime.yml";
    "collection/plugins/plugin_utils/" => "plugins/plugin_utils/":
        "launch.sh" "binaries.py" "transport.py" "action.py" "gathering.py";
    "collection/plugins/action/" => "plugins/action/":
        "freeze.py" "freeze_guard.py" "gather_facts.py" "local_facts.py" "survey.py";
    "library/" => "plugins/modules/": "freeze.yml" "freeze_guard.yml" "local_facts.yml" "survey.yml";
    "playbooks/" => "playbooks/": "deploy.yml" "gather.yml" "patch.yml" "survey.yml";
};

/// `ansible-doc` finds a module's page only beside a file of code.
const MODULE_BODY: &str =
    "# The action plugin of this name runs the binary. The documentation is beside this file.\n";

pub struct Installed {
    pub root: PathBuf,
    pub changed: bool,
    pub architectures: Vec<String>,
    /// Those whose build belonged to an earlier version.
    pub dropped: Vec<String>,
}

pub fn root(collections: &Path) -> PathBuf {
    collections.join("ansible_collections/factsd/core")
}

fn text_files() -> impl Iterator<Item = (String, &'static str)> {
    let modules = FILES.iter().filter(|(path, _)| path.starts_with("plugins/modules/"));
    let bodies = modules.map(|(path, _)| (path.replace(".yml", ".py"), MODULE_BODY));
    FILES.iter().map(|(path, text)| ((*path).into(), *text)).chain(bodies)
}

/// One binary an architecture, by its path in the collection. The last one given wins.
fn by_path(binaries: &[Binary]) -> BTreeMap<String, &Binary> {
    let chosen: BTreeMap<&str, &Binary> =
        binaries.iter().map(|binary| (binary.architecture, binary)).collect();
    chosen
        .into_iter()
        .map(|(name, binary)| (format!("bin/factsd-{name}-{}", read::sha256(&binary.bytes)), binary))
        .collect()
}

fn architecture(path: &str) -> Option<&str> {
    path.strip_prefix("bin/factsd-")?.split('-').next()
}

/// Writes what differs, each file atomically, and then removes what an earlier version left.
pub fn install(collections: &Path, binaries: &[Binary]) -> Result<Installed> {
    let root = root(collections);
    let binaries = by_path(binaries);
    let before = listing(&root);
    let is_upgrade = binaries.keys().any(|path| {
        !before.contains(path) && before.iter().any(|old| architecture(old) == architecture(path))
    });
    let programs = binaries.iter().map(|(path, binary)| (path.clone(), &binary.bytes[..], 0o755));
    let wanted: Vec<_> =
        programs.chain(text_files().map(|(path, text)| (path, text.as_bytes(), 0o644))).collect();

    let mut installed = Installed { root, changed: false, architectures: Vec::new(), dropped: Vec::new() };
    for (name, bytes, mode) in &wanted {
        let path = installed.root.join(name);
        let has_mode = path.metadata().is_ok_and(|seen| seen.mode() & 0o777 == *mode);
        if !has_mode || !fs::read(&path).is_ok_and(|old| old == *bytes) {
            atomic::create_directory(atomic::directory_of(&path), 0o755)?;
            atomic::write(&path, bytes, *mode)?;
            installed.changed = true;
        }
        installed.architectures.extend(architecture(name).map(String::from));
    }
    for old in before.iter().filter(|old| wanted.iter().all(|(name, ..)| name != *old)) {
        let foreign =
            architecture(old).filter(|name| binaries.keys().all(|path| architecture(path) != Some(name)));
        if let Some(name) = foreign.filter(|_| !is_upgrade) {
            installed.architectures.push(name.into());
            continue;
        }
        let path = installed.root.join(old);
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        installed.dropped.extend(foreign.map(String::from));
        installed.changed = true;
    }
    Ok(installed)
}

/// The files in the directories that are the collection's alone.
fn listing(root: &Path) -> Vec<String> {
    let files_of = |directory: &'static str| {
        let entries = fs::read_dir(root.join(directory)).into_iter().flatten().flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_dir()));
        files.map(move |entry| format!("{directory}/{}", entry.file_name().to_string_lossy()))
    };
    ["bin", "plugins/action", "plugins/modules", "plugins/plugin_utils"]
        .into_iter()
        .flat_map(files_of)
        .collect()
}

/// A copy for one run, which need not outlast a crash.
pub fn unpack(collections: &Path, binaries: &[Binary]) -> std::io::Result<()> {
    let place = |name: &str| {
        let path = root(collections).join(name);
        fs::create_dir_all(atomic::directory_of(&path)).map(|()| path)
    };
    text_files().try_for_each(|(name, text)| fs::write(place(&name)?, text))?;
    by_path(binaries).iter().try_for_each(|(name, binary)| {
        std::os::unix::fs::symlink(fs::canonicalize(&binary.path)?, place(name)?)
    })
}
