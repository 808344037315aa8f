//! From a fleet to a report for each host, and their summary.

use anyhow::Result;
use jiff::Timestamp;

use super::ignores;
use super::summary::{Coverage, Summary};
use crate::facts::snapshot::{Origin, Snapshot};
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::{Judgement, Verdict};
use crate::history::lookback::{LastSeen, Lookback};
use crate::history::observation::Observation;
use crate::policy::hierarchy::Policies;
use crate::policy::ignore::Ignore;
use crate::policy::settings::Policy;
use crate::query::selection::{MAY_MATCH, NONE_MATCHES, Selection};
use crate::repo::reviewed::Reviewed;
use crate::rules::check::check;
use crate::rules::rule::Context;
use crate::rules::settled::Findings;
use crate::sources::fleet::Fleet;
use crate::sources::host::Host;
use crate::survey::format::Survey;

pub struct HostReport {
    pub host: String,
    pub groups: Vec<String>,
    pub observed: Option<Timestamp>,
    pub judgement: Judgement,
    pub findings: Findings,
    pub coverage: Coverage,
    /// For an unknown host, where a register is made.
    pub last_seen: Option<LastSeen>,
}

/// How much is asked of each host.
#[derive(Clone, Copy)]
pub enum Depth<'a> {
    Verdict,
    /// With what the repository deploys, if one was given.
    Rules(Option<&'a Reviewed>),
}

pub struct Audit<'a> {
    pub fleet: &'a Fleet,
    pub policies: &'a Policies,
    pub judged_at: JudgedAt<'a>,
    pub depth: Depth<'a>,
    pub selection: &'a Selection,
    /// Whether to look in earlier surveys for the freezes of unknown hosts.
    pub recalls_unknown: bool,
}

enum Outcome {
    Host(Box<HostReport>),
    /// A path that leads nowhere is no host, least of all a clear one.
    Nowhere(Vec<String>),
    NotSelected,
}

impl HostReport {
    /// `earlier` are the surveys that may have seen the host before, newest first.
    pub fn new(
        look: Observation,
        earlier: &[&Survey],
        policy: &Policy,
        judged_at: JudgedAt,
        depth: Depth,
    ) -> Self {
        let Observation { host, judgement, .. } = &look;
        let coverage = match &host.snapshot {
            Ok(snapshot) => Coverage::of(snapshot, judgement),
            Err(cause) => Coverage { unseen: vec![cause.to_string()], ..Coverage::default() },
        };
        let mut found = Vec::new();
        if let Depth::Rules(reviewed) = depth {
            let run = Lookback { surveys: earlier, policy }.run_until(&look);
            let context =
                Context { host: Some(&host.name), groups: &host.groups, run: run.as_ref(), reviewed };
            // The inventory's freezes can be checked with no word from the host.
            let nothing = Snapshot::default();
            found = check(host.snapshot.as_ref().unwrap_or(&nothing), policy, judged_at, judgement, context);
        }
        let findings = Findings::settle(found, Some(&host.name), policy, judged_at.now);
        let Observation { host, judgement, .. } = look;
        let Host { name, groups, observed, .. } = host;
        Self { host: name, groups, observed, judgement, findings, coverage, last_seen: None }
    }
}

impl Audit<'_> {
    /// Gives `take` each host's report in turn. Returns the summary, and the findings in the policy itself.
    pub fn run(&self, mut take: impl FnMut(&HostReport) -> Result<()>) -> Result<(Summary, Findings)> {
        let mut summary = Summary::new(self.judged_at);
        summary.is_partial = self.fleet.is_partial();
        let earlier = self.fleet.earlier_surveys();
        self.fleet.each(
            self.policies,
            |host, policy| self.outcome(host, &earlier, policy),
            |outcome| {
                match outcome {
                    Outcome::Host(report) => {
                        summary.add_host(&report.host, report.judgement.verdict(), report.observed);
                        summary.add(Some(&report.host), &report.findings, &report.coverage);
                        take(&report)?;
                    }
                    Outcome::Nowhere(causes) => summary.add_unseen(None, &causes),
                    Outcome::NotSelected => {}
                }
                Ok(())
            },
        )?;
        summary.add_unseen(None, &Vec::from_iter(self.fleet.too_late()));
        if summary.hosts == 0 && self.selection.text().is_some() {
            summary.add_unseen(None, &[NONE_MATCHES.into()]);
        }
        if summary.facts == 0 && summary.unseen.is_empty() && summary.by_rule.is_empty() {
            summary.add_unseen(None, &["no host has any facts, so the path may be wrong".into()]);
        }

        let Depth::Rules(reviewed) = self.depth else { return Ok((summary, Findings::default())) };
        summary.has_repository = reviewed.is_some();
        summary.deploys_any_name = reviewed.is_some_and(|reviewed| reviewed.any_name.is_some());
        // An ignore that names no host may be there for `lint`.
        let could_match = |ignore: &Ignore| ignore.names_hosts() && self.selection.text().is_none();
        let in_policy =
            ignores::findings(self.policies, &summary.used_ignores, could_match, self.judged_at.now);
        summary.add(None, &in_policy, &Coverage::default());
        Ok((summary, in_policy))
    }

    fn outcome(&self, host: Host, earlier: &[&Survey], policy: &Policy) -> Outcome {
        if let Ok(snapshot) = &host.snapshot
            && snapshot.origin == Origin::Directory
            && snapshot.is_nowhere()
            && host.judge(policy, self.judged_at).exemptions.is_empty()
        {
            return Outcome::Nowhere(snapshot.absence().collect());
        }
        let mut look = Observation::new(host, policy, self.judged_at);
        let observed = look.host.observed.filter(|_| look.host.snapshot.is_ok());
        if let Some(objection) = observed.and_then(|observed| self.fleet.as_of.objection(observed, policy)) {
            look.judgement = look.judgement.into_unseen(objection);
        }
        match self.selection.includes(&look.host, &look.judgement, policy) {
            Some(false) => return Outcome::NotSelected,
            None if look.judgement.verdict() != Verdict::Unknown => {
                look.judgement = look.judgement.into_unseen(MAY_MATCH.into());
            }
            _ => {}
        }
        let is_wanted = self.recalls_unknown && look.judgement.verdict() == Verdict::Unknown;
        let lookback = Lookback { surveys: earlier, policy };
        let last_seen = is_wanted.then(|| lookback.last_seen(&look, self.judged_at)).flatten();
        let report = HostReport::new(look, earlier, policy, self.judged_at, self.depth);
        Outcome::Host(Box::new(HostReport { last_seen, ..report }))
    }
}
