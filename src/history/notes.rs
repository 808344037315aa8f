//! What a history notes of one host as it goes from survey to survey.

use super::clashes::Clash;
use super::figures::HostCounts;
use super::gaps::{Gap, GapKind};
use super::observation::Observation;
use crate::sources::unknown::Cause;

#[derive(Clone)]
pub struct Notes {
    /// As of its last record. None if `--where` left it out then.
    pub counts: Option<HostCounts>,
    /// What `--where` has said of it since the span's start, or last before that.
    pub answers: Vec<Option<bool>>,
    /// The times for which nothing but `--where` was in doubt.
    pub gaps: Vec<Gap>,
    /// How many of its periods had ended at its last record.
    pub ended_periods: usize,
    pub clash: Option<Clash>,
}

impl Default for Notes {
    fn default() -> Self {
        let (answers, gaps, ended_periods, clash) = Default::default();
        Self { counts: Some(HostCounts::unknown(0)), answers, gaps, ended_periods, clash }
    }
}

impl Notes {
    pub fn add(&mut self, answer: Option<bool>, observation: &Observation, hidden_freezes: usize) {
        let is_in_doubt = answer.is_none() && observation.judgement.problems.is_empty();
        match self.gaps.last_mut().filter(|gap| gap.to.is_none()) {
            Some(gap) if !is_in_doubt => gap.to = Some(observation.time),
            None if is_in_doubt => self
                .gaps
                .push(Gap { from: Some(observation.time), ..Gap::new(GapKind::NotSeen, Cause::MayMatch) }),
            _ => {}
        }
        self.counts = (answer != Some(false))
            .then(|| HostCounts::of(&observation.judgement, hidden_freezes, answer.is_some()));
        if !self.answers.contains(&answer) {
            self.answers.push(answer);
        }
    }
}
