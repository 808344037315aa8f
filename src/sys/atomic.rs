//! Writes that leave the old file or the new one, whatever happens in between.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// Names a write that has not finished. Whatever lists a directory passes these over.
pub const UNFINISHED: &str = ".factsd-unfinished-";

/// A file that appears at its path only on `commit`.
pub struct Pending {
    file: NamedTempFile,
    path: PathBuf,
}

impl Pending {
    /// A link at `path` is kept, and its target replaced.
    pub fn new(path: &Path, mode: u32) -> Result<Self> {
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        // As root, a rename would put a plain file in the place of /dev/null.
        ensure!(
            path.is_file() || path.is_dir() || !path.exists(),
            "{}: it is not a regular file",
            failed(&path)
        );
        let create = || {
            let file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(directory_of(&path))?;
            file.as_file().set_permissions(Permissions::from_mode(mode))?;
            io::Result::Ok(file)
        };
        let file = create().map_err(|error| io::Error::from(error.kind())).with_context(|| failed(&path))?;
        Ok(Self { file, path })
    }

    pub fn commit(self) -> Result<()> {
        let Self { file, path } = self;
        let settle = || {
            file.as_file().sync_all()?;
            file.persist(&path)?;
            // The file is in place. Some file systems cannot sync a directory, which loses nothing now.
            let _ = File::open(directory_of(&path)).and_then(|directory| directory.sync_all());
            io::Result::Ok(())
        };
        settle().with_context(|| failed(&path))
    }

    fn finish_with(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes)?;
        self.commit()
    }
}

impl Write for Pending {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.as_file_mut().write(bytes);
        written.map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("{}: {}", failed(&self.path), super::error::describe(&error)),
            )
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    Pending::new(path, mode)?.finish_with(bytes)
}

/// Replaces the content of an existing file, and keeps its owner.
pub fn rewrite(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let old = fs::metadata(path).with_context(|| failed(path))?;
    let pending = Pending::new(path, mode)?;
    // Only root may give a file away; for anyone else it is already as near as it can be.
    let _ = std::os::unix::fs::fchown(pending.file.as_file(), Some(old.uid()), Some(old.gid()));
    pending.finish_with(bytes)
}

/// Creates a directory and its missing parents with this mode, whatever the umask.
pub fn create_directory(path: &Path, mode: u32) -> Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    create_directory(path.parent().unwrap_or(Path::new("")), mode)?;
    match fs::create_dir(path) {
        Ok(()) => fs::set_permissions(path, Permissions::from_mode(mode)),
        Err(_) if path.is_dir() => Ok(()),
        Err(error) => Err(error),
    }
    .with_context(|| format!("cannot create {}", path.display()))
}

pub fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn failed(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
