//! The journal: JSON Lines, oldest first.
//!
//! A change is announced in a file of its own, then made, then confirmed in the journal. If a command dies
//! in between, the next one sees from the announcement whether the change was made.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::directory;
use super::journal_entry::{Entry, Event};
use crate::facts::own_files;
use crate::freeze::judge::ticket;
use crate::freeze::recognise::layout;
use crate::parse::hash;
use crate::sys::{atomic, read};

const ANNOUNCEMENT: &str = ".factsd/announcement.json";
/// Some 600 entries. Every survey reads the whole journal, so the oldest make way.
const MOST_BYTES: usize = 128 << 10;

/// The journal of one directory, which stays locked while this lives.
pub(super) struct Journal<'a> {
    pub directory: &'a Path,
    /// The mode of a new journal. An existing one loses any permission that this lacks.
    mode: u32,
    _lock: File,
}

#[derive(Deserialize, Serialize)]
struct Announcement {
    lines: String,
    /// The change has been made if this file has this hash or, with none, is gone.
    file: String,
    sha256: Option<String>,
}

/// Adds the lines that the journal is owed, if there are any and this user can. It never waits for a writer.
pub fn mend(directory: &Path) {
    let is_owed = directory.join(ANNOUNCEMENT).exists()
        || own_files::fallback_of(directory).join(own_files::JOURNAL).exists();
    if is_owed
        && let Ok(lock) = File::open(directory)
        && lock.try_lock().is_ok()
    {
        let _ = Journal { directory, mode: mode_beside(directory), _lock: lock }.add_what_is_owed();
    }
}

/// Whether it shows that a freeze under this ticket was lifted.
pub fn has_thaw(directory: &Path, ticket: &str) -> bool {
    let text = own_files::journal_of(directory).ok().flatten().unwrap_or_default();
    let mut thaws = text.lines().filter_map(Entry::read).filter(|entry| entry.event == Event::Thaw);
    thaws.any(|entry| entry.ticket.is_some_and(|lifted| ticket::is_same(&lifted, ticket)))
}

/// The journal repeats reasons, so it is no more open than the fact.
fn mode_beside(facts: &Path) -> u32 {
    fs::metadata(facts.join(layout::NAME)).map_or(0o644, |fact| fact.mode() & 0o644 | 0o600)
}

impl<'a> Journal<'a> {
    pub fn lock(directory: &'a Path) -> Result<Self> {
        Self::lock_for(directory, directory)
    }

    /// `directory` is the fallback one of `facts`, or the same.
    pub fn lock_for(facts: &Path, directory: &'a Path) -> Result<Self> {
        let _lock = directory::lock(directory)?;
        let journal = Self { directory, mode: mode_beside(facts), _lock };
        // What cannot be added now stays owed, and `announce` says why.
        let _ = journal.add_what_is_owed();
        Ok(journal)
    }

    /// `content` is what `file` will hold, or None if it will be removed. Returns the lines to confirm.
    pub fn announce(&self, entries: &[Entry], file: &str, content: Option<&[u8]>) -> Result<String> {
        self.add_what_is_owed()?;
        let announcement =
            Announcement { lines: lines_of(entries)?, file: file.into(), sha256: content.map(hash::sha256) };
        atomic::create_directory(&self.directory.join(own_files::DIRECTORY), 0o755)?;
        atomic::write(&self.directory.join(ANNOUNCEMENT), &serde_json::to_vec(&announcement)?, self.mode)?;
        Ok(announcement.lines)
    }

    pub fn confirm(&self, lines: &str) -> Result<()> {
        self.append(lines)?;
        remove(&self.directory.join(ANNOUNCEMENT))
    }

    /// For an event that changes no file.
    pub fn add(&self, entry: Entry) -> Result<()> {
        self.append(&lines_of(&[entry])?)
    }

    fn add_what_is_owed(&self) -> Result<()> {
        let path = self.directory.join(ANNOUNCEMENT);
        if let Some((text, _)) = contents(&path)? {
            let is_made = |change: &Announcement| {
                read::sha256_of(&self.directory.join(&change.file)).ok() == change.sha256
            };
            if let Some(change) = serde_json::from_slice(&text).ok().filter(is_made) {
                self.append_once(&change.lines)?;
            }
            remove(&path)?;
        }
        let fallback = own_files::fallback_of(self.directory).join(own_files::JOURNAL);
        if let Some((lines, _)) = contents(&fallback)? {
            self.append_once(&String::from_utf8_lossy(&lines))?;
            remove(&fallback)?;
        }
        Ok(())
    }

    /// The command that died may have appended them already.
    fn append_once(&self, lines: &str) -> Result<()> {
        match contents(&self.directory.join(own_files::JOURNAL))? {
            Some((journal, _)) if journal.ends_with(lines.as_bytes()) => Ok(()),
            _ => self.append(lines),
        }
    }

    fn append(&self, lines: &str) -> Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        let path = self.directory.join(own_files::JOURNAL);
        let (mut bytes, old_mode) = contents(&path)?.unwrap_or((Vec::new(), self.mode));
        if bytes.last().is_some_and(|last| *last != b'\n') {
            bytes.push(b'\n');
        }
        bytes.extend(lines.as_bytes());
        let mut kept = &bytes[..];
        while kept.len() > MOST_BYTES {
            kept = memchr::memchr(b'\n', kept).map_or(&[], |end| &kept[end + 1..]);
        }
        atomic::create_directory(&self.directory.join(own_files::DIRECTORY), 0o755)?;
        atomic::write(&path, kept, self.mode & old_mode)
    }
}

fn lines_of(entries: &[Entry]) -> Result<String> {
    entries.iter().map(|entry| Ok(serde_json::to_string(entry)? + "\n")).collect()
}

/// With its mode. None if there is no such file.
fn contents(path: &Path) -> Result<Option<(Vec<u8>, u32)>> {
    match read::steady(path, 64 << 20) {
        Ok((bytes, metadata)) => Ok(Some((bytes, metadata.mode()))),
        Err(read::Error::Io(error)) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => bail!("cannot read {}: {error}", path.display()),
    }
}

pub(super) fn remove(path: &Path) -> Result<()> {
    if !path.exists() {
        return Ok(());
    }
    fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
}
