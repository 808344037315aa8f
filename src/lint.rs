//! From a repository to its findings: each fact as it would be deployed, then each play that reads one.

use std::collections::HashSet;

use rayon::prelude::*;

use crate::audit::HostReport;
use crate::collect::{Options, Scripts};
use crate::exemption::{Occasion, misnamed};
use crate::finding::Finding;
use crate::policy::Policy;
use crate::repo::catalog::Catalog;
use crate::repo::source::{Body, Examined, Permissions, Source};
use crate::repo::template::Outline;
use crate::repo::{Repository, uses};
use crate::rules::content::string_boolean;
use crate::rules::{self, Plays, playbooks};
use crate::snapshot::Origin;
use crate::text::Lines;

/// These rules say that something is absent or doubled, which part of a file cannot show.
const OF_THE_WHOLE: [&str; 4] = ["incomplete-freeze", "duplicate-key", "schema-violation", "empty-fact"];

/// `catalog` holds what real hosts have, if any were given.
pub fn lint(
    repository: &Repository,
    mut catalog: Catalog,
    options: &Options,
    policy: &Policy,
    occasion: Occasion,
) -> HostReport {
    let examine = |source| (source, Source::examine(source, options));
    let examined: Vec<(&Source, Examined)> = match options.scripts {
        Scripts::Skip => repository.sources.par_iter().map(examine).collect(),
        // A copy cannot be run while another thread's fork holds it open for writing.
        _ => repository.sources.iter().map(examine).collect(),
    };
    let mut report = HostReport {
        origin: Some(Origin::Repository),
        unseen: repository.tree.unseen.clone(),
        ..HostReport::default()
    };
    for (source, examined) in &examined {
        let Examined { snapshot, outline, .. } = examined;
        let is_a_freeze = |fact| misnamed::holds_a_freeze(fact, policy);
        if matches!(source.body, Body::Stray(_)) && !snapshot.facts.iter().any(is_a_freeze) {
            continue;
        }
        catalog
            .add(snapshot, outline.is_none() && snapshot.facts.iter().all(|fact| fact.file.script.is_none()));
        let own = HostReport::of_snapshot(snapshot, policy, occasion);
        report.facts += own.facts;
        report.unevaluated +=
            own.unevaluated.max(outline.iter().filter(|outline| !outline.uncertain.is_empty()).count());
        report.unseen.extend(own.unseen);
        let syntax = examined.syntax_error.iter().map(playbooks::template_syntax::finding);
        // A template's fault is one that `examine` has found to be certain.
        let in_doubt = outline.as_ref().filter(|_| snapshot.facts.iter().all(|fact| fact.fault.is_none()));
        let certain = own.findings.into_iter().filter_map(|finding| match in_doubt {
            Some(outline) => if_certain(finding, outline),
            None => Some(finding),
        });
        let lines = Lines::new(&examined.text);
        report.findings.extend(certain.chain(syntax).map(|finding| place(finding, source, &lines)));
    }

    let plays = Plays { catalog: &catalog, variables: &repository.variables, policy };
    let in_plays = repository.tree.documents.par_iter().flat_map_iter(|document| {
        let lines = Lines::new(&document.text);
        let found = uses::find(document, &repository.aliases).into_iter().flat_map(|used| {
            rules::check_use(&plays, &used).into_iter().map(move |finding| (finding, used.span))
        });
        found
            .map(|(finding, span)| {
                Finding { path: document.path.display().to_string(), ..finding }.at(&lines, span)
            })
            .collect::<Vec<_>>()
    });
    report.findings.par_extend(in_plays);

    // Several tasks may deploy one file, and a YAML alias repeats what it names.
    let mut seen = HashSet::new();
    report.findings.retain(|finding| {
        seen.insert((finding.rule, finding.path.clone(), finding.span, finding.message.clone()))
    });
    report.findings.sort_by(|one, other| (&one.path, one.position).cmp(&(&other.path, other.position)));
    if report.facts == 0 && !repository.tree.has_tasks && report.findings.is_empty() {
        report.unseen.push("there are no facts, plays or tasks to lint".into());
    }
    report
}

/// None if the finding rests on something that a template's outline only stands in for.
fn if_certain(finding: Finding, outline: &Outline) -> Option<Finding> {
    match finding.span.and_then(|span| outline.boolean_at(span)) {
        Some(tag) if finding.rule == string_boolean::RULE.name => {
            Some(string_boolean::in_template(finding, tag))
        }
        _ if finding.span.is_some_and(|span| outline.touches(span)) => None,
        _ if outline.is_partial && OF_THE_WHOLE.contains(&finding.rule) => None,
        _ => Some(Finding { message: outline.without_stand_ins(&finding.message), ..finding }),
    }
}

/// Moves a finding from the file as deployed to where it is written.
fn place(mut finding: Finding, source: &Source, lines: &Lines) -> Finding {
    if let Some(task) = &source.task {
        let cited = task.document.cite(task.span);
        finding.help = match finding.rule {
            _ if source.permissions == Permissions::OnDisk => finding.help,
            "missing-execute-bit" => format!("set `mode: \"0755\"` in the task at {cited}"),
            "not-runnable" if finding.help.starts_with("chmod") => {
                format!("set `mode: \"0644\"` in the task at {cited}")
            }
            _ => format!("{} (deployed by {cited})", finding.help),
        };
        if source.file().is_none() {
            let span = if let (Body::Inline(content), Some(part)) = (&source.body, finding.span) {
                task.document.locate(content, part)
            } else {
                task.span
            };
            return task.document.place(finding, span);
        }
    }
    finding.path = source.file().map(|path| path.display().to_string()).unwrap_or_default();
    match (&source.body, finding.span) {
        (Body::Template(..), Some(span)) if finding.position.is_some() || finding.excerpt.is_none() => {
            finding.at(lines, span)
        }
        _ => finding,
    }
}
