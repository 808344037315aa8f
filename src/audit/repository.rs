//! From a repository to its findings: each fact as it would be deployed, then each play that reads one.

use std::collections::HashSet;

use rayon::prelude::*;

use super::summary::Coverage;
use crate::facts::cause::{Cause, Unrunnable};
use crate::facts::options::{Options, Scripts};
use crate::facts::snapshot::{Origin, Snapshot};
use crate::freeze::exemption::Occasion;
use crate::freeze::inventory::Inventory;
use crate::freeze::judgement::judge;
use crate::freeze::misnamed;
use crate::parse::text::Lines;
use crate::policy::rule_name::RuleName;
use crate::policy::settings::Policy;
use crate::repo::catalog::Catalog;
use crate::repo::examine::Examined;
use crate::repo::source::{Body, Deployment, Permissions, Source};
use crate::repo::template::Outline;
use crate::repo::tree::Document;
use crate::repo::{Repository, uses};
use crate::rules::check::{check, check_use};
use crate::rules::content::string_boolean;
use crate::rules::finding::Finding;
use crate::rules::playbooks::template_syntax;
use crate::rules::rule::Context;
use crate::rules::rule::Plays;
use crate::rules::settled::Findings;

/// These rules say that something is absent or doubled, which part of a file cannot show.
const OF_THE_WHOLE: [RuleName; 4] =
    [RuleName::IncompleteFreeze, RuleName::DuplicateKey, RuleName::SchemaViolation, RuleName::EmptyFact];

pub struct RepositoryReport {
    pub findings: Findings,
    pub coverage: Coverage,
}

impl RepositoryReport {
    /// `catalog` holds what real hosts have, if any were given.
    pub fn new(
        repository: &Repository,
        mut catalog: Catalog,
        options: &Options,
        policy: &Policy,
        occasion: Occasion,
    ) -> Self {
        let mut coverage = Coverage {
            origin: Some(Origin::Repository),
            unseen: repository.tree.unseen.clone(),
            ..Coverage::default()
        };
        let mut found = Vec::new();
        for (source, examined) in examine_all(repository, options) {
            let Examined { snapshot, outline, .. } = &examined;
            let holds_a_freeze = || snapshot.facts.iter().any(|fact| misnamed::holds_a_freeze(fact, policy));
            if matches!(source.body, Body::Stray(_)) && !holds_a_freeze() {
                continue;
            }
            catalog.add(
                snapshot,
                outline.is_none() && snapshot.facts.iter().all(|fact| fact.file.script.is_none()),
            );

            let (own_findings, own) = check_snapshot(snapshot, policy, occasion);
            let has_unknown_parts = outline.as_ref().is_some_and(|outline| !outline.uncertain.is_empty());
            coverage.facts += own.facts;
            coverage.unevaluated += own.unevaluated.max(has_unknown_parts.into());
            coverage.unseen.extend(own.unseen);
            found.extend(as_written(own_findings, source, &examined));
        }

        let plays = Plays { catalog: &catalog, variables: &repository.variables, policy };
        let documents = repository.tree.documents.par_iter();
        found.par_extend(documents.flat_map_iter(|document| check_document(document, repository, &plays)));

        // Several tasks may deploy one file, and a YAML alias repeats what it names.
        let mut seen = HashSet::new();
        found.retain(|finding| {
            seen.insert((finding.rule, finding.path.clone(), finding.span, finding.message.clone()))
        });
        found.sort_by(|one, other| (&one.path, one.position).cmp(&(&other.path, other.position)));
        if coverage.facts == 0 && !repository.tree.has_tasks && found.is_empty() {
            coverage.unseen.push("there are no facts, plays or tasks to lint".into());
        }
        Self { findings: Findings::settle(found, None, policy, occasion.now), coverage }
    }

    /// For directories of facts that are deployed as they are.
    pub fn of_snapshot(snapshot: &Snapshot, policy: &Policy, occasion: Occasion) -> Self {
        let (found, mut coverage) = check_snapshot(snapshot, policy, occasion);
        if coverage.facts == 0 {
            coverage.unseen.push("there are no facts to lint".into());
        }
        Self { findings: Findings::settle(found, None, policy, occasion.now), coverage }
    }
}

fn examine_all<'a>(repository: &'a Repository, options: &Options) -> Vec<(&'a Source, Examined)> {
    let examine = |source: &'a Source| (source, source.examine(options));
    if options.scripts == Scripts::Skip {
        return repository.sources.par_iter().map(examine).collect();
    }
    // A script's copy cannot be run while another thread's fork holds it open for writing.
    repository.sources.iter().map(examine).collect()
}

fn check_snapshot(snapshot: &Snapshot, policy: &Policy, occasion: Occasion) -> (Vec<Finding>, Coverage) {
    let judgement = judge(snapshot, Inventory::default(), policy, occasion);
    (check(snapshot, policy, occasion, &judgement, Context::default()), Coverage::of(snapshot, &judgement))
}

fn check_document(document: &Document, repository: &Repository, plays: &Plays) -> Vec<Finding> {
    let lines = Lines::new(&document.text);
    let mut found = Vec::new();
    for used in uses::find(document, &repository.aliases) {
        for finding in check_use(plays, &used) {
            found
                .push(Finding { path: document.path.display().to_string(), ..finding }.at(&lines, used.span));
        }
    }
    found
}

/// Keeps the findings that are certain, and moves each from the file as deployed to where it is written.
fn as_written(mut found: Vec<Finding>, source: &Source, examined: &Examined) -> Vec<Finding> {
    let fault = examined.snapshot.facts.iter().find_map(|fact| fact.fault.as_ref());
    match (&examined.outline, fault) {
        (Some(outline), None) => {
            found = found.into_iter().filter_map(|finding| if_certain(finding, outline)).collect()
        }
        // A template's fault is one that `examine` has found to be certain.
        (Some(outline), Some(fault)) if outline.is_after_last_item(fault.span) => {
            for finding in found.iter_mut().filter(|finding| finding.span == Some(fault.span)) {
                finding.help =
                    "write it only `if not loop.last`, or write the whole value `| to_json`".into();
            }
        }
        _ => {}
    }
    found.extend(examined.syntax_error.iter().map(template_syntax::finding));

    if let Some(task) = source.task.as_ref().filter(|_| source.permissions != Permissions::OnDisk) {
        for finding in &mut found {
            finding.help = help_in_task(finding, fault.map(|fault| &fault.cause), task);
        }
    }
    let lines = Lines::new(&examined.text);
    found.into_iter().map(|finding| place(finding, source, &lines)).collect()
}

/// None if the finding rests on something that a template's outline only stands in for.
fn if_certain(finding: Finding, outline: &Outline) -> Option<Finding> {
    match finding.span.and_then(|span| outline.boolean_at(span)) {
        Some(tag) if finding.rule == RuleName::StringBoolean => {
            Some(string_boolean::in_template(finding, tag))
        }
        _ if finding.span.is_some_and(|span| outline.touches(span)) => None,
        _ if outline.is_partial && OF_THE_WHOLE.contains(&finding.rule) => None,
        _ => Some(Finding { message: outline.without_stand_ins(&finding.message), ..finding }),
    }
}

/// Where a task sets the mode, a `chmod` would change nothing.
fn help_in_task(finding: &Finding, cause: Option<&Cause>, task: &Deployment) -> String {
    let cited = task.document.cite(task.span);
    match (finding.rule, cause) {
        (RuleName::MissingExecuteBit, _) => format!("set `mode: \"0755\"` in the task at {cited}"),
        (RuleName::NotRunnable, Some(Cause::Unrunnable(Unrunnable::Data))) => {
            format!("set `mode: \"0644\"` in the task at {cited}")
        }
        _ => format!("{} (deployed by {cited})", finding.help),
    }
}

fn place(mut finding: Finding, source: &Source, lines: &Lines) -> Finding {
    if let Some(file) = source.file() {
        finding.path = file.display().to_string();
        let is_in_output = finding.position.is_none() && finding.excerpt.is_some();
        return match (&source.body, finding.span) {
            (Body::Template(..), Some(span)) if !is_in_output => finding.at(lines, span),
            _ => finding,
        };
    }
    let Some(Deployment { document, span: task_span, .. }) = &source.task else { return finding };
    let span = match (&source.body, finding.span) {
        (Body::Inline(content), Some(part)) => document.locate(content, part),
        _ => *task_span,
    };
    finding.path = document.path.display().to_string();
    finding.at(&Lines::new(&document.text), span)
}
