//! Who froze, extended, renewed, thawed or overrode, and when. It is JSON Lines, oldest first.

use std::path::Path;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::facts::own_files;
use crate::parse::text::BOM;
use crate::sys::{accounts, atomic, read};

const VERSION: u32 = 1;
/// Some 600 entries. Every survey carries the whole journal, so the oldest make way.
const MOST_BYTES: usize = 128 << 10;
const MOST_CHARACTERS: usize = 500;

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    Freeze,
    Extend,
    Renew,
    Thaw,
    Override,
    OverrideEnd,
}

#[derive(Deserialize, Serialize)]
pub struct Entry {
    factsd_journal: u32,
    pub time: Timestamp,
    pub user: String,
    pub event: Event,
    pub ticket: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starts: Option<String>,
    /// The run of Ansible to which an override is confined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

impl Entry {
    pub fn new(event: Event, ticket: Option<&str>, time: Timestamp) -> Self {
        let (user, ticket) = (accounts::caller(), ticket.map(bounded));
        Self {
            factsd_journal: VERSION,
            time,
            user,
            event,
            ticket,
            replaces: None,
            reason: None,
            owner: None,
            expires: None,
            starts: None,
            run: None,
        }
    }

    /// None for a line that is damaged, or of a later version.
    pub fn read(line: &str) -> Option<Self> {
        let entry: Self = serde_json::from_str(line.trim_start_matches(BOM)).ok()?;
        (entry.factsd_journal == VERSION).then_some(entry)
    }

    pub fn with_terms(self, reason: Option<&str>, owner: Option<&str>, expires: Option<&str>) -> Self {
        Self { reason: reason.map(bounded), owner: owner.map(bounded), expires: expires.map(bounded), ..self }
    }
}

fn bounded(text: &str) -> String {
    text.chars().take(MOST_CHARACTERS).collect()
}

/// The caller holds the directory's lock. `mode` is for a new journal, and can only close an existing one.
pub fn append(directory: &Path, entries: &[Entry], mode: u32) -> Result<()> {
    let path = directory.join(own_files::JOURNAL);
    let (mut bytes, mode) = match read::steady(&path, 64 << 20) {
        Ok((bytes, metadata)) => (bytes, mode & std::os::unix::fs::MetadataExt::mode(&metadata)),
        Err(read::Error::Io(error)) if error.kind() == std::io::ErrorKind::NotFound => (Vec::new(), mode),
        Err(error) => bail!("cannot read {}: {error}", path.display()),
    };
    if bytes.last().is_some_and(|last| *last != b'\n') {
        bytes.push(b'\n');
    }
    for entry in entries {
        serde_json::to_writer(&mut bytes, entry)?;
        bytes.push(b'\n');
    }
    let mut kept = &bytes[..];
    while kept.len() > MOST_BYTES {
        kept = memchr::memchr(b'\n', kept).map_or(&[], |end| &kept[end + 1..]);
    }
    atomic::create_directory(&directory.join(own_files::DIRECTORY), 0o755)?;
    atomic::write(&path, kept, mode)
}
