//! One host, through every survey.

use std::sync::Arc;

use jiff::Timestamp;

use super::Chronicle;
use super::figures::Standing;
use super::gaps::{Gap, GapKind, LONGEST_WAIT};
use super::observation::Observation;
use super::overrides::OverridePeriod;
use super::period::{Outcome, Period};
use super::timeline::Timeline;
use crate::parse::text::count;
use crate::parse::time;
use crate::policy::settings::Policy;
use crate::query::selection::{Lifted, MAY_MATCH};
use crate::survey::format::{Record, Status, Survey};

#[derive(Default)]
pub struct Biography {
    pub periods: Vec<Period>,
    pub overrides: Vec<OverridePeriod>,
    pub gaps: Vec<Gap>,
    /// For each survey that has the host and selects it, with that survey's place in the list.
    pub standings: Vec<(usize, Standing)>,
}

struct Writing<'a> {
    chronicle: &'a Chronicle<'a>,
    host: &'a str,
    policy: Arc<Policy>,
    timeline: Timeline,
    biography: Biography,
    /// The gap that has not ended yet.
    gap: Option<Gap>,
    /// When it was last seen in full, and the last survey that targeted it.
    seen_at: Option<Timestamp>,
    targeted_by: Option<&'a Survey>,
    /// The last survey that had it before it left the inventory with no freeze.
    retired_at: Option<Timestamp>,
    /// What `--where` has said of it since the history's start, or last before that.
    answers: Vec<Option<bool>>,
}

impl Biography {
    pub fn of(host: &str, chronicle: &Chronicle) -> Self {
        let mut writing = Writing {
            chronicle,
            host,
            policy: chronicle.policies.global.clone(),
            timeline: Timeline::default(),
            biography: Self::default(),
            gap: None,
            seen_at: None,
            targeted_by: None,
            retired_at: None,
            answers: Vec::new(),
        };
        for (place, survey) in chronicle.surveys_in_time().iter().enumerate() {
            match survey.record_of(host).filter(|record| record.status != Status::LeftOut) {
                Some(record) => writing.see(place, survey, record),
                None => writing.miss(survey),
            }
        }
        // The next survey tells what happened between the last one and the history's end.
        if let Some(survey) = chronicle.next_survey()
            && let Some(record) = survey.record_of(host)
        {
            let look =
                Observation::at_its_own_time(record.into_host(), survey.header.started, &writing.policy);
            writing.timeline.see_until(&look, chronicle.until, &writing.policy);
        }
        writing.finish()
    }
}

impl<'a> Writing<'a> {
    fn see(&mut self, place: usize, survey: &'a Survey, record: Record) {
        let (host, policy) = record.into_host().under_policy(self.chronicle.policies);
        let look = Observation::at_its_own_time(host, survey.header.started, &policy);
        self.timeline.see(&look, &policy);
        self.note_unreadable_lines(look.time);

        if let Some(from) = self.retired_at.take() {
            let gap =
                Gap::of_host(GapKind::NotSeen, self.host, from, "it was not in the inventory".into(), &[]);
            self.biography.gaps.push(Gap { to: Some(look.time), ..gap });
        }

        // A freeze that came and went since the last survey counts for `@ticket` and `@owner` too.
        let thawed = self.timeline.thawed_since(self.targeted_by.map(|last| last.header.started));
        let lifted =
            thawed.map(|period| Lifted { ticket: period.ticket.as_deref(), owner: period.owner.as_deref() });
        let answer =
            self.chronicle.selection.includes_with(&look.host, &look.judgement, lifted.collect(), &policy);
        if self.targeted_by.is_some_and(|last| self.chronicle.is_before(last.header.started))
            && self.chronicle.is_before(survey.header.started)
        {
            self.answers.clear();
        }
        self.answers.push(answer);
        if answer != Some(false) {
            self.biography.standings.push((place, Standing::of(&look.judgement, answer.is_some())));
        }

        let is_hidden = self.timeline.open.iter().any(|period| period.state == Outcome::Unknown);
        let cause = match look.judgement.problems.first() {
            Some(problem) => Some(problem.to_string()),
            None if is_hidden => Some("the survey did not look where its freeze is declared".into()),
            None => answer.is_none().then(|| MAY_MATCH.into()),
        };
        match cause {
            Some(cause) => self.lose_sight(GapKind::NotSeen, cause, look.time),
            None => {
                self.biography.gaps.extend(self.gap.take().map(|gap| Gap { to: Some(look.time), ..gap }));
                self.seen_at = Some(look.time);
            }
        }
        (self.targeted_by, self.policy) = (Some(survey), policy);
    }

    /// What they recorded happened since the survey before.
    fn note_unreadable_lines(&mut self, time: Timestamp) {
        let lines = std::mem::take(&mut self.timeline.unreadable_lines);
        if lines > 0 {
            let cause = format!("{} of its journal cannot be read", count(lines, "line"));
            let gap = Gap::new(GapKind::UnreadableJournal, cause);
            self.biography.gaps.push(Gap {
                host: Some(self.host.into()),
                from: self.seen_at,
                to: Some(time),
                ..gap
            });
        }
    }

    /// For a survey that did not target the host.
    fn miss(&mut self, survey: &Survey) {
        let Some(last) = self.targeted_by else { return };
        let time = survey.header.started;
        let is_removed = !survey.header.limited && survey.header.inventory == last.header.inventory;
        if is_removed && self.timeline.open.is_empty() {
            // Nothing more is expected of a host that was retired with no freeze.
            self.biography.gaps.extend(self.gap.take().map(|gap| Gap { to: Some(time), ..gap }));
            (self.targeted_by, self.seen_at, self.retired_at) = (None, None, Some(last.header.started));
            return;
        }
        if is_removed {
            self.lose_sight(GapKind::Removed, "it left the inventory while it was frozen".into(), time);
        } else if last.header.started.duration_until(time) > LONGEST_WAIT {
            self.lose_sight(GapKind::NotSeen, "the surveys left it out".into(), time);
        } else {
            return;
        }
        for period in &mut self.timeline.open {
            period.state = Outcome::Unknown;
        }
    }

    fn lose_sight(&mut self, kind: GapKind, cause: String, time: Timestamp) {
        if self.gap.as_ref().is_none_or(|gap| kind == GapKind::Removed && gap.kind != kind) {
            let from = self.seen_at.unwrap_or(time);
            self.gap = Some(Gap::of_host(kind, self.host, from, cause, &self.timeline.open));
        }
    }

    fn finish(mut self) -> Biography {
        let until = self.chronicle.until;
        self.biography.gaps.extend(self.gap);
        self.biography.overrides = std::mem::take(&mut self.timeline.overrides).settled(until);
        self.biography.periods = self.timeline.into_periods(&self.policy);
        for period in &mut self.biography.periods {
            if period.ended.is_none() && time::after(period.last_seen, self.policy.max_data_age) < until {
                period.state = Outcome::Unknown;
            }
            period.settle(until);
        }

        if self.answers.contains(&Some(true)) || !self.answers.contains(&Some(false)) {
            self.biography
        } else if self.answers.contains(&None) {
            // It did not match whenever that could be told, and may have in its gaps.
            Biography { periods: Vec::new(), overrides: Vec::new(), ..self.biography }
        } else {
            Biography::default()
        }
    }
}
