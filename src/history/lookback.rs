//! What an audit of today needs from earlier surveys. It reads only the records that can matter.

use jiff::Timestamp;

use super::observation::Observation;
use super::timeline::Timeline;
use crate::freeze::judge::exemption::{Exemption, JudgedAt};
use crate::freeze::judge::judgement::IN_INVENTORY;
use crate::parse::{date, time};
use crate::policy::field::Field;
use crate::policy::settings::Policy;
use crate::sources::host::Host;
use crate::survey::format::{Status, Survey};

/// Freezes on one host that follow each other closely, up to one that still stands.
pub struct Run {
    pub started: Timestamp,
    /// Oldest first. None for a freeze with no ticket.
    pub tickets: Vec<Option<String>>,
    /// False where an end is known only to within a survey, so that a pause may have been longer.
    pub is_exact: bool,
}

/// A host's freezes when they could last be read.
pub struct LastSeen {
    pub time: Timestamp,
    pub exemptions: Vec<Exemption>,
}

pub struct Lookback<'a> {
    /// Newest first.
    pub surveys: &'a [&'a Survey],
    pub policy: &'a Policy,
}

impl Lookback<'_> {
    /// None unless a freeze has been renewed in it.
    pub fn run_until(&self, look: &Observation) -> Option<Run> {
        let own_start = self.earliest_start(look)?;
        let mut horizon = self.run_in([look]).map_or(own_start, |run| run.started.min(own_start));
        let mut earlier = Vec::new();
        for survey in self.surveys {
            let started = survey.header.started;
            if started > horizon {
                continue;
            }
            if time::after(started, self.policy.max_data_age) < horizon {
                break;
            }
            let Some(record) =
                survey.record_of(&look.host.name).filter(|record| record.status == Status::Seen)
            else {
                continue;
            };
            let before = Observation::at_its_own_time(record.into_host(), started, self.policy);
            let start = self.earliest_start(&before);
            earlier.push(before);
            match start {
                Some(start) => horizon = horizon.min(start),
                None if time::after(started, self.policy.renewal_gap) <= horizon => break,
                None => {}
            }
        }
        self.run_in(earlier.iter().rev().chain([look]))
    }

    /// The freezes are judged as of `judged_at`, so that one which has expired since says so.
    pub fn last_seen(&self, look: &Observation, judged_at: JudgedAt) -> Option<LastSeen> {
        if !is_obscured(&look.host) {
            return Some(LastSeen { time: look.time, exemptions: look.judgement.exemptions.clone() });
        }
        let mut before = look.host.unseen_since.unwrap_or(look.time);
        for survey in self.surveys {
            if survey.header.started >= before {
                continue;
            }
            let Some(record) = survey.record_of(&look.host.name) else {
                if survey.header.limited { continue } else { break }
            };
            let host = record.into_host();
            if !is_obscured(&host) {
                let time = host.observed.unwrap_or(survey.header.started);
                return Some(LastSeen { time, exemptions: host.judge(self.policy, judged_at).exemptions });
            }
            before = host.unseen_since.unwrap_or(before);
        }
        None
    }

    /// By what its freezes say of themselves. Their age may count from the freezes before them.
    fn earliest_start(&self, look: &Observation) -> Option<Timestamp> {
        let start = |exemption: &Exemption| {
            let since =
                exemption.text(Field::Since).and_then(|since| date::earliest(since, self.policy.date_order));
            since.or(exemption.start.map(|(start, _)| start)).unwrap_or(look.time).min(look.time)
        };
        look.judgement.exemptions.iter().map(start).min()
    }

    fn run_in<'l>(&self, looks: impl IntoIterator<Item = &'l Observation>) -> Option<Run> {
        let mut timeline = Timeline::default();
        let mut now = Timestamp::MIN;
        for look in looks {
            timeline.see(look, self.policy);
            now = look.time;
        }
        let mut periods = timeline.into_periods(self.policy);
        periods.retain(|period| period.started <= now);

        let first_standing = periods.iter().position(|period| period.ended.is_none())?;
        let mut started = periods[first_standing].started;
        for period in periods[..first_standing].iter().rev() {
            if period.reaches(started, self.policy) {
                started = period.started;
            }
        }
        let is_renewed = started < periods[first_standing].started;
        periods.retain(|period| period.started >= started);
        let is_exact = periods.iter().all(|period| period.ended_after.is_none());
        is_renewed.then(|| Run {
            started,
            tickets: periods.into_iter().map(|period| period.ticket).collect(),
            is_exact,
        })
    }
}

/// Whether the host was not seen, or a key that was true in it is now in a file that cannot be read.
fn is_obscured(host: &Host) -> bool {
    let Ok(snapshot) = &host.snapshot else { return true };
    snapshot.unlisted().is_some()
        || snapshot.true_since.keys().any(|key| !key.starts_with(IN_INVENTORY) && snapshot.may_hide(key))
}
