//! Reading a file that may be huge, special, or changing.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use anyhow::anyhow;
use nix::fcntl::OFlag;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::error::describe;
use crate::parse::hash::hex;

pub enum Error {
    Io(io::Error),
    TooLarge,
    NotAFile,
    /// It was being rewritten in place at every try.
    Unsteady,
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Io(error) => out.write_str(&describe(error)),
            Self::TooLarge => out.write_str("it is larger than the size limit"),
            Self::NotAFile => out.write_str("it is not a regular file"),
            Self::Unsteady => out.write_str("it is still being written"),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// Opens without waiting on a FIFO or adopting a terminal.
pub fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags((OFlag::O_NONBLOCK | OFlag::O_NOCTTY).bits()).open(path)
}

/// One version of a regular file, whole, with that version's metadata.
pub fn steady(path: &Path, limit: usize) -> Result<(Vec<u8>, Metadata), Error> {
    let version = |seen: &Metadata| (seen.len(), seen.mtime(), seen.mtime_nsec());
    for _ in 0..5 {
        let file = open(path)?;
        let before = file.metadata()?;
        if !before.is_file() {
            return Err(Error::NotAFile);
        } else if before.len() > limit as u64 {
            return Err(Error::TooLarge);
        }
        // `read_to_end` alone would start with a small read.
        let mut bytes = vec![0; before.len() as usize + 1];
        let first = (&file).read(&mut bytes)?;
        bytes.truncate(first);
        (&file).take((limit as u64).saturating_add(1) - first as u64).read_to_end(&mut bytes)?;
        if bytes.len() > limit {
            return Err(Error::TooLarge);
        } else if version(&file.metadata()?) == version(&before) {
            return Ok((bytes, before));
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    Err(Error::Unsteady)
}

/// A file that the user named, which may be a pipe. `-` is standard input.
pub fn named(path: &Path) -> anyhow::Result<Vec<u8>> {
    const LIMIT: u64 = 1 << 28;
    log::info!("reading {}", path.display());
    let mut bytes = Vec::new();
    let size = if path.as_os_str() == "-" {
        io::stdin().take(LIMIT).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| file.take(LIMIT).read_to_end(&mut bytes))
    };
    let cause = match size {
        Ok(size) if (size as u64) < LIMIT => return Ok(bytes),
        Ok(_) => "it is larger than 256 MiB".into(),
        Err(error) => describe(&error),
    };
    Err(anyhow!("cannot read {}: {cause}", path.display()))
}

pub fn is_a_pipe(path: &Path) -> bool {
    path.as_os_str() == "-" || path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo())
}

/// Copies a pipe, so that it can be read more than once.
pub fn into_temporary_file(pipe: &Path) -> io::Result<NamedTempFile> {
    let mut copy = NamedTempFile::new()?;
    if pipe.as_os_str() == "-" {
        io::copy(&mut io::stdin(), &mut copy)?;
    } else {
        io::copy(&mut File::open(pipe)?, &mut copy)?;
    }
    Ok(copy)
}

/// Of a file of any size.
pub fn sha256_of(path: &Path) -> io::Result<String> {
    sha256_of_stream(open(path)?)
}

pub fn sha256_of_stream(mut file: impl Read) -> io::Result<String> {
    let (mut hasher, mut chunk) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut chunk)? {
            0 => return Ok(hex(&hasher.finalize())),
            size => hasher.update(&chunk[..size]),
        }
    }
}
