//! From a fleet to a report for each host, and their summary.

use anyhow::Result;
use jiff::Timestamp;

use super::ignores;
use super::summary::{Coverage, Summary};
use crate::facts::snapshot::{Origin, Snapshot};
use crate::fleet::host::Host;
use crate::fleet::walk::Fleet;
use crate::freeze::exemption::Occasion;
use crate::freeze::judgement::Judgement;
use crate::policy::hierarchy::Policies;
use crate::policy::ignore::Ignore;
use crate::policy::settings::Policy;
use crate::repo::reviewed::Reviewed;
use crate::rules::check::check;
use crate::rules::rule::Context;
use crate::rules::settled::Findings;

pub struct HostReport {
    pub host: String,
    pub observed: Option<Timestamp>,
    pub judgement: Judgement,
    pub findings: Findings,
    pub coverage: Coverage,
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
    pub occasion: Occasion<'a>,
    pub depth: Depth<'a>,
}

enum Outcome {
    Host(Box<HostReport>),
    /// A path that leads nowhere is no host, least of all a clear one.
    Nowhere(Vec<String>),
}

impl HostReport {
    pub fn new(host: Host, policy: &Policy, occasion: Occasion, depth: Depth) -> Self {
        let judgement = host.judge(policy, occasion);
        let coverage = match &host.snapshot {
            Ok(snapshot) => Coverage::of(snapshot, &judgement),
            Err(cause) => Coverage { unseen: vec![cause.to_string()], ..Coverage::default() },
        };
        let context = |reviewed| Context { host: Some(&host.name), groups: &host.groups, reviewed };
        let found = match (&host.snapshot, depth) {
            (Ok(snapshot), Depth::Rules(reviewed)) => {
                check(snapshot, policy, occasion, &judgement, context(reviewed))
            }
            // The inventory's freezes can be checked with no word from the host.
            (Err(_), Depth::Rules(_)) if !judgement.exemptions.is_empty() => {
                check(&Snapshot::default(), policy, occasion, &judgement, context(None))
            }
            _ => Vec::new(),
        };
        let findings = Findings::settle(found, Some(&host.name), policy, occasion.now);
        Self { host: host.name, observed: host.observed, judgement, findings, coverage }
    }
}

impl Audit<'_> {
    /// Gives `take` each host's report in turn. Returns the summary, and the findings in the policy itself.
    pub fn run(&self, mut take: impl FnMut(&HostReport) -> Result<()>) -> Result<(Summary, Findings)> {
        let mut summary = Summary::new(self.occasion);
        summary.is_partial = self.fleet.is_partial();
        self.fleet.each(
            self.policies,
            |host, policy| self.outcome(host, policy),
            |outcome| {
                match outcome {
                    Outcome::Host(report) => {
                        summary.add_host(&report.host, report.judgement.verdict(), report.observed);
                        summary.add(Some(&report.host), &report.findings, &report.coverage);
                        take(&report)?;
                    }
                    Outcome::Nowhere(causes) => summary.add_unseen(None, &causes),
                }
                Ok(())
            },
        )?;
        if summary.facts == 0 && summary.unseen.is_empty() && summary.by_rule.is_empty() {
            summary.add_unseen(None, &["no host has any facts, so the path may be wrong".into()]);
        }

        let Depth::Rules(reviewed) = self.depth else { return Ok((summary, Findings::default())) };
        summary.has_repository = reviewed.is_some();
        summary.deploys_any_name = reviewed.is_some_and(|reviewed| reviewed.any_name.is_some());
        // An ignore that names no host may be there for `lint`.
        let in_policy =
            ignores::findings(self.policies, &summary.used_ignores, Ignore::names_hosts, self.occasion.now);
        summary.add(None, &in_policy, &Coverage::default());
        Ok((summary, in_policy))
    }

    fn outcome(&self, host: Host, policy: &Policy) -> Outcome {
        match &host.snapshot {
            Ok(snapshot) if snapshot.origin == Origin::Directory && snapshot.is_nowhere() => {
                Outcome::Nowhere(snapshot.absence().collect())
            }
            _ => Outcome::Host(Box::new(HostReport::new(host, policy, self.occasion, self.depth))),
        }
    }
}
