//! Reads a survey's lines in parallel, and accounts for every host of its roster.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Context, Result};
use compact_str::CompactString;
use indexmap::IndexMap;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::format::{Record, Roster, Status, Survey};
use crate::parse::hash::hex;
use crate::sources::host::Host;
use crate::sys::batch::{Map, Take, pipeline};

impl Survey {
    /// The hosts that it targeted. Returns the file's hash.
    pub fn hosts<T: Send>(&self, judge: Map<Host, T>, take: Take<T>) -> Result<String> {
        let judge_targeted =
            |record: Record| (record.status != Status::LeftOut).then(|| judge(record.into_host()));
        self.records(&judge_targeted, &mut |judged| judged.map_or(Ok(()), &mut *take))
    }

    /// One record for each host of the roster. A host whose line is damaged or missing has failed.
    /// Returns the hash of the very bytes that were read.
    pub fn records<T: Send>(&self, map: Map<Record, T>, take: Take<T>) -> Result<String> {
        let unreadable = || format!("cannot read {}", self.path.display());
        let mut reader = BufReader::new(File::open(&self.path).with_context(unreadable)?);
        let mut hasher = Sha256::new();
        let mut missing_hosts = MissingHosts::read(&mut reader, &mut hasher).with_context(unreadable)?;
        let mut off_the_roster = Vec::new();

        let batches =
            std::iter::from_fn(|| whole_lines(&mut reader, &mut hasher).with_context(unreadable).transpose());
        pipeline(batches, |lines| self.map_records(lines, map), &mut |mapped| {
            let (name, status, item) = mapped?;
            match missing_hosts.answer(name, status) {
                Answer::First => take(item)?,
                Answer::Again => {}
                Answer::NotListed => off_the_roster.push(item),
            }
            Ok(())
        })?;

        let missing = missing_hosts.missing(self.header.hosts);
        // While a host is missing, a line under an unlisted name is taken for its damaged line.
        if missing.is_empty() {
            off_the_roster.into_iter().try_for_each(&mut *take)?;
        }
        for (host, status) in missing {
            take(map(Record::lost(host, status, self)))?;
        }
        Ok(hex(&hasher.finalize()))
    }

    /// Passes over each line that is damaged.
    fn map_records<T: Send>(
        &self,
        bytes: &[u8],
        map: Map<Record, T>,
    ) -> Vec<Result<(CompactString, Status, T)>> {
        let mut lines = Vec::new();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]) {
            lines.push(&bytes[start..end]);
            start = end + 1;
        }
        let map_line = |line: &[u8]| match Record::read(line) {
            Some(record) => Some(Ok((CompactString::from(&record.host), record.status, map(record)))),
            None => self.refuse_second_header(line).err().map(Err),
        };
        let mut mapped: Vec<_> = lines.into_par_iter().filter_map(map_line).collect();
        // A refusal comes before any of the batch is reported.
        mapped.sort_by_key(Result::is_ok);
        mapped
    }
}

/// Which hosts of the roster have had their line.
struct MissingHosts {
    /// The targeted hosts, then those left out.
    answered: IndexMap<CompactString, bool>,
    /// Zero if the roster's own line is damaged.
    targeted: usize,
    targeted_lines: usize,
}

enum Answer {
    First,
    Again,
    NotListed,
}

impl MissingHosts {
    /// From the start of the file, whose second line is the roster.
    fn read(reader: &mut impl BufRead, hasher: &mut Sha256) -> io::Result<Self> {
        let mut lines = Vec::new();
        let header = reader.read_until(b'\n', &mut lines)?;
        reader.read_until(b'\n', &mut lines)?;
        hasher.update(&lines);
        let Roster { roster, left_out } = serde_json::from_slice(&lines[header..]).unwrap_or_default();
        let targeted = roster.len();
        let answered = roster.into_iter().chain(left_out).map(|name| (name, false)).collect();
        Ok(Self { answered, targeted, targeted_lines: 0 })
    }

    fn answer(&mut self, name: CompactString, status: Status) -> Answer {
        // With the roster lost, the lines have to speak for themselves.
        if self.targeted == 0 {
            self.answered.entry(name.clone()).or_default();
        }
        let answer = match self.answered.get_mut(&name) {
            Some(true) => return Answer::Again,
            Some(answered) => {
                *answered = true;
                Answer::First
            }
            None => Answer::NotListed,
        };
        self.targeted_lines += usize::from(status != Status::LeftOut);
        answer
    }

    /// `expected` is the header's count, which still shows hosts to be missing when their names are lost.
    fn missing(&self, expected: usize) -> Vec<(String, Status)> {
        let mut missing = Vec::new();
        for (index, (name, answered)) in self.answered.iter().enumerate() {
            if !answered {
                missing.push((
                    name.to_string(),
                    if index < self.targeted { Status::Failed } else { Status::LeftOut },
                ));
            }
        }
        if self.targeted == 0 && self.targeted_lines < expected {
            missing.push((format!("({} unnamed)", expected - self.targeted_lines), Status::Failed));
        }
        missing
    }
}

/// The next few megabytes, to the end of a line. None at the end of the file.
fn whole_lines(reader: &mut impl BufRead, hasher: &mut Sha256) -> io::Result<Option<Vec<u8>>> {
    const BYTES: usize = 2 << 20;
    let mut bytes = Vec::with_capacity(BYTES + BYTES / 8);
    reader.take(BYTES as u64).read_to_end(&mut bytes)?;
    reader.read_until(b'\n', &mut bytes)?;
    hasher.update(&bytes);
    Ok(Some(bytes).filter(|bytes| !bytes.is_empty()))
}
