//! The DIR of the commands that act on this machine, where people type a host's name by mistake.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail};

use crate::module::host_copy;
use crate::parse::text::shell_word;

/// Refuses a bare word that is no directory. `module` and `arguments` do the same job on another host.
pub fn refuse_host_name(directory: &Path, module: &str, arguments: &str) -> Result<()> {
    let word = directory.to_string_lossy();
    if word.contains('/') || word == "facts.d" || directory.symlink_metadata().is_ok() {
        return Ok(());
    }
    let mut command = format!("ansible {} --become -m factsd.core.{module}", shell_word(&word));
    if !arguments.is_empty() {
        command += &format!(" -a {}", shell_word(arguments));
    }
    bail!(
        "`{word}` is no directory, and this command acts on this machine only. For a host: {command}. For a new directory, write ./{word}"
    )
}

/// Where a freeze or an override goes when no DIR is given.
pub fn default() -> OsString {
    host_copy::own_directories().pop().unwrap_or_default().into()
}
