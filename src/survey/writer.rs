//! Adds a survey to a folder, chained to those that are there.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::as_of::AsOf;
use super::format::{Header, Record, Roster};
use super::reader::Survey;
use super::series::Series;
use super::spool::Spool;
use crate::facts::evidence::Directory;
use crate::parse::text::{count, shell_word};
use crate::sys::{atomic, clock};

const GITIGNORE: &str = "# Surveys describe every host, so they stay out of the repository.\n*\n";

pub struct Writer<'a> {
    spool: &'a Spool,
    path: PathBuf,
    pub header: Header,
    /// The surveys of the folder that started no later than this one, oldest first.
    pub earlier: Vec<Arc<Survey>>,
    /// Two surveys that finish together are written in turn, so that one holds the other's hash.
    _lock: File,
}

#[derive(Default, Serialize)]
pub struct Written {
    pub path: PathBuf,
    pub seen: usize,
    /// Each host that was not seen, with the cause.
    pub unknown: Vec<(String, String)>,
    #[serde(skip)]
    has_facts: bool,
}

impl<'a> Writer<'a> {
    pub fn new(spool: &'a Spool, folder: &Path) -> Result<Self> {
        let mut header = spool.header()?;
        if !folder.exists() {
            atomic::create_directory(folder, 0o700)?;
            atomic::write(&folder.join(".gitignore"), GITIGNORE.as_bytes(), 0o600)?;
        }
        let lock = File::open(folder)?;
        // Some network file systems lock no directory. The next survey then chains both.
        let _ = lock.lock();

        let mut series = Series::at(&[folder])?;
        series.pass_over_future(AsOf { now: clock::now(), given: None });
        let predecessors = series.surveys.iter().flat_map(|survey| survey.header.predecessors());
        let followed: HashSet<&str> = predecessors.map(|(name, _)| name).collect();
        let earlier: Vec<_> =
            series.surveys.iter().filter(|survey| survey.header.started <= header.started).cloned().collect();
        let name_and_hash = |survey: &Arc<Survey>| (survey.name().to_owned(), survey.sha256().to_owned());
        (header.previous, header.previous_sha256) = earlier.last().map(name_and_hash).unzip();
        let is_loose = |survey: &&Arc<Survey>| {
            !followed.contains(survey.name()) && header.previous.as_deref() != Some(survey.name())
        };
        header.also_follows = series.surveys.iter().filter(is_loose).map(name_and_hash).collect();
        Ok(Self { spool, path: folder.join(spool.file_name(&header)), header, earlier, _lock: lock })
    }

    /// `records` are those of the spool's hosts, in its order.
    pub fn write(self, records: impl Iterator<Item = Record>, left_out: &[Record]) -> Result<Written> {
        let roster = Roster {
            roster: self.spool.hosts.iter().map(Into::into).collect(),
            left_out: left_out.iter().map(|record| (&record.host).into()).collect(),
        };
        let mut out = BufWriter::new(atomic::Pending::new(&self.path, 0o600)?);
        let mut written = Written { path: self.path, ..Written::default() };
        line(&mut out, &self.header)?;
        line(&mut out, &roster)?;
        for record in records {
            written.count(&record);
            line(&mut out, &record)?;
        }
        left_out.iter().try_for_each(|record| line(&mut out, record))?;
        out.into_inner().map_err(|error| error.into_error())?.commit()?;
        Ok(written)
    }
}

fn line(out: &mut impl Write, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    Ok(out.write_all(b"\n")?)
}

impl Written {
    pub fn outcome(&self) -> String {
        let (seen, unknown) = (self.seen, self.unknown.len());
        let warning = if self.has_facts || seen == 0 { "" } else { ", but none has any facts" };
        let hosts = count(seen + unknown, "host");
        format!("Surveyed {hosts} ({seen} seen, {unknown} unknown) into {}{warning}", self.path.display())
    }

    pub fn next_step(&self) -> String {
        format!("Next: factsd audit {}", shell_word(&atomic::directory_of(&self.path).to_string_lossy()))
    }

    fn count(&mut self, record: &Record) {
        let evidence = record.evidence.as_ref();
        self.has_facts |= evidence.is_some_and(|evidence| !evidence.files.is_empty());
        let unlisted = || evidence?.directories.iter().find_map(Directory::problem);
        match record.cause.clone().or_else(unlisted) {
            Some(cause) => self.unknown.push((record.host.clone(), cause)),
            None => self.seen += 1,
        }
    }
}
