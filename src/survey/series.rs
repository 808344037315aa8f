//! A folder of surveys, which stands for its newest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::as_of::{AsOf, Timing};
use super::format::{Record, Status, Survey};
use super::memory::Memory;
use crate::parse::time;
use crate::sources::host::Host;
use crate::sys::batch::{Map, Take};
use crate::sys::clock::modified;
use crate::sys::directory::visible_names;

pub struct Folder {
    pub newest: Survey,
    /// Oldest first.
    pub earlier: Vec<Survey>,
    /// One for each survey that is passed over.
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub struct Series {
    /// Oldest first.
    pub surveys: Vec<Survey>,
    /// The files whose header cannot be read.
    pub broken: Vec<(PathBuf, anyhow::Error)>,
}

enum Entry<T> {
    Targeted(T),
    LeftOut(Box<Record>),
}

impl Series {
    /// Each path is a survey, or a folder of them.
    pub fn at(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut listed = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            if !path.is_dir() {
                listed.surveys.push(Survey::open(path)?);
                continue;
            }
            for name in visible_names(path)?.iter().filter(|name| name.ends_with(".jsonl")) {
                let path = path.join(name);
                match Survey::open(&path) {
                    Ok(survey) => listed.surveys.push(survey),
                    Err(error) => listed.broken.push((path, error)),
                }
            }
        }
        listed.surveys.sort_by_key(|survey| survey.header.started);
        Ok(listed)
    }

    /// The same, but it is an error to find nothing.
    pub fn some_at(paths: &[PathBuf]) -> Result<Self> {
        let listed = Self::at(paths)?;
        if let (true, Some(first)) = (listed.surveys.is_empty() && listed.broken.is_empty(), paths.first()) {
            bail!("{} holds no survey", first.display());
        }
        Ok(listed)
    }

    /// Drops the surveys that are dated in the future, and returns a warning for each.
    pub fn pass_over_future(&mut self, as_of: AsOf) -> Vec<String> {
        let is_in_future = |survey: &mut Survey| as_of.timing(survey.header.started) == Timing::InTheFuture;
        let warning = |survey: Survey| {
            let (path, date) = (survey.path.display(), time::date(survey.header.started));
            format!("{path} is dated {date}, in the future, so it is passed over")
        };
        self.surveys.extract_if(.., is_in_future).map(warning).collect()
    }

    /// Fails if a file that cannot be read may be newer than every survey.
    fn refuse_broken_newest(&mut self) -> Result<()> {
        let may_be_newest = |path: &Path| {
            let newest = self.surveys.last();
            newest.is_none_or(|newest| modified(path) > modified(&newest.path) || path > newest.path)
        };
        match self.broken.iter().rposition(|(path, _)| may_be_newest(path)) {
            Some(place) => Err(self.broken.swap_remove(place).1),
            None => Ok(()),
        }
    }
}

impl Folder {
    /// With no survey from the time that is asked about, the earliest stands in.
    pub fn open(path: &Path, as_of: AsOf) -> Result<Self> {
        let mut listed = Series::at(&[path])?;
        let timing = |survey: &Survey| as_of.timing(survey.header.started);
        let mut warnings = Vec::new();
        if listed.surveys.iter().any(|survey| timing(survey) != Timing::InTheFuture) {
            warnings = listed.pass_over_future(as_of);
        }
        listed.refuse_broken_newest()?;

        let mut surveys = listed.surveys;
        if let Some(as_of) = as_of.given {
            let in_time = surveys.partition_point(|survey| survey.header.started <= as_of.end());
            surveys.truncate(in_time.max(1));
        }
        let newest = surveys.pop().with_context(|| format!("{} holds no survey", path.display()))?;
        Ok(Self { newest, earlier: surveys, warnings })
    }

    /// The folder as it was before its newest survey.
    pub fn without_newest(mut self) -> Option<Self> {
        // A copy of the newest would show no change.
        let (started, hosts) = (self.newest.header.started, self.newest.header.hosts);
        self.earlier.retain(|survey| (survey.header.started, survey.header.hosts) != (started, hosts));
        let newest = self.earlier.pop()?;
        Some(Self { newest, earlier: self.earlier, warnings: Vec::new() })
    }

    /// Returns the newest survey's hash, and the hosts that it left out, which another source may yet have.
    pub fn hosts<T: Send>(&self, judge: Map<Host, T>, take: Take<T>) -> Result<(String, Vec<Host>)> {
        let carries_its_history = self.newest.header.previous.is_some();
        let memory = if carries_its_history { Memory::default() } else { Memory::of(&self.earlier)? };
        let read = |mut record: Record| {
            memory.continue_in(&mut record);
            let known_name = memory.knows(&record.host).then(|| record.host.clone());
            let entry = match record.status {
                Status::LeftOut => Entry::LeftOut(Box::new(record)),
                _ => Entry::Targeted(judge(record.into_host())),
            };
            (known_name, entry)
        };

        let mut left_out = Vec::new();
        let mut in_both = HashSet::new();
        let sha256 = self.newest.records(&read, &mut |(known_name, entry)| {
            in_both.extend(known_name);
            match entry {
                Entry::Targeted(judged) => take(judged)?,
                Entry::LeftOut(record) => left_out.push(*record),
            }
            Ok(())
        })?;
        left_out.extend(memory.left_out(&self.newest.header, |host| in_both.contains(host)));
        Ok((sha256, left_out.into_iter().map(Record::into_host).collect()))
    }
}
