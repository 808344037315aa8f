//! Finds one host's record in a survey, without reading the others.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};

use anyhow::{Context, Result, anyhow};
use compact_str::CompactString;
use jiter::Jiter;
use sha2::{Digest, Sha256};

use super::format::{Record, Roster, Status, Survey};
use crate::parse::hash::hex;

pub struct Index {
    /// Sorted by name.
    places: Vec<(CompactString, Place)>,
    /// False if the roster is damaged, so that a host which is not here may have been surveyed.
    has_roster: bool,
    pub sha256: String,
}

/// In the order in which they count, where a name has several.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Place {
    Line { offset: u64 },
    OnlyInRoster,
}

impl Index {
    pub fn names(&self) -> impl Iterator<Item = &CompactString> {
        self.places.iter().map(|(name, _)| name)
    }

    fn of(survey: &Survey) -> Result<Self> {
        let unreadable = || format!("cannot read {}", survey.path.display());
        log::info!("indexing {}", survey.path.display());
        let mut reader =
            BufReader::with_capacity(1 << 18, File::open(&survey.path).with_context(unreadable)?);
        let (mut hasher, mut line, mut offset) = (Sha256::new(), Vec::new(), 0);
        let (mut places, mut has_roster) = (Vec::new(), false);
        while reader.read_until(b'\n', &mut line).with_context(unreadable)? > 0 {
            if let Some(name) = host_of(&line) {
                places.push((name, Place::Line { offset }));
            } else if let Ok(Roster { roster, .. }) = serde_json::from_slice(&line) {
                places.extend(roster.into_iter().map(|name| (name, Place::OnlyInRoster)));
                has_roster = true;
            } else if offset > 0 {
                survey.refuse_second_header(&line)?;
            }
            hasher.update(&line);
            offset += line.len() as u64;
            line.clear();
        }
        places.sort_unstable();
        places.dedup_by(|later, first| later.0 == first.0);
        places.shrink_to_fit();
        Ok(Self { places, has_roster, sha256: hex(&hasher.finalize()) })
    }
}

/// Reads no further into the line than its `host`.
fn host_of(line: &[u8]) -> Option<CompactString> {
    let mut json = Jiter::new(line);
    let mut is_host = json.next_object().ok()?? == "host";
    while !is_host {
        json.next_skip().ok()?;
        is_host = json.next_key().ok()?? == "host";
    }
    json.next_str().ok().map(CompactString::from)
}

impl Survey {
    pub fn index(&self) -> Result<&Index> {
        let built = self.index.get_or_init(|| Index::of(self).map_err(|error| format!("{error:#}")));
        built.as_ref().map_err(|message| anyhow!("{message}"))
    }

    /// Its hash, if it has been read for single hosts.
    pub fn sha256_if_indexed(&self) -> Option<&str> {
        Some(&self.index.get()?.as_ref().ok()?.sha256)
    }

    /// None for a host that the survey does not know. One whose line cannot be read has failed.
    pub fn record_of(&self, host: &str) -> Option<Record> {
        let lost = || Record::lost(host.into(), Status::Failed, self);
        let Ok(index) = self.index() else { return Some(lost()) };
        let Ok(found) = index.places.binary_search_by(|(name, _)| name.as_str().cmp(host)) else {
            return (!index.has_roster).then(lost);
        };
        match index.places[found].1 {
            Place::Line { offset } => Some(self.record_at(offset).unwrap_or_else(lost)),
            Place::OnlyInRoster => Some(lost()),
        }
    }

    /// The file is opened anew each time, since a folder may hold more surveys than can be open at once.
    fn record_at(&self, offset: u64) -> Option<Record> {
        let mut file = File::open(&self.path).ok()?;
        file.seek(SeekFrom::Start(offset)).ok()?;
        let mut line = Vec::new();
        BufReader::new(file).read_until(b'\n', &mut line).ok()?;
        Record::read(&line)
    }
}
