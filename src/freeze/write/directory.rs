//! The facts directory that is written to.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::facts::dialect::ansible;

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Effect {
    Write,
    Preview,
}

/// Held until a write is done, so that no concurrent change is lost.
pub(super) fn lock(directory: &Path) -> Result<File> {
    let locked = File::open(directory).and_then(|opened| opened.lock().map(|()| opened));
    locked.with_context(|| format!("cannot lock {}", directory.display()))
}

/// Nothing would read a file that is written there.
pub(super) fn refuse_parent_of_facts(directory: &Path) -> Result<()> {
    let below = directory.join("facts.d");
    if below.is_dir() || below == Path::new(ansible::DIRECTORY) || directory.join("ansible/facts.d").is_dir()
    {
        bail!(
            "{} lies above a facts.d, and nothing reads facts from it; name the facts.d itself",
            directory.display()
        );
    }
    Ok(())
}
