//! What could not be seen, and why. Every report lists these, and any of them gives exit code 3.

use std::fmt;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::parse::secret::masked_prose;
use crate::parse::time;

#[derive(Clone, Serialize)]
pub struct Unknown {
    /// It is empty where the cause is of no one host.
    pub host: String,
    pub cause: Cause,
}

#[derive(Clone, Debug, Serialize)]
#[serde(into = "String")]
pub enum Cause {
    /// Each of these three has the words of Ansible, of a survey or of a check.
    Unreachable(String),
    GatheringFailed(String),
    Described(String),

    NotGathered,
    HiddenByNoLog,
    NotAMapping,
    NoPuppetFacts,
    UnreadableRecord {
        path: PathBuf,
        why: String,
    },
    RunCutShort(PathBuf),
    PageNotFetched(PathBuf),
    Edited {
        file: String,
        survey: PathBuf,
    },
    /// With the mistake in a level that only some hosts use.
    BadPolicy(String),

    LeftOut,
    RemovedWhileFrozen(Timestamp),
    OnlyInInventory,
    OnlyInOlderData,
    LookedElsewhere,
    FrozenInOtherInventory(String),

    TooOld {
        observed: Timestamp,
        age: SignedDuration,
        limit: SignedDuration,
    },
    InTheFuture(Timestamp),
    NoSurveyThatOld(PathBuf),
    MayMatch,
    NoneMatches,
    NoFacts,
}

impl Unknown {
    pub fn new(host: &str, cause: impl Into<Cause>) -> Self {
        Self { host: host.into(), cause: cause.into() }
    }
}

impl From<String> for Cause {
    fn from(words: String) -> Self {
        Self::Described(words)
    }
}

impl From<Cause> for String {
    fn from(cause: Cause) -> Self {
        cause.to_string()
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let separator = if self.host.is_empty() { "" } else { ": " };
        write!(out, "{}{separator}{}", self.host, self.cause)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreachable(words) => write!(out, "unreachable: {}", masked_prose(words)),
            Self::GatheringFailed(words) => {
                write!(out, "its facts were not gathered: {}", masked_prose(words))
            }
            Self::Described(words) => write!(out, "{}", masked_prose(words)),
            Self::NotGathered => write!(out, "its local facts were not gathered"),
            Self::HiddenByNoLog => write!(out, "its result is hidden by `no_log`"),
            Self::NotAMapping => write!(out, "its `ansible_local` is not a mapping"),
            Self::NoPuppetFacts => write!(out, "Puppet stored no facts for it"),
            Self::UnreadableRecord { path, why } => write!(out, "{} cannot be read: {why}", path.display()),
            Self::RunCutShort(path) => {
                write!(out, "{} is damaged or cut short, so hosts may be missing", path.display())
            }
            Self::PageNotFetched(path) => {
                write!(
                    out,
                    "a page of the events in {} was not fetched, so hosts may be missing; follow each `next`",
                    path.display()
                )
            }
            Self::Edited { file, survey } => write!(out, "its {file} was edited in {}", survey.display()),
            Self::BadPolicy(mistake) => write!(out, "its policy cannot be read: {mistake}"),
            Self::LeftOut => write!(out, "the newest survey left it out"),
            Self::RemovedWhileFrozen(left) => {
                write!(out, "it was removed from the inventory while frozen, by {}", time::date(*left))
            }
            Self::OnlyInInventory => write!(out, "it is in the inventory, but not in the data"),
            Self::OnlyInOlderData => write!(out, "it is not in the newer data"),
            Self::LookedElsewhere => write!(out, "the survey did not look where its freeze is declared"),
            Self::FrozenInOtherInventory(other) => {
                write!(out, "a host of this name is frozen in the inventory {other}")
            }
            Self::TooOld { observed, age, limit } => {
                let (date, age, limit) = (time::date(*observed), time::spell(*age), time::spell(*limit));
                write!(out, "its data is {age} old, from {date}, and the limit is {limit} (`max_data_age`)")
            }
            Self::InTheFuture(observed) => {
                write!(
                    out,
                    "its data is dated {}, in the future, so its age is not known",
                    time::date(*observed)
                )
            }
            Self::NoSurveyThatOld(path) => {
                write!(out, "no survey is as old as `--as-of`; {} is from after it", path.display())
            }
            Self::MayMatch => write!(out, "it may match `--where`, but what that asks about is not known"),
            Self::NoneMatches => write!(out, "no host matches `--where`"),
            Self::NoFacts => write!(out, "no host has any facts, so the path may be wrong"),
        }
    }
}
