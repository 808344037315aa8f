//! Every period of exemption that a series of surveys shows, and what they do not show.
//!
//! Each host is followed through all the surveys on its own, so memory holds their indexes and the result.

mod biography;
pub mod diff;
pub mod figures;
pub mod gaps;
pub mod lookback;
pub mod observation;
pub mod overrides;
mod pairing;
pub mod period;
pub mod timeline;

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;

use crate::freeze::judge::ticket::Tickets;
use crate::policy::hierarchy::Policies;
use crate::query::selection::{NONE_MATCHES, Selection};
use crate::survey::format::Survey;
use crate::sys::batch::{BATCH, pipeline};
use biography::Biography;
use figures::{Counts, TimeToLift};
use gaps::{Gap, GapKind};
use overrides::OverridePeriod;
use period::Period;

/// What a history is made from.
pub struct Chronicle<'a> {
    /// Oldest first. Those before `since` are read too, for the starts and renewals that they show.
    pub surveys: &'a [&'a Survey],
    pub since: Option<Timestamp>,
    pub until: Timestamp,
    pub policies: &'a Policies,
    pub selection: &'a Selection,
    pub tickets: Option<&'a Tickets>,
}

#[derive(Serialize)]
pub struct History {
    pub since: Option<Timestamp>,
    pub until: Timestamp,
    /// By host, then oldest first.
    pub periods: Vec<Period>,
    pub overrides: Vec<OverridePeriod>,
    pub counts: Vec<Counts>,
    pub gaps: Vec<Gap>,
    pub time_to_lift: TimeToLift,
}

impl History {
    pub fn tickets(&self) -> impl Iterator<Item = &str> {
        let of_overrides = self.overrides.iter().map(|period| &period.ticket);
        self.periods.iter().map(|period| &period.ticket).chain(of_overrides).flatten().map(String::as_str)
    }
}

impl Chronicle<'_> {
    pub fn write(&self) -> Result<History> {
        let surveys = self.surveys_in_time();
        let times: Vec<Timestamp> = surveys.iter().map(|survey| survey.header.started).collect();
        let mut gaps = gaps::without_surveys(&times, self.since, self.until);
        let mut counts: Vec<Counts> = surveys.iter().copied().map(Counts::new).collect();
        let (mut periods, mut overrides) = (Vec::new(), Vec::new());

        let hosts = self.hosts()?;
        let follow_all = |hosts: &&[&str]| hosts.par_iter().map(|host| Biography::of(host, self)).collect();
        pipeline(hosts.chunks(BATCH).map(Ok), follow_all, &mut |biography: Biography| {
            for (place, standing) in &biography.standings {
                counts[*place].add(standing);
            }
            periods.extend(
                biography.periods.into_iter().filter(|period| self.covers(period.started, period.ended)),
            );
            overrides.extend(
                biography.overrides.into_iter().filter(|period| self.covers(period.started, period.ended)),
            );
            gaps.extend(biography.gaps);
            Ok(())
        })?;

        if self.selection.text().is_some() && counts.iter().all(|counts| counts.hosts == 0) {
            gaps.push(Gap::new(GapKind::NoHost, NONE_MATCHES));
        }
        counts.retain(|counts| !self.is_before(counts.time));
        gaps.retain(|gap| gap.to.is_none_or(|to| self.since.is_none_or(|since| to > since)));
        gaps.sort_by_key(|gap| (gap.kind, !gap.frozen));
        for period in &mut periods {
            period.ticket_state =
                self.tickets.zip(period.ticket.as_ref()).map(|(tickets, id)| tickets.find(id).state.name());
        }
        let time_to_lift = TimeToLift::of(&periods);
        Ok(History { since: self.since, until: self.until, periods, overrides, counts, gaps, time_to_lift })
    }

    /// Sorted.
    fn hosts(&self) -> Result<Vec<&str>> {
        let indexes: Vec<_> =
            self.surveys_in_time().par_iter().copied().map(Survey::index).collect::<Result<_>>()?;
        let mut names = BTreeSet::new();
        for index in indexes {
            names.extend(index.names().map(|name| name.as_str()));
        }
        Ok(Vec::from_iter(names))
    }

    fn surveys_in_time(&self) -> &[&Survey] {
        &self.surveys[..self.surveys.partition_point(|survey| survey.header.started <= self.until)]
    }

    fn next_survey(&self) -> Option<&Survey> {
        self.surveys.get(self.surveys_in_time().len()).copied()
    }

    fn is_before(&self, time: Timestamp) -> bool {
        self.since.is_some_and(|since| time < since)
    }

    fn covers(&self, started: Timestamp, ended: Option<Timestamp>) -> bool {
        started <= self.until && !ended.is_some_and(|ended| self.is_before(ended))
    }
}
