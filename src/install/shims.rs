//! The two small plugins through which Ansible loads the collection's enforcement and gathering.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::repo::settings::ENFORCEMENT_PLUGIN;
use crate::sys::atomic;

/// Each has this in its first line, by which a later run knows that it may replace the file.
const SIGNATURE: &str = "`factsd init` wrote this file.";

pub struct Shim {
    /// As in `plugins/vars` under Ansible's home, and in a project's `vars_plugins`.
    pub kind: &'static str,
    pub file_name: &'static str,
    pub purpose: &'static str,
    text: &'static str,
}

pub const ENFORCEMENT: Shim = Shim {
    kind: "vars",
    file_name: ENFORCEMENT_PLUGIN,
    purpose: "enforces freezes",
    text: include_str!("../../collection/shims/vars.py"),
};

pub const GATHERING: Shim = Shim {
    kind: "action",
    file_name: "gather_facts.py",
    purpose: "gathers local facts",
    text: include_str!("../../collection/shims/action.py"),
};

impl Shim {
    /// The name of its setting in `ansible.cfg`. Beside a playbook, Ansible reads a directory of this name unasked.
    pub fn setting(&self) -> String {
        format!("{}_plugins", self.kind)
    }

    /// Under Ansible's home if one is given, and otherwise in the project.
    pub fn path(&self, ansible_home: Option<&Path>) -> PathBuf {
        let directory =
            ansible_home.map_or_else(|| self.setting().into(), |home| home.join("plugins").join(self.kind));
        directory.join(self.file_name)
    }

    /// Returns whether it changed anything.
    pub fn write(&self, path: &Path) -> Result<bool> {
        if fs::read_to_string(path).is_ok_and(|text| text == self.text) {
            return Ok(false);
        }
        if path.symlink_metadata().is_ok() && !is_one(path) {
            bail!("{} is not factsd's, and would be lost", path.display());
        }
        atomic::create_directory(atomic::directory_of(path), 0o755)?;
        atomic::write(path, self.text.as_bytes(), 0o644)?;
        Ok(true)
    }
}

/// Returns whether it was there.
pub fn remove(path: &Path) -> Result<bool> {
    let is_there = is_one(path);
    if is_there {
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(is_there)
}

pub fn is_one(path: &Path) -> bool {
    fs::read_to_string(path)
        .is_ok_and(|text| text.lines().next().is_some_and(|line| line.contains(SIGNATURE)))
}
