//! The counts for each survey, and how promptly freezes were lifted.

use jiff::Timestamp;
use serde::Serialize;

use super::listed::ListedPeriod;
use crate::freeze::judge::judgement::{Judgement, Verdict};
use crate::survey::reader::Survey;

/// What one host adds to a survey's counts.
#[derive(Clone, Copy)]
pub struct HostCounts {
    verdict: Verdict,
    exemptions: usize,
    overdue: usize,
    unknown_exemptions: usize,
}

#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Counts {
    pub survey: String,
    pub time: Timestamp,
    pub hosts: usize,
    pub clear: usize,
    pub frozen: usize,
    pub stale: usize,
    pub unknown: usize,
    pub exemptions: usize,
    /// The exemptions that were expired or stale.
    pub overdue: usize,
    /// The freezes that were never seen to end, and were out of sight. They are not among the `exemptions`.
    pub unknown_exemptions: usize,
}

/// Of the periods that have ended, whether lifted or renewed.
#[derive(Serialize)]
pub struct TimeToLift {
    pub ended: usize,
    pub median_days: Option<i64>,
    /// After their expiry.
    pub late: usize,
    /// Their expiry lies between the last survey that saw them and the first that did not.
    pub perhaps_late: usize,
    pub median_days_late: Option<i64>,
    pub most_days_late: Option<i64>,
    /// The periods that have expired, and were not seen to end.
    pub still_expired: usize,
}

impl HostCounts {
    /// For a host that was not seen, and last had this many freezes.
    pub fn unknown(unknown_exemptions: usize) -> Self {
        Self { verdict: Verdict::Unknown, exemptions: 0, overdue: 0, unknown_exemptions }
    }

    pub fn of(judgement: &Judgement, unknown_exemptions: usize, is_surely_selected: bool) -> Self {
        Self {
            verdict: if is_surely_selected { judgement.verdict() } else { Verdict::Unknown },
            exemptions: judgement.exemptions.len(),
            overdue: judgement.exemptions.iter().filter(|exemption| exemption.state.is_overdue()).count(),
            unknown_exemptions,
        }
    }
}

impl Counts {
    pub fn new(survey: &Survey) -> Self {
        Self { survey: survey.path.display().to_string(), time: survey.header.started, ..Self::default() }
    }

    pub fn add(&mut self, host: HostCounts) {
        self.hosts += 1;
        self.exemptions += host.exemptions;
        self.overdue += host.overdue;
        self.unknown_exemptions += host.unknown_exemptions;
        match host.verdict {
            Verdict::Clear => self.clear += 1,
            Verdict::Frozen => self.frozen += 1,
            Verdict::Stale => self.stale += 1,
            Verdict::Unknown => self.unknown += 1,
        }
    }
}

impl TimeToLift {
    pub fn of(periods: &[ListedPeriod]) -> Self {
        let (ended, open): (Vec<_>, Vec<_>) =
            periods.iter().partition(|listed| listed.period.ended.is_some());
        let surely_late = ended.iter().filter(|listed| listed.days_late_at_least() > Some(0));
        let late: Vec<i64> = surely_late.filter_map(|listed| listed.days_late()).collect();
        let is_late = |listed: &&&ListedPeriod| listed.days_late().is_some();
        Self {
            ended: ended.len(),
            median_days: median(ended.iter().map(|listed| listed.days()).collect()),
            late: late.len(),
            perhaps_late: ended.iter().filter(is_late).count() - late.len(),
            most_days_late: late.iter().copied().max(),
            median_days_late: median(late),
            still_expired: open.iter().filter(is_late).count(),
        }
    }
}

/// Of an even number, halfway between the middle two, rounded up.
fn median(mut days: Vec<i64>) -> Option<i64> {
    days.sort_unstable();
    let (lower, upper) = (days.get(days.len().checked_sub(1)? / 2)?, days.get(days.len() / 2)?);
    Some((lower + upper + 1).div_euclid(2))
}
