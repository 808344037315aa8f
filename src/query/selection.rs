//! `--where`: the hosts that a report is narrowed to.

use super::expression::{Candidate, Query};
use super::parse::parse;
use crate::freeze::judge::judgement::Judgement;
use crate::policy::settings::Policy;
use crate::sources::host::Host;

pub const MAY_MATCH: &str = "it may match `--where`, but what that asks about is not known";
pub const NONE_MATCHES: &str = "no host matches `--where`";

/// A freeze that a host no longer has, and that a query should still find.
pub struct Lifted<'a> {
    pub ticket: Option<&'a str>,
    pub owner: Option<&'a str>,
}

/// By default, every host.
#[derive(Default)]
pub struct Selection(Option<(String, Query)>);

impl Selection {
    pub fn parse(text: Option<&str>) -> anyhow::Result<Self> {
        let Some(text) = text else { return Ok(Self::default()) };
        Ok(Self(Some((text.into(), parse(text).map_err(anyhow::Error::msg)?))))
    }

    pub fn text(&self) -> Option<&str> {
        self.0.as_ref().map(|(text, _)| text.as_str())
    }

    /// None for a host that may match.
    pub fn includes(&self, host: &Host, judgement: &Judgement, policy: &Policy) -> Option<bool> {
        self.includes_with(host, judgement, Vec::new(), policy)
    }

    pub fn includes_with(
        &self,
        host: &Host,
        judgement: &Judgement,
        lifted: Vec<Lifted>,
        policy: &Policy,
    ) -> Option<bool> {
        match &self.0 {
            Some((_, query)) => {
                query.matches(&Candidate { lifted, ..Candidate::new(host, judgement, policy) })
            }
            None => Some(true),
        }
    }
}
