//! Opens a survey of any version, and reads its lines in parallel. It accounts for every host of the roster.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use compact_str::CompactString;
use flate2::bufread::MultiGzDecoder;
use indexmap::IndexMap;
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::format::{Header, Record, Roster, Status, VERSION};
use super::line;
use crate::parse::hash::hex;
use crate::parse::text::BOM;
use crate::sys::batch::{Map, Take, pipeline};
use crate::sys::read;

const HEADER_KEY: &str = "\"factsd_survey\"";
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub struct Survey {
    pub path: PathBuf,
    pub header: Header,
    /// Empty, unless its inventory is known by its folder.
    folder: PathBuf,
    /// A pipe can be read only once, so its content is kept here.
    copy: Option<NamedTempFile>,
    /// Of the lines, whether or not they are compressed. It is known once they have been read.
    sha256: OnceLock<String>,
}

impl Survey {
    pub fn recognises(path: &Path) -> bool {
        first_line(path).is_ok_and(|line| line.contains(HEADER_KEY))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = || format!("cannot read {}", path.display());
        let copy = read::is_a_pipe(path)
            .then(|| read::into_temporary_file(path))
            .transpose()
            .with_context(unreadable)?;
        let line = first_line(copy.as_ref().map_or(path, NamedTempFile::path)).with_context(unreadable)?;
        let damaged = || format!("{}:1: not the header of a survey", path.display());
        let header: serde_json::Value = serde_json::from_str(&line).with_context(damaged)?;
        if let Some(version) = header["factsd_survey"].as_u64().filter(|version| *version > VERSION.into()) {
            bail!("{} is a survey of format {version}, which needs a newer factsd", path.display());
        }
        let header = serde_json::from_value(header).with_context(damaged)?;
        Ok(Self { path: path.into(), header, folder: PathBuf::new(), copy, sha256: OnceLock::new() })
    }

    /// What other surveys call it, which stays the same when it is compressed.
    pub fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default().trim_end_matches(".gz")
    }

    pub(super) fn name_inventory_by(&mut self, folder: &Path) {
        self.folder = folder.into();
        self.header.inventory = self.inventory_name(&self.header.inventory);
    }

    /// What an inventory that is written in this survey is known by.
    pub fn inventory_name(&self, written: &str) -> String {
        self.folder.join(written).to_string_lossy().into()
    }

    pub fn sha256_if_read(&self) -> Option<&str> {
        self.sha256.get().map(String::as_str)
    }

    /// It is empty if the file cannot be read.
    pub fn sha256(&self) -> &str {
        self.sha256.get_or_init(|| self.lines().and_then(read::sha256_of_stream).unwrap_or_default())
    }

    /// One record for each host of the roster. A host whose line is damaged or missing has failed.
    pub fn records<T: Send>(&self, map: Map<Record, T>, take: Take<T>) -> Result<()> {
        log::info!("reading {}", self.path.display());
        let unreadable = || format!("cannot read {}", self.path.display());
        let (mut reader, mut hasher) = (self.lines().with_context(unreadable)?, Sha256::new());
        let mut missing_hosts = MissingHosts::read(&mut reader, &mut hasher).with_context(unreadable)?;
        let mut off_the_roster = Vec::new();

        let batches =
            std::iter::from_fn(|| whole_lines(&mut reader, &mut hasher).with_context(unreadable).transpose());
        pipeline(batches, |lines| self.map_records(lines, map), &mut |mapped| {
            let (name, status, item) = mapped?;
            match missing_hosts.cross_off(name, status) {
                Line::First => take(item)?,
                Line::Repeated => {}
                Line::NotListed => off_the_roster.push(item),
            }
            Ok(())
        })?;
        self.sha256.get_or_init(|| hex(&hasher.finalize()));

        let missing = missing_hosts.missing(self.header.hosts);
        // While a host is missing, a line under an unlisted name is taken for its damaged line.
        if missing.is_empty() {
            off_the_roster.into_iter().try_for_each(&mut *take)?;
        }
        for (host, status) in missing {
            let cause = format!("its line in {} is damaged or missing", self.path.display());
            take(map(Record { host, status, cause: Some(cause), is_lost: true, ..Record::default() }))?;
        }
        Ok(())
    }

    fn lines(&self) -> io::Result<Box<dyn BufRead + Send>> {
        decompressed(File::open(self.copy.as_ref().map_or(self.path.as_path(), NamedTempFile::path))?)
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
        let map_line = |line: &[u8]| {
            let line = str::from_utf8(line).ok()?;
            match line::parse(line) {
                Some(record) => Some(Ok((CompactString::from(&record.host), record.status, map(record)))),
                // Which of a host's two records counted would be chance.
                None => line.contains(HEADER_KEY).then(|| {
                    let path = self.path.display();
                    bail!("{path} holds more than one survey; keep each as a file, and name their folder")
                }),
            }
        };
        let mut mapped: Vec<_> = lines.into_par_iter().filter_map(map_line).collect();
        // A refusal comes before any of the batch is reported.
        mapped.sort_by_key(Result::is_ok);
        mapped
    }
}

fn decompressed(file: File) -> io::Result<Box<dyn BufRead + Send>> {
    let mut reader = BufReader::with_capacity(1024, file);
    let is_compressed = reader.fill_buf()?.starts_with(&GZIP_MAGIC);
    Ok(if is_compressed { Box::new(BufReader::new(MultiGzDecoder::new(reader))) } else { Box::new(reader) })
}

fn first_line(path: &Path) -> io::Result<String> {
    let mut line = Vec::new();
    decompressed(read::open(path)?)?.take(1 << 20).read_until(b'\n', &mut line)?;
    Ok(String::from_utf8_lossy(&line).trim_start_matches(BOM).into())
}

/// Which hosts of the roster have had their line.
struct MissingHosts {
    /// The targeted hosts, then those left out.
    has_line: IndexMap<CompactString, bool, foldhash::fast::RandomState>,
    /// Zero if the roster's own line is damaged.
    targeted: usize,
    targeted_lines: usize,
}

enum Line {
    First,
    Repeated,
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
        let has_line = roster.into_iter().chain(left_out).map(|name| (name, false)).collect();
        Ok(Self { has_line, targeted, targeted_lines: 0 })
    }

    fn cross_off(&mut self, name: CompactString, status: Status) -> Line {
        // With the roster lost, the lines have to speak for themselves.
        if self.targeted == 0 {
            self.has_line.entry(name.clone()).or_default();
        }
        let line = match self.has_line.get_mut(&name) {
            Some(true) => return Line::Repeated,
            Some(has_line) => {
                *has_line = true;
                Line::First
            }
            None => Line::NotListed,
        };
        self.targeted_lines += usize::from(status != Status::LeftOut);
        line
    }

    /// `expected` is the header's count, which still shows hosts to be missing when their names are lost.
    fn missing(&self, expected: usize) -> Vec<(String, Status)> {
        let mut missing = Vec::new();
        for (index, (name, has_line)) in self.has_line.iter().enumerate() {
            if !has_line {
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
    match reader.take(BYTES as u64).read_to_end(&mut bytes).and_then(|_| reader.read_until(b'\n', &mut bytes))
    {
        // A compressed file that was cut short has lost its last lines, as any other would.
        Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(error),
        _ => hasher.update(&bytes),
    }
    Ok(Some(bytes).filter(|bytes| !bytes.is_empty()))
}
