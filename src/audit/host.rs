//! From a fleet to a report for each host, and their summary.

use anyhow::Result;
use jiff::Timestamp;

use super::ignores;
use super::summary::{Coverage, Summary};
use crate::facts::snapshot::Snapshot;
use crate::freeze::judge::exemption::{Exemption, JudgedAt};
use crate::freeze::judge::judgement::{Judgement, Verdict};
use crate::freeze::judge::ticket::TicketState;
use crate::history::filter::Filter;
use crate::history::holds::JudgedHold;
use crate::history::observation::Observation;
use crate::history::standing::Standings;
use crate::history::timeline::Standing;
use crate::packages::state::{self, PatchState};
use crate::policy::ignore::Ignore;
use crate::policy::rule_name::Severity;
use crate::policy::settings::Policy;
use crate::query::host_filter::HostFilter;
use crate::repo::reviewed::Reviewed;
use crate::rules::check::check;
use crate::rules::rule::Context;
use crate::rules::settled::Findings;
use crate::sources::unknown::{Cause, Unknown};

pub struct HostReport {
    pub host: String,
    pub groups: Vec<String>,
    pub observed: Option<Timestamp>,
    pub judgement: Judgement,
    /// None unless tickets were given and an override lasts.
    pub ticket_of_override: Option<TicketState>,
    pub findings: Findings,
    pub coverage: Coverage,
    /// Its freezes that are out of sight, and when they could last be read.
    pub hidden: Vec<Exemption>,
    pub last_seen: Option<Timestamp>,
    pub packages: Option<Box<PatchState>>,
    pub holds: Vec<JudgedHold>,
}

/// How much is asked of each host.
#[derive(Clone, Copy)]
pub enum Depth<'a> {
    Verdict,
    /// With what the repository deploys, if one was given.
    Rules(Option<&'a Reviewed>),
}

pub struct Audit<'a> {
    pub standings: Standings<'a>,
    pub depth: Depth<'a>,
    pub filter: &'a HostFilter,
}

#[derive(Default)]
struct Outcome {
    /// None for a host that `--where` leaves out.
    report: Option<Box<HostReport>>,
    /// A path that leads nowhere is no host, least of all a clear one.
    missing_paths: Vec<String>,
}

impl HostReport {
    pub fn new(standing: Standing, policy: &Policy, judged_at: JudgedAt, depth: Depth) -> Self {
        let Standing { observation, hidden, last_seen, run, gaps, holds, breaches, .. } = standing;
        let (host, judgement) = (observation.host, observation.judgement);
        let mut found = Vec::new();
        if let Depth::Rules(reviewed) = depth {
            let context = Context {
                host: Some(&host.name),
                groups: &host.groups,
                run: run.as_ref(),
                packages: host.packages.as_deref(),
                holds: &holds,
                breaches: &breaches,
                reviewed,
            };
            // The inventory's freezes can be checked with no word from the host.
            let nothing = Snapshot::default();
            found = check(host.snapshot.as_ref().unwrap_or(&nothing), policy, judged_at, &judgement, context);
        }
        let findings = Findings::settle(found, Some(&host.name), policy, judged_at.now);

        let mut coverage = match &host.snapshot {
            Ok(snapshot) => Coverage::of(snapshot, &judgement),
            Err(cause) => Coverage { unseen: vec![cause.to_string()], ..Coverage::default() },
        };
        if coverage.unseen.is_empty() && judgement.verdict() == Verdict::Unknown {
            let is_an_error = |path: &str| {
                findings.iter().any(|finding| finding.severity == Severity::Error && finding.path == path)
            };
            let unreported = judgement.problems.iter().find(|problem| !is_an_error(&problem.path));
            coverage.unseen.extend(unreported.map(ToString::to_string));
        }
        coverage.unseen.extend(gaps);
        coverage.may_be_older = host.may_be_older;
        if let Some(packages) = &host.packages {
            coverage.packages_read = packages.parts_read();
            coverage.packages_unread = state::causes_in_words(&packages.unread);
        }
        coverage.undated = judgement.exemptions.iter().filter(|freeze| freeze.start.is_none()).count();
        let overriding = judged_at.tickets.zip(judgement.overriding.as_ref());
        Self {
            ticket_of_override: overriding.map(|(tickets, terms)| tickets.find(&terms.ticket).state),
            host: host.name,
            groups: host.groups,
            observed: host.observed,
            judgement,
            findings,
            coverage,
            hidden,
            last_seen,
            packages: host.packages,
            holds,
        }
    }
}

impl Audit<'_> {
    /// Gives `take` each host's report in turn. Returns the summary, and the findings in the policy itself.
    pub fn run(&self, mut take: impl FnMut(&HostReport) -> Result<()>) -> Result<(Summary, Findings)> {
        let (Standings { fleet, policies, .. }, judged_at) = (self.standings, self.standings.judged_at());
        let mut summary = Summary::new(judged_at);
        summary.is_partial =
            fleet.inventory.is_none() && fleet.only_survey().is_some_and(|only| only.header.limited);
        let of_the_sources = self.standings.each(
            |standing, policy| self.outcome(standing, policy),
            |Outcome { report, missing_paths }| {
                summary.unknown.extend(missing_paths.into_iter().map(|cause| Unknown::new("", cause)));
                let Some(report) = report else { return Ok(()) };
                summary.add_host(&report.host, report.judgement.verdict(), report.observed);
                summary.add(Some(&report.host), &report.findings, &report.coverage);
                summary.unknown_exemptions += report.hidden.len();
                take(&report)
            },
        )?;
        summary.unknown.extend(of_the_sources.unknown);
        summary.judged_by.warnings = of_the_sources.warnings;
        if summary.hosts == 0 && self.filter.text().is_some() {
            summary.unknown.push(Unknown::new("", Cause::NoneMatches));
        }
        if summary.facts == 0 && summary.unknown.is_empty() && summary.by_rule.is_empty() {
            summary.unknown.push(Unknown::new("", Cause::NoFacts));
        }

        let Depth::Rules(reviewed) = self.depth else { return Ok((summary, Findings::default())) };
        summary.has_repository = reviewed.is_some();
        summary.deploys_any_name = reviewed.is_some_and(|reviewed| reviewed.any_name.is_some());
        // An ignore that names no host may be there for `lint`.
        let could_match = |ignore: &Ignore| ignore.names_hosts() && self.filter.text().is_none();
        let in_policy = ignores::findings(policies, &summary.used_ignores, could_match, judged_at.now);
        summary.add(None, &in_policy, &Coverage::default());
        Ok((summary, in_policy))
    }

    fn outcome(&self, mut standing: Standing, policy: &Policy) -> Outcome {
        let observation = &mut standing.observation;
        let Observation { host, judgement, .. } = &*observation;
        let nowhere =
            host.snapshot.iter().filter(|snapshot| snapshot.is_nowhere() && judgement.exemptions.is_empty());
        let missing_paths: Vec<String> = nowhere.flat_map(Snapshot::absence).collect();
        let has_packages = host.packages.as_ref().is_some_and(|packages| !packages.parts_read().is_empty());
        if !missing_paths.is_empty() && !has_packages {
            return Outcome { report: None, missing_paths };
        }
        if let Some(cause) = observation.host.outdated(self.standings.fleet.as_of, policy) {
            observation.judgement.mark_unseen(cause);
        }
        match self.filter.includes(observation, &[], policy) {
            Some(false) => return Outcome::default(),
            None if observation.judgement.verdict() != Verdict::Unknown => {
                observation.judgement.mark_unseen(Cause::MayMatch)
            }
            _ => {}
        }
        let mut report = HostReport::new(standing, policy, self.standings.judged_at(), self.depth);
        report.coverage.unseen.retain(|cause| !missing_paths.contains(cause));
        Outcome { report: Some(report.into()), missing_paths }
    }
}
