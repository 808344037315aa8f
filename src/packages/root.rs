//! The root whose packages are read: its files, its tools under one time limit, and their cached answers.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::state::{Hold, HoldKind};
use crate::parse::text::{BOM, brief};
use crate::parse::{hash, secret};
use crate::sys::process::{self, Ending};
use crate::sys::{atomic, clock, read};

const MOST_BYTES: usize = 256 << 20;
const MOST_COMMENT_CHARACTERS: usize = 500;
const SCRATCH_ENDINGS: [&str; 5] = [".lock", ".pid", ".sqlite-shm", ".rpm", ".drpm"];

pub struct Root {
    pub path: PathBuf,
    pub deadline: Instant,
    /// A private directory for the tools' answers.
    pub cache_directory: Option<PathBuf>,
}

pub struct TextFile {
    pub path: PathBuf,
    pub text: String,
    pub mtime: Timestamp,
}

#[derive(Deserialize, Serialize)]
struct Cached<T> {
    inputs: String,
    answer: T,
}

impl Root {
    pub fn has(&self, path: &str) -> bool {
        self.path.join(path).exists()
    }

    /// None if there is no such file.
    pub fn text(&self, path: impl AsRef<Path>) -> Result<Option<TextFile>> {
        let path = self.path.join(path);
        match read::steady(&path, MOST_BYTES) {
            Ok((bytes, metadata)) => {
                let text = String::from_utf8_lossy(&bytes).trim_start_matches(BOM).into();
                Ok(Some(TextFile { path, text, mtime: clock::mtime(&metadata) }))
            }
            Err(read::Error::Io(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(read::Error::NotAFile) => Ok(None),
            Err(error) => bail!("{} cannot be read: {error}", path.display()),
        }
    }

    /// Sorted. A directory that does not exist has none.
    pub fn paths_in(
        &self,
        directory: impl AsRef<Path>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<PathBuf>> {
        let directory = self.path.join(directory);
        let entries = match fs::read_dir(&directory) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Vec::new());
            }
            entries => entries.with_context(|| format!("{} cannot be listed", directory.display()))?,
        };
        let wanted = entries.flatten().filter(|entry| is_wanted(&entry.file_name().to_string_lossy()));
        let mut paths: Vec<PathBuf> = wanted.map(|entry| entry.path()).collect();
        paths.sort();
        Ok(paths)
    }

    pub fn texts_in(&self, directory: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<TextFile>> {
        self.paths_in(directory, is_wanted)?.iter().filter_map(|path| self.text(path).transpose()).collect()
    }

    /// Returns the exit status, which must be one of those that are `accepted`, and the output.
    pub fn run(&self, command: &mut Command, accepted: &[i32]) -> Result<(i32, String)> {
        let name = command.get_program().to_string_lossy().into_owned();
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        let run = process::run(command.env("LC_ALL", "C").env_remove("LANGUAGE"), time_left, MOST_BYTES)
            .with_context(|| format!("{name} cannot be run"))?;
        match run.ending {
            Ending::Exited(status) if accepted.contains(&status) => {
                Ok((status, String::from_utf8_lossy(&run.stdout).into()))
            }
            Ending::Exited(status) => {
                let errors = String::from_utf8_lossy(&run.stderr);
                let last_line = secret::masked_prose(errors.trim().lines().last().unwrap_or_default());
                bail!("{name} exited with status {status}: {}", brief(&last_line))
            }
            Ending::TimedOut => bail!("{name} did not answer in time"),
            Ending::Flooded => bail!("{name} printed too much"),
        }
    }

    /// Asks only if a file below one of the `inputs` has changed since the last answer. A failure is not kept.
    pub fn cached<T: DeserializeOwned + Serialize>(
        &self,
        question: &str,
        inputs: &[&str],
        ask: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(directory) = &self.cache_directory else { return ask() };
        let path = directory
            .join(format!("{question}-{}", &hash::sha256(self.path.as_os_str().as_encoded_bytes())[..16]));
        let inputs = self.fingerprint(inputs);
        let kept = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Cached<T>>(&bytes).ok());
        if let Some(kept) = kept.filter(|kept| kept.inputs == inputs) {
            return Ok(kept.answer);
        }
        let new = Cached { inputs, answer: ask()? };
        // With a full disk, the tool is only asked again next time.
        let _ = atomic::write(&path, &serde_json::to_vec(&new)?, 0o600);
        Ok(new.answer)
    }

    fn fingerprint(&self, inputs: &[&str]) -> String {
        let describe = |(path, file): (PathBuf, fs::Metadata)| {
            format!(
                "{path:?} {:?}",
                (file.len(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec())
            )
        };
        let files = inputs.iter().flat_map(|input| self.files_below(&self.path.join(input), 0));
        hash::sha256(files.map(describe).collect::<String>().as_bytes())
    }

    /// It leaves out downloaded packages, and the locks and scratch files that any query touches.
    pub fn files_below(&self, path: &Path, depth: usize) -> Vec<(PathBuf, fs::Metadata)> {
        let is_scratch = |name: &str| {
            name.starts_with("__db") || SCRATCH_ENDINGS.iter().any(|ending| name.ends_with(ending))
        };
        match path.metadata() {
            Ok(metadata) if metadata.is_file() => vec![(path.into(), metadata)],
            Ok(metadata) if metadata.is_dir() && depth < 6 => {
                let below = self.paths_in(path, |name| !is_scratch(name)).unwrap_or_default();
                below.iter().flat_map(|path| self.files_below(path, depth + 1)).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl TextFile {
    pub fn hold(&self, kind: HoldKind, package: &str, comment: &str) -> Hold {
        let comment: String =
            secret::masked_prose(comment.trim()).chars().take(MOST_COMMENT_CHARACTERS).collect();
        let (path, comment) =
            (self.path.to_string_lossy().into(), Some(comment).filter(|comment| !comment.is_empty()));
        Hold { package: package.into(), kind, path, comment, written: self.mtime }
    }
}
