//! The times for which a history has no evidence.

use jiff::Timestamp;
use serde::Serialize;

use super::period::Period;
use crate::parse::text::count;
use crate::parse::time;
use crate::survey::chain::breaks_since;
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
    pub(super) fn with_open_freezes(self, open: &[Period]) -> Self {
        Self {
            frozen: !open.is_empty(),
            tickets: open.iter().filter_map(Period::ticket).map(String::from).collect(),
            ..self
        }
    }
}

/// The gaps that concern every host.
pub fn of_the_surveys(series: &Series, since: Option<Timestamp>, until: Timestamp) -> Vec<Gap> {
    let mut gaps = without_surveys(series, since, until);
    gaps.extend(series.broken.iter().map(|(_, error)| Gap::new(GapKind::UnreadableSurvey, error)));
    for (index, survey) in series.surveys.iter().enumerate() {
        let before = series.surveys[..index].last();
        if before.is_none_or(|before| before.sha256_if_read().is_some()) {
            let (from, to) = (before.map(|before| before.header.started), Some(survey.header.started));
            let breaks = breaks_since(&series.surveys, index, since).into_iter();
            gaps.extend(breaks.map(|problem| Gap { from, to, ..Gap::new(GapKind::BrokenChain, problem) }));
        }
    }
    gaps
}

/// A wait that began by `until` counts whole, if a later survey shows its end.
pub fn without_surveys(series: &Series, since: Option<Timestamp>, until: Timestamp) -> Vec<Gap> {
    let times: Vec<Timestamp> = series.surveys.iter().map(|survey| survey.header.started).collect();
    let Some(earliest) = times.first().filter(|earliest| **earliest <= until) else {
        return vec![Gap {
            from: since,
            to: Some(until),
            ..Gap::new(GapKind::NoSurvey, "no survey is that old")
        }];
    };
    let first = since.filter(|since| since < earliest);
    let marks: Vec<Timestamp> = first.into_iter().chain(times.iter().copied()).chain([until]).collect();
    let is_long = |pair: &&[Timestamp]| pair[0] < until && pair[0].duration_until(pair[1]) > LONGEST_WAIT;
    let gap = |pair: &[Timestamp]| {
        let cause = format!("no survey for {}", count(time::days_between(pair[0], pair[1]), "day"));
        Gap { from: Some(pair[0]), to: Some(pair[1]), ..Gap::new(GapKind::NoSurvey, cause) }
    };
    marks.windows(2).filter(is_long).map(gap).collect()
}
