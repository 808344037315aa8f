//! Checks where plays read facts, and what following their tasks has shown.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::{Review, at_place, check_snapshot, safe_reads};
use crate::audit::summary::Coverage;
use crate::freeze::recognise::flag::{self, Name};
use crate::parse::lines::Lines;
use crate::policy::rule_name::RuleName;
use crate::policy::settings::Enforcement;
use crate::repo::catalog::Catalog;
use crate::repo::document::Document;
use crate::repo::observation::{Observation, Observed};
use crate::repo::reference::Root;
use crate::repo::source::Source;
use crate::repo::uses::{self, Reading};
use crate::repo::{examine, mode};
use crate::rules::check::{check_task, check_use};
use crate::rules::finding::Finding;
use crate::rules::playbooks::template_syntax;
use crate::rules::rule::Plays;

impl Review<'_> {
    pub(super) fn check_plays(
        &self,
        catalog: &Catalog,
        declares_freezes: bool,
        found: &mut Vec<Finding>,
        coverage: &mut Coverage,
    ) {
        let repository = self.repository;
        let read = |document| (document, uses::find(Arc::as_ref(document), &repository.aliases));
        let readings: Vec<(&Arc<Document>, Reading)> =
            repository.tree.documents.par_iter().map(read).collect();
        let all_uses = || readings.iter().flat_map(|(_, reading)| &reading.uses);

        let is_flag = |key: &str| flag::classify(key, self.policy) == Name::Flag;
        let uses_freezes = declares_freezes
            || catalog.has_a_key(&is_flag)
            || all_uses().any(|used| used.keys().last().is_some_and(is_flag))
            || repository.tree.documents.iter().any(|document| uses_the_collection(&document.text));
        let mut policies = self.layers.iter().map(|(_, policy)| policy).chain([self.policy]);
        let only_warns = policies.any(|policy| policy.enforcement == Enforcement::Warn);
        let plays = Plays {
            catalog,
            variables: &repository.variables,
            policy: self.policy,
            uses_freezes,
            only_warns,
        };
        let has_own_delimiters =
            repository.tree.documents.iter().any(|document| document.text.contains("_start_string"));
        let deployed: HashSet<_> = repository.sources.iter().filter_map(Source::file).collect();
        safe_reads::soften(found, all_uses());
        let observed = self.check_observations(&plays, found);
        found.extend(observed);
        found.par_extend(readings.par_iter().flat_map_iter(|(document, reading)| {
            // Which task renders a template is not followed, and a fact's own template is checked as the fact.
            let is_syntax_known =
                document.root.is_some() || !has_own_delimiters && !deployed.contains(document.path.as_path());
            check_document(document, reading, is_syntax_known, &plays)
        }));

        let read_names = all_uses().filter(|used| used.root == Root::Local && used.after_hyphen.is_none());
        let untraced: BTreeSet<&str> = read_names
            .filter_map(|used| used.keys().next())
            .filter(|name| !catalog.keys.contains_key(*name))
            .collect();
        coverage.untraced = untraced.into_iter().map(String::from).collect();
    }

    fn check_observations(&self, plays: &Plays, of_facts: &[Finding]) -> Vec<Finding> {
        let mut found = Vec::new();
        for Observation { place, what } in &self.repository.observations {
            let findings = match what {
                Observed::Directory { path, mode, owner } => {
                    let snapshot =
                        examine::directory(path, mode.unwrap_or(mode::OF_A_DIRECTORY), owner.as_deref());
                    check_snapshot(&snapshot, self.policy, self.judged_at).0
                }
                // A fact that this task is seen to break says it better.
                Observed::ExecutesAll { .. } if breaks_a_fact(&place.cite(), of_facts) => Vec::new(),
                _ => check_task(plays, what),
            };
            found.extend(findings.into_iter().map(|finding| at_place(finding, place)));
        }
        found
    }
}

fn breaks_a_fact(task: &str, findings: &[Finding]) -> bool {
    findings.iter().any(|finding| {
        finding.rule == RuleName::NotRunnable && finding.help.split(' ').any(|word| word == task)
    })
}

fn uses_the_collection(text: &str) -> bool {
    ["freeze_guard", "skip_frozen", "factsd.core.freeze", "factsd.core.patch"]
        .iter()
        .any(|name| text.contains(name))
}

fn check_document(
    document: &Document,
    reading: &Reading,
    is_syntax_known: bool,
    plays: &Plays,
) -> Vec<Finding> {
    let lines = Lines::new(&document.text);
    let place = |finding: Finding, span| {
        Finding { path: document.path.display().to_string(), ..finding }.at(&lines, span)
    };
    let mut found = Vec::new();
    for used in &reading.uses {
        found.extend(check_use(plays, used).into_iter().map(|finding| place(finding, used.span)));
    }
    for mistake in reading.mistakes.iter().filter(|_| is_syntax_known) {
        found.push(place(template_syntax::finding(mistake), mistake.span));
    }
    found
}
