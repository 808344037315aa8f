//! Judges each fact as it would be deployed, and moves each finding to where its cause is written.

use std::collections::HashSet;

use rayon::prelude::*;

use super::{Review, at_place, check_snapshot};
use crate::audit::summary::Coverage;
use crate::facts::cause::{Cause, Unrunnable};
use crate::facts::file_name;
use crate::facts::options::Scripts;
use crate::facts::stat::Mode;
use crate::freeze::judge::misnamed;
use crate::parse::lines::Lines;
use crate::parse::secret::{self, Secrets};
use crate::parse::value::Span;
use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::catalog::Catalog;
use crate::repo::document::Place;
use crate::repo::examine::{Examined, NAME_STAND_IN};
use crate::repo::play::UNKNOWN;
use crate::repo::source::{Body, Deployment, Origin, Part, Permissions, Source, Writes};
use crate::repo::template::Outline;
use crate::rules::content::string_boolean;
use crate::rules::finding::Finding;
use crate::rules::ownership::not_world_readable;
use crate::rules::playbooks::template_syntax;

/// These rules say that something is absent or doubled, which part of a file cannot show.
const OF_THE_WHOLE: [RuleName; 4] =
    [RuleName::IncompleteFreeze, RuleName::DuplicateKey, RuleName::SchemaViolation, RuleName::EmptyFact];

impl Review<'_> {
    /// Adds each fact to the catalog.
    pub(super) fn check_facts(&self, catalog: &mut Catalog, coverage: &mut Coverage) -> Vec<Finding> {
        let all = self.examine_all();
        let mut helpers = named_in_scripts(&all);
        helpers.extend(self.repository.read_by_tasks.iter().map(String::as_str));
        let mut found = Vec::new();
        for (source, examined) in &all {
            let Examined { snapshot, outline, .. } = examined;
            let holds_a_freeze = || {
                snapshot
                    .facts
                    .iter()
                    .any(|fact| misnamed::holds_a_freeze(&fact.file, self.policy, self.judged_at.now))
            };
            if matches!(source.body, Body::Stray(_)) && !holds_a_freeze() {
                continue;
            }
            let may_have_more = source.task.as_ref().is_some_and(|task| task.may_have_more);
            if !source.name.contains(UNKNOWN) {
                catalog.add_source(snapshot, outline.as_ref(), may_have_more || source.is_a_fixture());
            }

            let (mut findings, own) = check_snapshot(snapshot, self.policy, self.judged_at);
            let has_unknown_parts = outline.as_ref().is_some_and(|outline| !outline.uncertain.is_empty());
            coverage.facts += own.facts;
            coverage.unevaluated += own.unevaluated.max(has_unknown_parts.into());
            coverage.unseen.extend(own.unseen);

            let is_wholly_unknown = matches!(source.body, Body::Unknown) && source.name.contains(UNKNOWN);
            findings.retain(|finding| match finding.rule {
                _ if is_wholly_unknown => false,
                RuleName::IgnoredFile => {
                    !helpers.contains(source.name.as_str()) && !source.name.ends_with(".log")
                }
                rule => !may_have_more || !OF_THE_WHOLE.contains(&rule),
            });
            found.extend(as_written(findings, source, examined));
        }
        catalog.allow_for_freezes();
        found
    }

    fn examine_all(&self) -> Vec<(&Source, Examined)> {
        let sources: Vec<&Source> =
            self.repository.sources.iter().filter(|source| source.writes() != Writes::Seed).collect();
        let examine = |source| (source, Source::examine(source, self.options));
        if self.options.scripts == Scripts::Skip {
            return sources.into_par_iter().map(examine).collect();
        }
        // A script's copy cannot be run while another thread's fork holds it open for writing.
        sources.into_iter().map(examine).collect()
    }
}

/// A file that a fact's script names is there to be used by it, and is no misnamed fact.
fn named_in_scripts<'a>(all: &'a [(&Source, Examined)]) -> HashSet<&'a str> {
    let is_a_script =
        |examined: &&Examined| examined.snapshot.facts.iter().any(|fact| fact.file.script.is_some());
    let texts = all.iter().map(|(_, examined)| examined).filter(is_a_script).map(|examined| &examined.text);
    texts
        .flat_map(|text| {
            text.split(|character: char| !character.is_alphanumeric() && !"._-".contains(character))
        })
        .collect()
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

    for finding in &mut found {
        for text in [&mut finding.message, &mut finding.help]
            .into_iter()
            .chain(&mut finding.key)
            .chain(&mut finding.ticket)
        {
            *text = text.replace(NAME_STAND_IN, "{{ ... }}");
            if let Some(outline) = &examined.outline {
                *text = outline.without_stand_ins(text);
            }
        }
        if let (Some(task), Permissions::Set(mode)) = (&source.task, source.permissions) {
            let may_be_secret = task.hides_its_log || secret::is_mentioned_in(&examined.text);
            if finding.rule == RuleName::NotWorldReadable && may_be_secret {
                finding.severity = Severity::Note;
            }
            finding.help = help_in_task(finding, fault.map(|fault| &fault.cause), task, mode, may_be_secret);
        } else if let Some(task) = &source.task {
            finding.help = format!("{} (deployed by {})", finding.help, task.place.cite());
        }
    }
    let mut placed = place_all(found, source, examined);
    // In a task, a secret may stand apart from the name that shows it to be one.
    if source.file().is_none()
        && !Secrets::in_data(&examined.text, file_name::stem_of(&source.name)).is_empty()
    {
        placed.iter_mut().for_each(|finding| finding.excerpt = None);
    }
    placed
}

/// None if the finding rests on something that a template's outline only stands in for.
fn if_certain(finding: Finding, outline: &Outline) -> Option<Finding> {
    match finding.span.and_then(|span| outline.boolean_at(span)) {
        Some(tag) if finding.rule == RuleName::StringBoolean => {
            Some(string_boolean::in_template(finding, tag))
        }
        _ if finding.span.is_some_and(|span| outline.touches(span)) => None,
        _ if outline.is_partial && OF_THE_WHOLE.contains(&finding.rule) => None,
        _ => Some(finding),
    }
}

/// Where a task sets the mode, a `chmod` would change nothing.
fn help_in_task(
    finding: &Finding,
    cause: Option<&Cause>,
    task: &Deployment,
    mode: Mode,
    may_be_secret: bool,
) -> String {
    let (cited, is_own) = (task.mode_set_at.cite(), task.mode_set_at.identity() == task.place.identity());
    match (finding.rule, cause) {
        (RuleName::MissingExecuteBit, _) => {
            format!("set `mode: \"{}\"` in the task at {cited}", Mode(mode.0 | (mode.0 & 0o444) >> 2))
        }
        (RuleName::NotRunnable, Some(Cause::Unrunnable(Unrunnable::Data))) if is_own => {
            format!("set `mode: \"{}\"` in the task at {cited}", Mode(mode.0 & !0o111))
        }
        (RuleName::NotRunnable, Some(Cause::Unrunnable(Unrunnable::Data))) => {
            format!(
                "the task at {cited} gives it the execute bit; keep that task to the directory and the scripts"
            )
        }
        (RuleName::NotWorldReadable, _) if may_be_secret => {
            format!("{} (deployed by {cited})", not_world_readable::IF_SECRET)
        }
        (RuleName::NotWorldReadable | RuleName::WritableByOthers, _) => {
            format!("{} (at {cited})", finding.help)
        }
        _ => format!("{} (deployed by {})", finding.help, task.place.cite()),
    }
}

fn place_all(found: Vec<Finding>, source: &Source, examined: &Examined) -> Vec<Finding> {
    match (&source.body, source.file(), &source.task) {
        _ if found.is_empty() => found,
        (body, Some(file), _) => {
            let lines = Lines::of_fact(&examined.text, file_name::stem_of(&source.name));
            let place = |finding: Finding| {
                let is_in_output = finding.position.is_none() && finding.excerpt.is_some();
                let finding = Finding { path: file.display().to_string(), ..finding };
                match (body, finding.span) {
                    (Body::Template(..), Some(span)) if !is_in_output => finding.at(&lines, span),
                    _ => finding,
                }
            };
            found.into_iter().map(place).collect()
        }
        (Body::Inline(content), _, Some(Deployment { place, .. })) => {
            let locator = place.document.locator(content);
            let span_of = |finding: &Finding| finding.span.map_or(place.span, |part| locator.locate(part));
            let place_of = |finding: &Finding| Place { span: span_of(finding), ..place.clone() };
            found.into_iter().map(|finding| at_place(finding.clone(), &place_of(&finding))).collect()
        }
        (Body::Built(parts), _, Some(task)) => {
            in_parts(found, parts, source.text_before().len(), &task.place)
        }
        (_, _, Some(task)) => found.into_iter().map(|finding| at_place(finding, &task.place)).collect(),
        (_, _, None) => found,
    }
}

/// A finding goes to the task that writes its line, or to that line of the file that the tasks start from.
fn in_parts(found: Vec<Finding>, parts: &[Part], before: usize, first_task: &Place) -> Vec<Finding> {
    let mut starts = vec![before];
    for part in parts {
        starts.push(starts[starts.len() - 1] + part.text.len());
    }
    let seed_path = parts
        .iter()
        .find_map(|part| if let Origin::File(path, _) = &part.origin { Some(path) } else { None });
    let seed = seed_path.and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
    let lines = Lines::new(&seed);
    let place = |finding: Finding| {
        let range = finding.span.map(Span::range).filter(|range| range.start >= before);
        let index = range.as_ref().map(|range| starts.partition_point(|start| *start <= range.start) - 1);
        match (index.and_then(|index| Some((&parts.get(index)?.origin, starts[index]))), range) {
            (Some((Origin::File(path, offset), start)), Some(range)) => {
                let span = Span::new(range.start - start + offset, range.end - start + offset);
                Finding { path: path.display().to_string(), ..finding }.at(&lines, span)
            }
            (Some((Origin::Task(place), _)), _) => at_place(finding, place),
            _ => at_place(finding, first_task),
        }
    };
    found.into_iter().map(place).collect()
}
