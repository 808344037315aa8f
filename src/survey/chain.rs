//! Checks that surveys are as they were written: each fact against its hash, and each survey against the next.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use super::as_of::{AsOf, Timing};
use super::format::{Record, Survey};
use super::series::Series;
use crate::facts::evidence::{File, Outcome};
use crate::parse::{hash, time};

#[derive(Default, Serialize)]
pub struct Verification {
    /// Oldest first.
    pub surveys: Vec<Link>,
    pub problems: Vec<Problem>,
    /// The one whose hash stands for all that are chained to it.
    pub newest: Option<Link>,
}

#[derive(Clone, Serialize)]
pub struct Link {
    pub path: String,
    pub started: jiff::Timestamp,
    pub sha256: String,
    /// Whether a later survey, or `--expect`, holds its hash.
    pub is_vouched_for: bool,
}

#[derive(Serialize)]
pub struct Problem {
    pub path: String,
    pub host: Option<String>,
    pub message: String,
}

impl Verification {
    /// `expected` are hashes that were written down elsewhere.
    pub fn of(listed: &Series, expected: &[String], as_of: AsOf) -> Self {
        let mut verification = Self::default();
        for (path, error) in &listed.broken {
            verification.problem(path, None, format!("it cannot be read: {error}"));
        }
        for survey in &listed.surveys {
            let sha256 = verification.check_records(survey);
            let (path, started) = (survey.path.display().to_string(), survey.header.started);
            if as_of.timing(started) == Timing::InTheFuture {
                verification.problem(
                    &survey.path,
                    None,
                    format!("it is dated {}, in the future", time::date(started)),
                );
            }
            verification.surveys.push(Link { path, started, sha256, is_vouched_for: false });
        }

        let held = listed.surveys.iter().filter_map(|survey| survey.header.previous_sha256.as_ref());
        let vouched: HashSet<&String> = held.chain(expected).collect();
        for link in &mut verification.surveys {
            link.is_vouched_for = vouched.contains(&link.sha256);
        }
        for survey in &listed.surveys {
            verification.check_predecessor(survey, listed);
        }
        for sha256 in expected {
            if !verification.has(sha256) {
                let message = format!("no survey has the hash {sha256}, so that one was edited or removed");
                verification.problem(Path::new(""), None, message);
            }
        }
        let is_past = |link: &&Link| as_of.timing(link.started) != Timing::InTheFuture;
        verification.newest = verification.surveys.iter().rfind(is_past).cloned();
        verification
    }

    /// Whether a survey is older than an expected one, and may have been slipped in since.
    pub fn has_unchained_before(&self, expected: &[String]) -> bool {
        let covered = self.surveys.iter().rposition(|link| expected.contains(&link.sha256)).unwrap_or(0);
        self.surveys[..covered].iter().any(|link| !link.is_vouched_for)
    }

    fn has(&self, sha256: &str) -> bool {
        self.surveys.iter().any(|link| link.sha256 == sha256)
    }

    fn problem(&mut self, path: &Path, host: Option<&str>, message: String) {
        self.problems.push(Problem {
            path: path.display().to_string(),
            host: host.map(String::from),
            message,
        });
    }

    /// Returns the survey's hash, which is empty if it cannot be read.
    fn check_records(&mut self, survey: &Survey) -> String {
        let mut lost = Vec::new();
        let check = |record: Record| {
            let files = record.evidence.iter().flat_map(|evidence| &evidence.files);
            let edited: Vec<_> = files.filter(|file| is_edited(file)).map(|file| file.name.clone()).collect();
            (record.host, record.is_lost, edited)
        };
        let read = survey.records(&check, &mut |(host, is_lost, edited)| {
            for name in edited {
                self.problem(
                    &survey.path,
                    Some(&host),
                    format!("{name} was edited: its text does not have its hash"),
                );
            }
            lost.extend(is_lost.then_some(host));
            Ok(())
        });
        if let Some(first) = lost.first() {
            let others = if lost.len() > 1 {
                format!(", and so are those of {} more", lost.len() - 1)
            } else {
                String::new()
            };
            self.problem(&survey.path, Some(first), format!("its line is damaged or removed{others}"));
        }
        read.unwrap_or_else(|error| {
            self.problem(&survey.path, None, format!("{error:#}"));
            String::new()
        })
    }

    /// A survey that was only renamed is still found, by its hash.
    fn check_predecessor(&mut self, survey: &Survey, listed: &Series) {
        let Some(name) = &survey.header.previous else { return };
        let path = survey.path.with_file_name(Path::new(name).file_name().unwrap_or_default());
        let is_listed = listed.surveys.iter().any(|other| other.path == path);
        let next = survey.path.display();
        match &survey.header.previous_sha256 {
            Some(sha256) if self.has(sha256) => {}
            Some(_) if is_listed => {
                self.problem(&path, None, format!("it was edited: {next} holds another hash for it"))
            }
            // It is only outside what was asked about.
            _ if path.exists() => {}
            _ => self.problem(&path, None, format!("it was removed: {next} follows it")),
        }
    }
}

/// A script's own text is not stored, so its hash cannot be checked.
fn is_edited(file: &File) -> bool {
    let (Outcome::Read(content), Some(sha256)) = (&file.outcome, &file.sha256) else { return false };
    hash::sha256(&content.bytes()) != *sha256
}
