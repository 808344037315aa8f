//! From a repository to its findings: each fact as it would be deployed, each freeze, and each play.

mod facts;
mod freezes;
mod plays;
mod safe_reads;

use std::collections::HashSet;

use super::summary::Coverage;
use crate::facts::options::Options;
use crate::facts::snapshot::{Origin, Snapshot};
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::judge;
use crate::freeze::recognise::inventory::Inventory;
use crate::freeze::recognise::record::Source;
use crate::policy::layer::Layer;
use crate::policy::rule_name::{RuleName, Severity};
use crate::policy::settings::Policy;
use crate::repo::Repository;
use crate::repo::catalog::Catalog;
use crate::repo::document::Place;
use crate::rules::check::check;
use crate::rules::finding::Finding;
use crate::rules::rule::Context;
use crate::rules::settled::Findings;

pub struct RepositoryReport {
    pub findings: Findings,
    pub coverage: Coverage,
}

/// One run over a repository.
pub struct Review<'a> {
    pub repository: &'a Repository,
    pub options: &'a Options,
    pub policy: &'a Policy,
    /// Each file of the policy, with what it alone sets.
    pub layers: &'a [(std::sync::Arc<Layer>, Policy)],
    pub judged_at: JudgedAt<'a>,
}

impl Review<'_> {
    /// `catalog` holds what real hosts have, if any were given.
    pub fn report(&self, mut catalog: Catalog) -> RepositoryReport {
        let tree = &self.repository.tree;
        let mut coverage =
            Coverage { origin: Some(Origin::Repository), unseen: tree.unseen.clone(), ..Coverage::default() };
        let mut found = self.check_facts(&mut catalog, &mut coverage);
        let declares_freezes = self.check_declared_freezes(&mut found);
        self.check_plays(&catalog, declares_freezes, &mut found, &mut coverage);

        if self.repository.always_gathers_as_root() {
            let private = found.iter_mut().filter(|finding| finding.rule == RuleName::NotWorldReadable);
            private.for_each(|finding| finding.severity = Severity::Note);
        }

        // Several tasks may deploy one file, and a YAML alias repeats what it names.
        let mut seen = HashSet::new();
        found.retain(|finding| {
            seen.insert((finding.rule, finding.path.clone(), finding.position, finding.message.clone()))
        });
        found.sort_by(|one, other| (&one.path, one.position).cmp(&(&other.path, other.position)));
        if coverage.facts == 0 && !tree.has_tasks && found.is_empty() && !declares_freezes {
            coverage.unseen.push("there are no facts, plays or tasks to lint".into());
        }
        RepositoryReport {
            findings: Findings::settle(found, None, self.policy, self.judged_at.now),
            coverage,
        }
    }
}

impl RepositoryReport {
    /// For directories of facts that are deployed as they are.
    pub fn of_snapshot(snapshot: &Snapshot, policy: &Policy, judged_at: JudgedAt) -> Self {
        let (found, mut coverage) = check_snapshot(snapshot, policy, judged_at);
        if coverage.facts == 0 {
            coverage.unseen.push("there are no facts to lint".into());
        }
        Self { findings: Findings::settle(found, None, policy, judged_at.now), coverage }
    }
}

/// The calendar is checked once, where it is written.
fn check_snapshot(snapshot: &Snapshot, policy: &Policy, judged_at: JudgedAt) -> (Vec<Finding>, Coverage) {
    let mut judgement = judge(snapshot, Inventory::default(), policy, judged_at);
    judgement.doubts.retain(|doubt| doubt.source != Source::Calendar);
    (check(snapshot, policy, judged_at, &judgement, Context::default()), Coverage::of(snapshot, &judgement))
}

fn at_place(finding: Finding, Place { document, span }: &Place) -> Finding {
    Finding { path: document.path.display().to_string(), ..finding }.at(&document.lines_near(*span), *span)
}
