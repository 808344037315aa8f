//! The times for which a history has no evidence.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::period::Period;
use crate::parse::text::count;
use crate::parse::time;

/// A week, and a day's grace for a job that runs late.
pub const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(8 * 24);

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum GapKind {
    NoSurvey,
    UnreadableSurvey,
    NoHost,
    /// While it was frozen.
    Removed,
    NotSeen,
    UnreadableJournal,
}

#[derive(Serialize)]
pub struct Gap {
    pub kind: GapKind,
    pub host: Option<String>,
    /// The last time that is known. For a host that was never seen, the first that is not.
    pub from: Option<Timestamp>,
    /// The next time that is known. None while the gap lasts.
    pub to: Option<Timestamp>,
    pub cause: String,
    /// Whether the host had a freeze when it went out of sight, and the tickets of its freezes.
    pub frozen: bool,
    pub tickets: Vec<String>,
}

impl Gap {
    pub fn new(kind: GapKind, cause: impl ToString) -> Self {
        Self {
            kind,
            host: None,
            from: None,
            to: None,
            cause: cause.to_string(),
            frozen: false,
            tickets: Vec::new(),
        }
    }

    pub(super) fn of_host(
        kind: GapKind,
        host: &str,
        from: Timestamp,
        cause: String,
        open: &[Period],
    ) -> Self {
        Self {
            host: Some(host.into()),
            from: Some(from),
            frozen: !open.is_empty(),
            tickets: open.iter().filter_map(|period| period.ticket.clone()).collect(),
            ..Self::new(kind, cause)
        }
    }
}

/// `times` are those of the surveys, oldest first, up to `until`.
pub fn without_surveys(times: &[Timestamp], since: Option<Timestamp>, until: Timestamp) -> Vec<Gap> {
    let Some(earliest) = times.first() else {
        return vec![Gap {
            from: since,
            to: Some(until),
            ..Gap::new(GapKind::NoSurvey, "no survey is that old")
        }];
    };
    let first = since.filter(|since| since < earliest);
    let marks: Vec<Timestamp> = first.into_iter().chain(times.iter().copied()).chain([until]).collect();
    let mut gaps = Vec::new();
    for pair in marks.windows(2) {
        let (from, to) = (pair[0], pair[1]);
        if from.duration_until(to) > LONGEST_WAIT {
            let cause = format!("no survey for {}", count(time::days_between(from, to), "day"));
            gaps.push(Gap { from: Some(from), to: Some(to), ..Gap::new(GapKind::NoSurvey, cause) });
        }
    }
    gaps
}
