//! What was looked at, what could not be, and how many findings there were.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;

use crate::facts::cause::{Cause, FaultKind};
use crate::facts::evidence::Directory;
use crate::facts::snapshot::{Origin, Snapshot};
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::{Judgement, Verdict};
use crate::freeze::judge::ticket::{Detail, Tickets};
use crate::freeze::recognise::doubt::DoubtKind;
use crate::packages::state::Part;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::registry;
use crate::rules::rule::{Needs, Rule};
use crate::rules::settled::Findings;
use crate::sources::judged_by::JudgedBy;
use crate::sources::unknown::Unknown;

/// It is no rule, but is named among those that were not checked.
pub const DATA_AGE: &str = "data-age";

/// How much of one host or repository could be checked.
#[derive(Default)]
pub struct Coverage {
    /// None where there was nothing to check.
    pub origin: Option<Origin>,
    pub facts: usize,
    /// Scripts not run and templates not rendered.
    pub unevaluated: usize,
    /// What could not be looked at, beyond what a finding says.
    pub unseen: Vec<String>,
    /// The freezes on hosts whose age nothing shows.
    pub undated: usize,
    /// Whether its data may be older than its time.
    pub may_be_older: bool,
    /// The parts of its patch state that were read in full.
    pub packages_read: Vec<Part>,
    /// Why the other parts were not.
    pub packages_unread: String,
    /// The facts that plays read, and whose source was not found.
    pub untraced: Vec<String>,
}

impl Coverage {
    pub fn of(snapshot: &Snapshot, judgement: &Judgement) -> Self {
        let with_fault = |kind| snapshot.facts.iter().filter(move |fact| fact.has_fault(kind));
        let mut unseen = Vec::new();
        for fact in with_fault(FaultKind::Untrusted) {
            unseen.push(format!("{}: {}", snapshot.path(fact), Cause::Untrusted));
        }
        for doubt in judgement.doubts.iter().filter(|doubt| doubt.kind == DoubtKind::EmptyInStore) {
            unseen.push(doubt.message());
        }
        for problem in judgement.problems.iter().filter(|problem| problem.path.is_empty()) {
            unseen.push(problem.to_string());
        }
        unseen.extend(snapshot.absence());
        unseen.extend(snapshot.directories.iter().filter_map(Directory::problem));
        Self {
            origin: Some(snapshot.origin),
            facts: snapshot.facts.iter().filter(|fact| !fact.file.is_ignored()).count(),
            unevaluated: with_fault(FaultKind::Skipped).count(),
            unseen,
            ..Self::default()
        }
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
    /// Worst first.
    pub by_rule: BTreeMap<(Reverse<Severity>, RuleName), Tally>,
    pub ignored: usize,
    pub used_ignores: HashSet<String>,
    pub unknown: Vec<Unknown>,
    pub undated: usize,
    /// The hosts whose data has only the time of its download.
    pub downloaded: usize,
    /// The freezes that were never seen to end, and are out of sight.
    pub unknown_exemptions: usize,
    /// On how many hosts each part of the patch state was read in full.
    pub packages_read: BTreeMap<Part, usize>,
    /// The first host of which only some parts were, with the cause, and the number of such hosts.
    pub packages_unread: Option<(Unknown, usize)>,
    pub untraced: Vec<String>,
    pub origins: BTreeSet<Origin>,
    /// The earliest and the latest time at which a host was looked at.
    pub observed: Option<(Timestamp, Timestamp)>,
    /// None if no export was given.
    pub ticket_details: Option<Vec<Detail>>,
    pub has_repository: bool,
    /// Whether the repository deploys names that cannot be told, so that no file can be called unmanaged.
    pub deploys_any_name: bool,
    /// Whether the one source is a survey of part of its inventory.
    pub is_partial: bool,
    pub judged_by: JudgedBy,
}

impl Summary {
    pub fn new(judged_at: JudgedAt) -> Self {
        Self {
            as_of: judged_at.now,
            ticket_details: judged_at.tickets.map(Tickets::details),
            ..Self::default()
        }
    }

    pub fn add_host(&mut self, name: &str, verdict: Verdict, observed: Option<Timestamp>) {
        log::info!("{name} is {}", verdict.name());
        self.hosts += 1;
        *self.verdicts.entry(verdict).or_default() += 1;
        if let Some(at) = observed {
            let (first, last) = self.observed.unwrap_or((at, at));
            self.observed = Some((first.min(at), last.max(at)));
        }
    }

    pub fn add(&mut self, host: Option<&str>, findings: &Findings, coverage: &Coverage) {
        let mut counted = Vec::new();
        for finding in findings.iter() {
            let key = (Reverse(finding.severity), finding.rule);
            let tally = self.by_rule.entry(key).or_default();
            tally.findings += 1;
            if host.is_some() && !counted.contains(&key) {
                tally.hosts += 1;
                counted.push(key);
            }
        }
        self.ignored += findings.ignored().len();
        self.used_ignores.extend(findings.ignored().iter().cloned());
        self.facts += coverage.facts;
        self.unevaluated += coverage.unevaluated;
        self.untraced.extend_from_slice(&coverage.untraced);
        self.origins.extend(coverage.origin);
        self.undated += coverage.undated;
        self.downloaded += usize::from(coverage.may_be_older);
        coverage.packages_read.iter().for_each(|part| *self.packages_read.entry(*part).or_default() += 1);
        if !coverage.packages_unread.is_empty() {
            let first = || (Unknown::new(host.unwrap_or_default(), coverage.packages_unread.clone()), 0);
            self.packages_unread.get_or_insert_with(first).1 += 1;
        }
        self.unknown.extend(
            coverage.unseen.iter().map(|cause| Unknown::new(host.unwrap_or_default(), cause.clone())),
        );
    }

    pub fn worst(&self) -> Option<Severity> {
        self.by_rule.keys().next().map(|(Reverse(severity), _)| *severity)
    }

    pub fn count(&self, wanted: Severity) -> usize {
        let tallies = self.by_rule.iter().filter(|((Reverse(severity), _), _)| *severity == wanted);
        tallies.map(|(_, tally)| tally.findings).sum()
    }

    pub fn hosts_with(&self, verdict: Verdict) -> usize {
        self.verdicts.get(&verdict).copied().unwrap_or(0)
    }

    /// Whether this part of the patch state was read on every host.
    pub fn has_read(&self, part: Part) -> bool {
        self.packages_read.get(&part) == Some(&self.hosts)
    }

    /// Stored facts hold none.
    pub fn shows_overrides(&self) -> bool {
        !self.origins.is_empty() && !self.origins.contains(&Origin::Store)
    }

    /// The rules that this kind of source, or this command line, gives no way to run.
    pub fn not_checked(&self) -> Vec<&'static str> {
        let is_unmet = |needs: Needs| match needs {
            Needs::Tickets => self.ticket_details.is_none(),
            Needs::TicketsWith(detail) => {
                self.ticket_details.as_ref().is_none_or(|details| !details.contains(&detail))
            }
            Needs::Packages(parts) => !parts.iter().all(|part| self.has_read(*part)),
            Needs::Repository if self.deploys_any_name => true,
            Needs::Repository | Needs::Sources if !self.has_repository => true,
            _ => self.origins.iter().any(|origin| !needs.met_by(*origin)),
        };
        let lacks_ages = |rule: &Rule| {
            matches!(rule.name, RuleName::StaleFreeze | RuleName::ApprovedLate) && self.undated > 0
        };
        registry::all()
            .filter(|rule| is_unmet(rule.needs) || lacks_ages(rule))
            .map(|rule| rule.name.as_str())
            .chain((self.downloaded > 0).then_some(DATA_AGE))
            .collect()
    }
}
