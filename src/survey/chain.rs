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
use super::format::{self, Record};
use super::reader::Survey;
use super::series::Series;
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
    /// Whether the survey is the one before a directory's oldest, and so may have been archived.
    #[serde(skip)]
    is_before_oldest: bool,
}

impl Problem {
    fn new(path: &Path, message: String) -> Self {
        Self { path: path.display().to_string(), host: None, message, is_before_oldest: false }
    }

    /// `next` is the survey that follows the missing one, whose name tells when it started unless it was renamed.
    fn is_archived_by(&self, since: Timestamp, next: &Survey) -> bool {
        self.is_before_oldest
            && format::time_in_name(&self.path).map_or(next.header.started <= since, |time| time < since)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let parts = [Some(&self.path), self.host.as_ref(), Some(&self.message)].into_iter().flatten();
        out.write_str(&parts.filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(": "))
    }
}

/// The surveys from before `since` may have been archived, and with no `since`, any before a directory's oldest.
pub fn breaks_since(surveys: &[Arc<Survey>], index: usize, since: Option<Timestamp>) -> Vec<Problem> {
    let mut breaks = breaks_before(surveys, index);
    breaks.retain(|problem| !problem.is_archived_by(since.unwrap_or(Timestamp::MAX), &surveys[index]));
    breaks
}

/// What has become of the surveys that the one at this index follows. One that nothing has read is hashed only if
/// its file has changed since, so that an audit need not read a year of files.
fn breaks_before(surveys: &[Arc<Survey>], index: usize) -> Vec<Problem> {
    let (survey, next) = (&surveys[index], surveys[index].path.display());
    let mut problems = Vec::new();
    for (name, expected) in survey.header.predecessors() {
        let path = survey.path.with_file_name(Path::new(name).file_name().unwrap_or_default());
        let is_beside = |other: &&Arc<Survey>| other.path.parent() == path.parent();
        let mut namesakes =
            surveys.iter().filter(|other| other.name() == name && !Arc::ptr_eq(other, survey));
        let named = namesakes.clone().find(is_beside).or(namesakes.next());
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
            None => problems.push(Problem {
                is_before_oldest: !surveys[..index].iter().any(|earlier| is_beside(&earlier)),
                ..Problem::new(&path, format!("it was removed: {next} follows it"))
            }),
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
        for (index, survey) in series.surveys.iter().enumerate() {
            for mut problem in breaks_before(&series.surveys, index) {
                if since.is_some_and(|since| problem.is_archived_by(since, survey)) {
                    archived.push(problem.path);
                    continue;
                } else if problem.is_before_oldest {
                    problem.message += "; if it was archived, give a later day as `--since`";
                }
                problems.push(problem);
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
