//! Mends a fact's file. A fix is planned whole, and kept only if the result reads without fault.

mod content;

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::collect::{self, ansible};
use crate::parse::Limits;
use crate::parse::diagnose::BOM;
use crate::policy::Policy;
use crate::repo::source::{Permissions, Source};
use crate::sys::{atomic, read};

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Grade {
    Safe,
    /// Also those that make code run, or change what plays see.
    Unsafe,
}

/// Whether the policy wants a rule's finding at a key mended.
pub type Wanted<'a> = &'a dyn Fn(&'static str, &str) -> bool;

pub struct Fix {
    pub path: PathBuf,
    pub before: String,
    pub after: String,
    pub modes: [u32; 2],
    pub renamed: Option<PathBuf>,
    /// What is done, and what is left alone and why.
    pub notes: Vec<String>,
    /// The key paths that plays will see differently.
    pub changed_keys: Vec<String>,
}

impl Fix {
    /// `is_edited` says that a task changes the deployed file in place, and so relies on its format.
    pub fn plan(
        source: &Source,
        grade: Grade,
        is_edited: bool,
        policy: &Policy,
        wanted: Wanted,
    ) -> Option<Self> {
        let path = source.plain_file().filter(|path| {
            !path.is_symlink() && source.name.ends_with(ansible::SUFFIX) && !source.name.starts_with('.')
        })?;
        let (bytes, seen) = read::steady(path, Limits::default().size).ok()?;
        let (before, mode) = (String::from_utf8(bytes).ok()?, seen.mode() & 0o7777);
        let mut fix = Self {
            path: path.into(),
            after: before.clone(),
            before,
            modes: [mode; 2],
            renamed: None,
            notes: Vec::new(),
            changed_keys: Vec::new(),
        };
        let name = ansible::fact_name(&source.name);
        // Where a task sets the mode, the one on disk is nothing to go by.
        let mode_counts = source.permissions == Permissions::OnDisk;
        if collect::first_line(fix.before.as_bytes()).contains("#!") {
            if grade == Grade::Unsafe {
                fix.script(&name, mode_counts, wanted);
            }
        } else if content::read(fix.before.trim_start_matches(BOM)).is_some() {
            if fix.before.starts_with(BOM) && wanted("unparsable", &name) {
                fix.after = fix.before.trim_start_matches(BOM).into();
                fix.notes.push("removed the byte order mark".into());
            }
            if mode_counts && mode & 0o100 != 0 && wanted("not-runnable", &name) {
                fix.modes[1] &= !0o111;
                fix.notes.push("removed the execute bit".into());
            }
            if grade == Grade::Unsafe && is_edited {
                fix.notes.push("its keys and format are kept, since a task edits it on the host".into());
            } else if grade == Grade::Unsafe {
                content::mend(&mut fix, &name, policy, wanted);
            }
        }
        if grade == Grade::Unsafe && name.contains('-') && wanted("hyphenated-key", &name) {
            fix.rename(source, &name);
        }
        (!fix.notes.is_empty()).then_some(fix)
    }

    fn script(&mut self, name: &str, mode_counts: bool, wanted: Wanted) {
        let head = collect::first_line(self.before.as_bytes());
        if (head.ends_with('\r') || head.starts_with(BOM)) && wanted("not-runnable", name) {
            self.after = self.before.trim_start_matches(BOM).replace("\r\n", "\n");
            self.notes.push("saved the script with LF line ends and no byte order mark".into());
        }
        if mode_counts && self.modes[0] & 0o100 == 0 && wanted("missing-execute-bit", name) {
            self.modes[1] |= (self.modes[0] & 0o444) >> 2;
            self.notes.push("added the execute bit".into());
        }
        self.changed_keys.extend(self.changes().then(|| name.into()));
    }

    fn rename(&mut self, source: &Source, name: &str) {
        let new_name = source.name.replace('-', "_");
        let target = self.path.with_file_name(&new_name);
        self.notes.push(match () {
            () if source.task.is_some() || source.permissions != Permissions::OnDisk => {
                "not renamed: a task decides its name on the host".into()
            }
            () if target.symlink_metadata().is_ok() => format!("not renamed: {new_name} exists"),
            () => {
                self.renamed = Some(target);
                self.changed_keys.push(name.into());
                format!("renamed it to {new_name}")
            }
        });
    }

    pub fn changes(&self) -> bool {
        self.before != self.after || self.modes[0] != self.modes[1] || self.renamed.is_some()
    }

    pub fn final_path(&self) -> &Path {
        self.renamed.as_ref().unwrap_or(&self.path)
    }

    pub fn apply(&self) -> Result<()> {
        let failed = || format!("cannot fix {}", self.path.display());
        if self.before != self.after {
            atomic::rewrite(&self.path, self.after.as_bytes(), self.modes[1])?;
        } else if self.modes[0] != self.modes[1] {
            fs::set_permissions(&self.path, fs::Permissions::from_mode(self.modes[1]))
                .with_context(failed)?;
        }
        // Two files may want one name, so the check is made again.
        match self.renamed.as_ref().filter(|target| target.symlink_metadata().is_err()) {
            Some(target) => fs::rename(&self.path, target).with_context(failed),
            None => Ok(()),
        }
    }
}
