//! `--where`: the hosts that a report is narrowed to.

use super::expression::{Candidate, Query};
use super::parse::parse;
use crate::freeze::judge::exemption::Exemption;
use crate::history::filter::Filter;
use crate::history::observation::Observation;
use crate::policy::settings::Policy;

/// By default, every host.
#[derive(Default)]
pub struct HostFilter(Option<(String, Query)>);

impl HostFilter {
    pub fn parse(text: Option<&str>) -> anyhow::Result<Self> {
        let Some(text) = text else { return Ok(Self::default()) };
        Ok(Self(Some((text.into(), parse(text).map_err(anyhow::Error::msg)?))))
    }

    pub fn text(&self) -> Option<&str> {
        self.0.as_ref().map(|(text, _)| text.as_str())
    }
}

impl Filter for HostFilter {
    fn narrows(&self) -> bool {
        self.0.is_some()
    }

    fn includes(&self, observation: &Observation, lifted: &[Exemption], policy: &Policy) -> Option<bool> {
        let Some((_, query)) = &self.0 else { return Some(true) };
        query.matches(&Candidate {
            lifted,
            ..Candidate::new(&observation.host, &observation.judgement, policy)
        })
    }
}
