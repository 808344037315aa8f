//! The times for which a history has no evidence.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::period::Period;
use crate::parse::text::count;
use crate::parse::time;
use crate::survey::chain::breaks_before;
use crate::survey::reader::Survey;
use crate::survey::series::{LONGEST_WAIT, Series};

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum GapKind {
    NoSurvey,
    UnreadableSurvey,
    BrokenChain,
    NoHost,
    /// While it was frozen.
    Removed,
    NotSeen,
    UnreadableJournal,
}

#[derive(Clone, Serialize)]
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
        let (host, from, to, frozen, tickets) = Default::default();
        Self { kind, host, from, to, cause: cause.to_string(), frozen, tickets }
    }

    /// For a host that had these periods open when it went out of sight.
    pub(super) fn under(self, open: &[Period]) -> Self {
        Self {
            frozen: !open.is_empty(),
            tickets: open.iter().filter_map(Period::ticket).map(String::from).collect(),
            ..self
        }
    }
}

/// The gaps that concern every host. `in_time` are the surveys of the series up to `until`.
pub fn of_the_surveys(
    series: &Series,
    in_time: &[Arc<Survey>],
    since: Option<Timestamp>,
    until: Timestamp,
) -> Vec<Gap> {
    let mut gaps =
        without_surveys(&Vec::from_iter(in_time.iter().map(|survey| survey.header.started)), since, until);
    gaps.extend(series.broken.iter().map(|(_, error)| Gap::new(GapKind::UnreadableSurvey, error)));
    // The oldest survey may follow one that has been archived.
    for (place, pair) in
        (1..).zip(series.surveys.windows(2)).filter(|(_, pair)| pair[0].sha256_if_read().is_some())
    {
        let (from, to) = (Some(pair[0].header.started), Some(pair[1].header.started));
        let breaks = breaks_before(&series.surveys, place).into_iter();
        gaps.extend(breaks.map(|problem| Gap { from, to, ..Gap::new(GapKind::BrokenChain, problem) }));
    }
    gaps
}

/// `times` are those of the surveys, oldest first.
fn without_surveys(times: &[Timestamp], since: Option<Timestamp>, until: Timestamp) -> Vec<Gap> {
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
