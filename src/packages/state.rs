//! What was read of a host's packages, with nothing judged. Surveys store exactly this.

use std::collections::{BTreeMap, BTreeSet};

use glob::Pattern;
use indexmap::IndexSet;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::parse::time;

/// The packages that a security update waits for, or why the metadata cannot tell.
pub type SecurityUpdates = Result<BTreeSet<String>, String>;

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct PatchState {
    pub holds: Vec<Hold>,
    /// The newest in the log, in its order.
    pub changes: Vec<PackageChange>,
    /// In a survey that holds only the new changes: the time of the one before them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes_follow: Option<Timestamp>,
    /// The log's last upgrade, and its first change of any kind.
    pub last_patched: Option<Timestamp>,
    pub log_since: Option<Timestamp>,
    /// The packages that a security update waits for, held or not.
    pub pending_security: Option<BTreeSet<String>>,
    pub metadata_date: Option<Timestamp>,
    pub reboot_pending: Option<bool>,
    /// Why each part could not be read, or not in full.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unread: BTreeMap<Part, String>,
}

#[derive(Clone, Copy, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Holds,
    LastPatched,
    PendingSecurity,
    RebootPending,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Hold {
    /// An installed package or, if those cannot be listed, the pattern as it is written.
    pub package: String,
    pub kind: HoldKind,
    pub path: String,
    /// What is written beside it, with secrets masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// The date that its tool wrote, or else its file's mtime, whichever is earlier.
    pub written: Timestamp,
}

#[derive(Clone, Copy, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum HoldKind {
    DpkgHold,
    AptPin,
    UnattendedBlacklist,
    Versionlock,
    Exclude,
    ZypperLock,
}

/// The packages that were installed, upgraded or removed in one second.
#[derive(Clone, Deserialize, Serialize)]
pub struct PackageChange {
    /// A time with no zone is kept as if it were UTC.
    pub time: Timestamp,
    pub has_zone: bool,
    pub packages: Vec<String>,
}

impl PatchState {
    pub fn is_read(&self, part: Part) -> bool {
        !self.unread.contains_key(&part)
    }

    pub fn parts_read(&self) -> Vec<Part> {
        let all = [Part::Holds, Part::LastPatched, Part::PendingSecurity, Part::RebootPending];
        all.into_iter().filter(|part| self.is_read(*part)).collect()
    }

    /// Old metadata can show that some updates wait, but not that no more do.
    pub fn discount_old_metadata(&mut self, observed: Timestamp, limit: SignedDuration) {
        let Some(age) = self.metadata_date.map(|date| date.duration_until(observed)) else { return };
        if age > limit && self.pending_security.is_some() {
            self.pending_security.take_if(|pending| pending.is_empty());
            self.unread.insert(Part::PendingSecurity, format!("the metadata is {} old", time::spell(age)));
        }
    }

    pub fn pending_count(&self) -> Option<usize> {
        self.pending_security.as_ref().map(BTreeSet::len)
    }

    /// How many of the pending security updates are for this package, or for those that match this glob.
    pub fn pending_for(&self, package: &str) -> Option<usize> {
        let pattern = Pattern::new(package).ok();
        let is_for_it = |name: &&String| {
            *name == package || pattern.as_ref().is_some_and(|pattern| pattern.matches(name))
        };
        Some(self.pending_security.as_ref()?.iter().filter(is_for_it).count())
    }
}

impl PackageChange {
    /// The earliest and the latest instant that it can be. Zones are from 14 hours ahead of UTC to 12 behind.
    pub fn possible_times(&self) -> [Timestamp; 2] {
        let hours = if self.has_zone { [0, 0] } else { [-14, 12] };
        hours.map(|hours| time::after(self.time, SignedDuration::from_hours(hours)))
    }
}

/// Each cause once.
pub fn causes_in_words(unread: &BTreeMap<Part, String>) -> String {
    Vec::from_iter(IndexSet::<&str>::from_iter(unread.values().map(String::as_str))).join("; ")
}
