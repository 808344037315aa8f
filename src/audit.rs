//! From a host to its report, and from every host's report to a summary and an exit code.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;

use crate::evidence::Directory;
use crate::exemption::{self, DoubtKind, Judgement, Occasion, Verdict};
use crate::finding::{Finding, Severity};
use crate::host::Host;
use crate::policy::Policy;
use crate::policy::hierarchy::Policies;
use crate::policy::ignore::Ignore;
use crate::repo::reviewed::Reviewed;
use crate::rules::ignores::{expired_ignore, unused_ignore};
use crate::rules::{self, Needs};
use crate::snapshot::{FaultKind, Origin, Snapshot};
use crate::text::Lines;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Exit {
    Clean = 0,
    Findings = 1,
    Failure = 2,
    Unseen = 3,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum FailOn {
    Error,
    #[default]
    Warning,
    Note,
    Never,
}

impl FailOn {
    pub fn trips(self, severity: Severity) -> bool {
        match self {
            Self::Error => severity >= Severity::Error,
            Self::Warning => severity >= Severity::Warning,
            Self::Note => true,
            Self::Never => false,
        }
    }
}

#[derive(Default)]
pub struct HostReport {
    /// None for the files of a repository.
    pub host: Option<String>,
    pub origin: Option<Origin>,
    pub observed: Option<Timestamp>,
    /// None for the files of a repository.
    pub judgement: Option<Judgement>,
    pub findings: Vec<Finding>,
    /// What could not be looked at, beyond what a finding says.
    pub unseen: Vec<String>,
    pub facts: usize,
    /// Scripts not run and templates not rendered.
    pub unevaluated: usize,
    /// The identity of the ignore that hid each hidden finding.
    pub ignored: Vec<String>,
}

pub fn judge(host: &Host, policy: &Policy, occasion: Occasion) -> Judgement {
    match &host.snapshot {
        Ok(snapshot) => exemption::judge(snapshot, policy, occasion),
        Err(cause) => Judgement::unknown(cause.clone()),
    }
}

impl HostReport {
    pub fn of_host(host: Host, policy: &Policy, occasion: Occasion, reviewed: Option<&Reviewed>) -> Self {
        let mut report = Self::judged(&host, policy, occasion);
        if let Some((snapshot, judgement)) = host.snapshot.as_ref().ok().zip(report.judgement.as_ref()) {
            report.findings = rules::check(snapshot, policy, occasion, judgement, reviewed);
        }
        report.settle(policy, occasion.now);
        report
    }

    /// The verdict alone, with no rule run.
    pub fn judged(host: &Host, policy: &Policy, occasion: Occasion) -> Self {
        let judgement = judge(host, policy, occasion);
        let report = match &host.snapshot {
            // A path that leads nowhere is no host, least of all a clear one.
            Ok(snapshot) if snapshot.origin == Origin::Directory && snapshot.is_nowhere() => {
                return Self { unseen: snapshot.absence().collect(), ..Self::default() };
            }
            Ok(snapshot) => Self::coverage(snapshot, judgement),
            Err(cause) => Self { judgement: Some(judgement), unseen: vec![cause.clone()], ..Self::default() },
        };
        Self { host: Some(host.name.clone()), observed: host.observed, ..report }
    }

    /// The findings are as the rules gave them, until `settle`.
    pub fn of_snapshot(snapshot: &Snapshot, policy: &Policy, occasion: Occasion) -> Self {
        let judgement = exemption::judge(snapshot, policy, occasion);
        Self {
            findings: rules::check(snapshot, policy, occasion, &judgement, None),
            ..Self::coverage(snapshot, judgement)
        }
    }

    /// The policy's expired ignores, and those that `could_match` in this run but hid nothing.
    pub fn of_ignores(
        policies: &Policies,
        used: &HashSet<String>,
        could_match: impl Fn(&Ignore) -> bool,
        now: Timestamp,
    ) -> Self {
        let mut report = Self::default();
        for (layer, policy) in policies.used_layers() {
            let lines = Lines::new(&layer.text);
            for ignore in &policy.ignore {
                let finding = match () {
                    () if ignore.has_expired(now) => expired_ignore::finding,
                    () if could_match(ignore) && !used.contains(&ignore.identity) => unused_ignore::finding,
                    () => continue,
                };
                let here = std::env::current_dir().unwrap_or_default();
                let path = layer.path.strip_prefix(here).unwrap_or(&layer.path);
                report.findings.push(finding(ignore, path.display().to_string()).at(&lines, ignore.span));
            }
        }
        report.settle(&policies.global, now);
        report
    }

    fn coverage(snapshot: &Snapshot, judgement: Judgement) -> Self {
        let with_fault = |kind| {
            snapshot
                .facts
                .iter()
                .filter(move |fact| fact.fault.as_ref().is_some_and(|fault| fault.kind == kind))
        };
        let untrusted = with_fault(FaultKind::Untrusted)
            .filter_map(|fact| Some(format!("{}: {}", snapshot.path(fact), fact.fault.as_ref()?.cause)));
        let hollow = judgement
            .doubts
            .iter()
            .filter(|doubt| doubt.kind == DoubtKind::Hollow)
            .map(|doubt| doubt.message());
        let of_scope =
            judgement.problems.iter().filter(|problem| problem.path.is_empty()).map(ToString::to_string);
        let mut unseen: Vec<String> = untrusted.chain(hollow).chain(of_scope).collect();
        unseen.extend(snapshot.absence().chain(snapshot.directories.iter().filter_map(Directory::problem)));
        Self {
            origin: Some(snapshot.origin),
            unseen,
            facts: snapshot.facts.iter().filter(|fact| !fact.file.is_ignored()).count(),
            unevaluated: with_fault(FaultKind::Skipped).count(),
            judgement: Some(judgement),
            ..Self::default()
        }
    }

    /// The one step at which a policy changes findings. It never changes a verdict.
    pub fn settle(&mut self, policy: &Policy, now: Timestamp) {
        let host = self.host.as_deref().unwrap_or_default();
        self.findings.retain_mut(|finding| {
            let mut in_force = policy.ignore.iter().filter(|ignore| !ignore.has_expired(now));
            if let Some(ignore) = in_force.find(|ignore| ignore.matches(finding, host)) {
                self.ignored.push(ignore.identity.clone());
                return false;
            }
            let level =
                policy.severity.iter().find(|(rule, _)| rule == finding.rule).map(|(_, level)| *level);
            level.unwrap_or(Some(finding.severity)).map(|severity| finding.severity = severity).is_some()
        });
    }
}

/// Something that was not seen, so nothing can be said of it.
#[derive(serde::Serialize)]
pub struct Unseen {
    pub host: Option<String>,
    pub cause: String,
}

impl std::fmt::Display for Unseen {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.host.iter().try_for_each(|host| write!(out, "{host}: "))?;
        out.write_str(&self.cause)
    }
}

#[derive(Default)]
pub struct Tally {
    pub findings: usize,
    pub hosts: usize,
}

#[derive(Default)]
pub struct Summary {
    pub as_of: Timestamp,
    pub hosts: usize,
    pub facts: usize,
    pub unevaluated: usize,
    pub verdicts: BTreeMap<Verdict, usize>,
    pub by_rule: BTreeMap<(std::cmp::Reverse<Severity>, &'static str), Tally>,
    pub ignored: usize,
    pub used_ignores: HashSet<String>,
    pub unseen: Vec<Unseen>,
    pub origins: BTreeSet<Origin>,
    /// The earliest and the latest time at which a host was looked at.
    pub observed: Option<(Timestamp, Timestamp)>,
    pub has_tickets: bool,
    pub has_repository: bool,
    /// Whether the repository deploys names that cannot be told, so that no file can be called unmanaged.
    pub deploys_any_name: bool,
    /// Whether the one source is a survey of part of its inventory.
    pub is_partial: bool,
}

impl Summary {
    pub fn new(occasion: Occasion) -> Self {
        Self { as_of: occasion.now, has_tickets: occasion.tickets.is_some(), ..Self::default() }
    }

    pub fn add(&mut self, report: &HostReport) {
        if let Some(judgement) = report.judgement.as_ref().filter(|_| report.host.is_some()) {
            self.hosts += 1;
            *self.verdicts.entry(judgement.verdict).or_default() += 1;
        }
        self.facts += report.facts;
        self.unevaluated += report.unevaluated;
        let mut counted = Vec::new();
        for finding in &report.findings {
            let key = (std::cmp::Reverse(finding.severity), finding.rule);
            let tally = self.by_rule.entry(key).or_default();
            tally.findings += 1;
            if !counted.contains(&key) {
                tally.hosts += usize::from(report.host.is_some());
                counted.push(key);
            }
        }
        self.ignored += report.ignored.len();
        self.used_ignores.extend(report.ignored.iter().cloned());
        self.unseen.extend(
            report.unseen.iter().map(|cause| Unseen { host: report.host.clone(), cause: cause.clone() }),
        );
        self.origins.extend(report.origin);
        if let Some(at) = report.observed {
            self.observed =
                Some(self.observed.map_or((at, at), |(first, last)| (first.min(at), last.max(at))));
        }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.by_rule
            .iter()
            .filter(|((level, _), _)| level.0 == severity)
            .map(|(_, tally)| tally.findings)
            .sum()
    }

    pub fn hosts_with(&self, verdict: Verdict) -> usize {
        self.verdicts.get(&verdict).copied().unwrap_or(0)
    }

    /// The rules that this kind of source, or this command line, gives no way to run.
    pub fn not_checked(&self) -> Vec<&'static str> {
        let unmet = |needs: Needs| match needs {
            Needs::Tickets => !self.has_tickets,
            Needs::Repository if self.deploys_any_name => true,
            Needs::Repository | Needs::Sources if !self.has_repository => true,
            _ => self.origins.iter().any(|origin| !needs.met_by(*origin)),
        };
        rules::all().filter(|rule| unmet(rule.needs)).map(|rule| rule.name).collect()
    }

    pub fn exit(&self, fail_on: FailOn) -> Exit {
        match self.by_rule.keys().any(|(level, _)| fail_on.trips(level.0)) {
            true => Exit::Findings,
            false if self.unseen.is_empty() => Exit::Clean,
            false => Exit::Unseen,
        }
    }
}
