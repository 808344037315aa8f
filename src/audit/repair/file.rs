//! All that is to change in one file.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::facts::stat::Mode;
use crate::parse::document::Limits;
use crate::sys::{atomic, read};

#[derive(Clone, PartialEq)]
pub struct Version {
    pub path: PathBuf,
    pub text: String,
    pub mode: Mode,
}

#[derive(Clone)]
pub struct Repair {
    pub before: Version,
    pub after: Version,
    /// What is done, and what is left alone and why.
    pub notes: Vec<String>,
    /// The key paths that plays will see differently.
    pub changed_keys: Vec<String>,
}

impl Repair {
    /// One that changes nothing yet. None if the file cannot be read as text.
    pub fn open(path: &Path) -> Option<Self> {
        let (bytes, metadata) = read::steady(path, Limits::default().size).ok()?;
        let text = String::from_utf8(bytes).ok()?;
        let before = Version { path: path.into(), text, mode: Mode(metadata.mode() & 0o7777) };
        Some(Self { after: before.clone(), before, notes: Vec::new(), changed_keys: Vec::new() })
    }

    pub fn changes(&self) -> bool {
        self.before != self.after
    }

    pub fn apply(&self) -> Result<()> {
        let Self { before, after, .. } = self;
        let failed = || format!("cannot fix {}", before.path.display());
        if before.text != after.text {
            atomic::rewrite(&before.path, after.text.as_bytes(), after.mode.0)?;
        } else if before.mode != after.mode {
            fs::set_permissions(&before.path, fs::Permissions::from_mode(after.mode.0))
                .with_context(failed)?;
        }
        // Two files may want one name, so it is looked for again.
        if before.path != after.path && after.path.symlink_metadata().is_err() {
            fs::rename(&before.path, &after.path).with_context(failed)?;
        }
        Ok(())
    }
}
