//! The lines of a survey: a header, the roster, then a record for each host. See `docs/reference/formats.md`.

use std::collections::BTreeMap;
use std::path::Path;

use compact_str::CompactString;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::facts::evidence::Evidence;
use crate::packages::state::PatchState;
use crate::policy::level::Scope;

/// Format 3 holds only the new lines of each journal, which an older reader would take for all of them.
pub const VERSION: u32 = 3;

#[derive(Clone, Deserialize, Serialize)]
pub struct Header {
    pub factsd_survey: u32,
    pub started: Timestamp,
    pub finished: Option<Timestamp>,
    pub hosts: usize,
    pub inventory: String,
    /// Whether it covers only part of its inventory.
    pub limited: bool,
    /// The name of the survey before it in its folder, and the hash of that whole file.
    pub previous: Option<String>,
    pub previous_sha256: Option<String>,
    /// The same for each other survey whose hash no survey held yet, as after two ran at once.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub also_follows: BTreeMap<String, String>,
    /// A hash of the settings under which each record's `carried` was worked out.
    pub carried_under: Option<String>,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Roster {
    pub roster: Vec<CompactString>,
    /// Known from earlier surveys, and not targeted by this one.
    pub left_out: Vec<CompactString>,
}

#[derive(Clone, Copy, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Seen,
    Unreachable,
    #[default]
    Failed,
    LeftOut,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Record {
    pub host: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    pub groups: Vec<String>,
    #[serde(default, skip_serializing_if = "Scope::is_empty")]
    pub scope: Scope,
    /// The inventory's variables that can declare a freeze.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variables: Option<serde_json::Value>,
    pub observed: Option<Timestamp>,
    /// The host's timeline as the earlier surveys leave it. Only `history` knows what is in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carried: Option<Box<RawValue>>,
    /// What formats 1 and 2 carry instead: since when each key has been true.
    #[serde(default, skip_serializing)]
    pub true_since: BTreeMap<String, Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packages: Option<Box<PatchState>>,
    /// Whether it stands in for a line that is damaged or missing.
    #[serde(skip)]
    pub is_lost: bool,
}

impl Header {
    /// The name of each survey that it follows, with its hash unless this is format 1.
    pub fn predecessors(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let previous = self.previous.as_deref().map(|name| (name, self.previous_sha256.as_deref()));
        let others = self.also_follows.iter().map(|(name, sha256)| (name.as_str(), Some(sha256.as_str())));
        previous.into_iter().chain(others)
    }
}

impl Record {
    /// Whether it stands for the hosts whose names were lost with the roster.
    pub fn is_nameless(&self) -> bool {
        self.is_lost && self.host.starts_with('(')
    }
}

/// An older survey has the whole path of its inventory, and a newer one the path from the working directory.
pub fn is_same_inventory(one: &str, other: &str) -> bool {
    let ends_in = |whole: &str, end: &str| Path::new(whole).is_absolute() && Path::new(whole).ends_with(end);
    one == other || ends_in(one, other) || ends_in(other, one)
}

/// As a survey's file name has it.
pub const TIME_IN_NAME: &str = "survey-%Y%m%dT%H%M%S%.3fZ";

/// When the survey at this path started, if it has the name that it was written under.
pub fn time_in_name(path: &str) -> Option<Timestamp> {
    let (name, _) = path.rsplit('/').next()?.rsplit_once('-')?;
    Offset::UTC.to_timestamp(DateTime::strptime(TIME_IN_NAME, name).ok()?).ok()
}
