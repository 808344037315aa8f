//! Checks that surveys are as they were written: each fact against its hash, and each survey against the next.

use std::collections::HashSet;
use std::fmt;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::as_of::{AsOf, Timing};
use super::format::Record;
use super::reader::Survey;
use super::series::{LONGEST_WAIT, Series};
use crate::parse::time;

#[derive(Serialize)]
pub struct Verification {
    /// Oldest first.
    pub surveys: Vec<Link>,
    pub problems: Vec<Problem>,
    /// The one whose hash stands for all that are chained to it.
    pub newest: Option<Link>,
    /// The surveys from before the period that the oldest ones follow, and that are not here.
    pub archived: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Link {
    pub path: String,
    pub started: Timestamp,
    pub sha256: String,
    /// Whether another survey, or `--expect`, holds its hash.
    pub is_vouched_for: bool,
}

#[derive(Serialize)]
pub struct Problem {
    pub path: String,
    pub host: Option<String>,
    pub message: String,
}

impl Problem {
    fn new(path: &Path, message: String) -> Self {
        Self { path: path.display().to_string(), host: None, message }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let parts = [Some(&self.path), self.host.as_ref(), Some(&self.message)].into_iter().flatten();
        out.write_str(&parts.filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(": "))
    }
}

/// The oldest survey of a directory may follow one that was archived, which leaves no gap after it.
pub fn breaks_within(surveys: &[Arc<Survey>], index: usize) -> Vec<Problem> {
    if is_oldest(surveys, index) { Vec::new() } else { breaks_before(surveys, index) }
}

/// Of its directory.
fn is_oldest(surveys: &[Arc<Survey>], index: usize) -> bool {
    surveys[..index].iter().all(|earlier| earlier.path.parent() != surveys[index].path.parent())
}

/// What has become of the surveys that the one at this index follows. One that nothing has read is hashed only if
/// its file has changed since, so that an audit need not read a year of files.
fn breaks_before(surveys: &[Arc<Survey>], index: usize) -> Vec<Problem> {
    let (survey, next) = (&surveys[index], surveys[index].path.display());
    let mut problems = Vec::new();
    for (name, expected) in survey.header.predecessors() {
        let path = survey.path.with_file_name(Path::new(name).file_name().unwrap_or_default());
        let named = surveys.iter().find(|other| other.name() == name && other.path.parent() == path.parent());
        // A survey that was only renamed is still found, by its hash.
        let is_intact = || {
            let likeliest = named.or(surveys[..index].last()).map(|other| other.sha256());
            likeliest == expected || surveys.iter().any(|other| other.sha256_if_read() == expected)
        };
        match named {
            Some(named)
                if expected.is_none()
                    || named.sha256_if_read().is_none() && is_untouched_since(named, survey) => {}
            _ if expected.is_some() && is_intact() => {}
            Some(named) => problems
                .push(Problem::new(&named.path, format!("it was edited: {next} holds another hash for it"))),
            // It is only outside what was asked about.
            None if Survey::recognises(&path) || Survey::recognises(&path.with_added_extension("gz")) => {}
            None if path.exists() => {
                problems.push(Problem::new(&path, format!("it is damaged: {next} follows it")))
            }
            None => problems.push(Problem::new(&path, format!("it was removed: {next} follows it"))),
        }
    }
    problems
}

/// A file's ctime shows an edit even where its mtime was put back.
fn is_untouched_since(earlier: &Survey, later: &Survey) -> bool {
    let (Ok(earlier), Ok(later)) = (earlier.path.metadata(), later.path.metadata()) else { return false };
    let changed = |file: &Metadata| (file.ctime(), file.ctime_nsec());
    earlier.modified().ok() < later.modified().ok() && changed(&earlier) < changed(&later)
}

/// The hashes that these surveys hold of others.
fn held_hashes(surveys: &[Arc<Survey>]) -> HashSet<&str> {
    surveys.iter().flat_map(|survey| survey.header.predecessors()).filter_map(|(_, sha256)| sha256).collect()
}

impl Verification {
    /// `expected` are hashes that were written down elsewhere. The surveys from before `since` may have been archived.
    pub fn of(series: &Series, expected: &[String], since: Option<Timestamp>, as_of: AsOf) -> Self {
        let mut problems = Vec::new();
        for (path, error) in &series.broken {
            problems.push(Problem::new(path, format!("it cannot be read: {error}")));
        }
        let (held, mut surveys) = (held_hashes(&series.surveys), Vec::new());
        for survey in &series.surveys {
            problems.extend(problems_in(survey));
            let (started, sha256) = (survey.header.started, survey.sha256().to_owned());
            if as_of.timing(started) == Timing::InTheFuture {
                problems.push(Problem::new(
                    &survey.path,
                    format!("it is dated {}, in the future", time::date(started)),
                ));
            }
            let is_vouched_for = held.contains(&*sha256) || expected.contains(&sha256);
            surveys.push(Link { path: survey.path.display().to_string(), started, sha256, is_vouched_for });
        }
        let mut archived = Vec::new();
        for (index, link) in surveys.iter().enumerate() {
            let breaks = breaks_before(&series.surveys, index).into_iter();
            if !is_oldest(&series.surveys, index) {
                problems.extend(breaks);
            } else if since.is_some_and(|since| since.duration_until(link.started) <= LONGEST_WAIT) {
                archived.extend(breaks.map(|problem| problem.path));
            } else {
                let way_out = format!("; if it was archived, give `--since {}`", time::date(link.started));
                problems
                    .extend(breaks.map(|problem| Problem { message: problem.message + &way_out, ..problem }));
            }
        }
        for sha256 in expected.iter().filter(|sha256| surveys.iter().all(|link| link.sha256 != **sha256)) {
            let message = format!("no survey has the hash {sha256}, so that one was edited or removed");
            problems.push(Problem::new(Path::new(""), message));
        }
        let past = surveys.iter().filter(|link| as_of.timing(link.started) != Timing::InTheFuture);
        let newest = past.max_by_key(|link| !held.contains(&*link.sha256)).cloned();
        Self { surveys, problems, newest, archived }
    }

    /// The surveys with no problem of their own, other than the newest, whose hash nothing holds.
    pub fn unchained(&self) -> impl Iterator<Item = &Link> {
        self.surveys.iter().filter(|link| {
            let is_newest = self.newest.as_ref().is_some_and(|newest| newest.path == link.path);
            !link.is_vouched_for
                && !is_newest
                && self.problems.iter().all(|problem| problem.path != link.path)
        })
    }

    /// Whether a survey is older than an expected one, and may have been slipped in since.
    pub fn has_unchained_before(&self, expected: &[String]) -> bool {
        let covered = self.surveys.iter().rposition(|link| expected.contains(&link.sha256)).unwrap_or(0);
        self.surveys[..covered].iter().any(|link| !link.is_vouched_for)
    }
}

fn problems_in(survey: &Survey) -> Vec<Problem> {
    let of_host =
        |host: &str, message| Problem { host: Some(host.into()), ..Problem::new(&survey.path, message) };
    let (mut problems, mut lost) = (Vec::new(), Vec::new());
    let check = |record: Record| {
        let files = record.evidence.iter().flat_map(|evidence| &evidence.files);
        let edited = files
            .filter(|file| file.is_edited())
            .map(|file| format!("{} was edited: its text does not have its hash", file.name));
        (
            edited.map(|message| of_host(&record.host, message)).collect::<Vec<_>>(),
            record.is_lost.then_some(record.host),
        )
    };
    let read = survey.records(&check, &mut |(edited, lost_host)| {
        problems.extend(edited);
        lost.extend(lost_host);
        Ok(())
    });
    if let Some((first, others)) = lost.split_first() {
        let others = if others.is_empty() {
            String::new()
        } else {
            format!(", and so are those of {} more", others.len())
        };
        problems.push(of_host(first, format!("its line is damaged or removed{others}")));
    }
    problems.extend(read.err().map(|error| Problem::new(&survey.path, format!("{error:#}"))));
    problems
}
