//! `lint --fix`, `--unsafe-fixes` and `--diff`.

use anyhow::Result;
use jiff::Timestamp;

use super::output::{Holds, Output, tell};
use crate::audit::{Exit, HostReport};
use crate::finding::Finding;
use crate::fix::{Fix, Grade};
use crate::parse::diagnose::BOM;
use crate::policy::{Policy, squeeze};
use crate::repo::source::{Manner, Source};
use crate::repo::{Repository, uses};
use crate::rules;
use crate::text::printable;

/// One for each file, and none for a finding that the policy ignores or turns off.
pub fn plan(repository: &Repository, grade: Grade, policy: &Policy, now: Timestamp) -> Vec<Fix> {
    let mut seen = std::collections::HashSet::new();
    let editors: Vec<&Source> = repository
        .sources
        .iter()
        .filter(|source| matches!(source.manner(), Manner::Edits | Manner::EditsIfThere))
        .collect();
    let plan = |source: &Source| {
        let path = source.file()?.display().to_string();
        let wanted = |rule, key: &str| {
            let findings = rules::find(rule)
                .map(|rule| Finding { key: Some(key.into()), ..rule.finding(path.clone(), "", "") });
            let mut report = HostReport { findings: findings.into_iter().collect(), ..HostReport::default() };
            report.settle(policy, now);
            !report.findings.is_empty()
        };
        let is_edited = editors.iter().any(|editor| editor.may_be_named(&source.name));
        Fix::plan(source, grade, is_edited, policy, &wanted)
    };
    repository.sources.iter().filter_map(plan).filter(|fix| seen.insert(fix.path.clone())).collect()
}

pub fn apply(fixes: &[Fix], repository: &Repository) -> Result<()> {
    for fix in fixes {
        fix.apply()?;
        fix.notes.iter().for_each(|note| tell(format!("{}: {note}", fix.path.display())));
    }
    list_affected(fixes, repository);
    Ok(())
}

pub fn preview(fixes: &[Fix], repository: &Repository, output: &Output) -> Result<Exit> {
    output.write(Holds::Values, |out| {
        for fix in fixes.iter().filter(|fix| fix.changes()) {
            let (old, new) = (fix.path.display(), fix.final_path().display());
            let mut lines = vec![format!("diff --git a/{old} b/{new}")];
            if fix.modes[0] != fix.modes[1] {
                lines.extend([
                    format!("old mode 100{:o}", fix.modes[0]),
                    format!("new mode 100{:o}", fix.modes[1]),
                ]);
            }
            if fix.renamed.is_some() {
                lines.extend([format!("rename from {old}"), format!("rename to {new}")]);
            }
            let diff = similar::TextDiff::from_lines(&fix.before, &fix.after)
                .unified_diff()
                .header(&format!("a/{old}"), &format!("b/{new}"))
                .to_string();
            lines
                .iter()
                .map(String::as_str)
                .chain(diff.split_terminator('\n'))
                .try_for_each(|line| writeln!(out, "{}", patch_line(line)))?;
        }
        Ok(())
    })?;
    fixes.iter().for_each(|fix| {
        fix.notes.iter().for_each(|note| tell(format!("{} (preview): {note}", fix.path.display())))
    });
    list_affected(fixes, repository);
    Ok(if fixes.iter().any(Fix::changes) { Exit::Findings } else { Exit::Clean })
}

/// Safe to show, and still a patch: tabs, byte order marks and a closing CR are left as they are.
fn patch_line(line: &str) -> String {
    let body = line.strip_suffix('\r').unwrap_or(line);
    let shown = |part: &str| {
        let text = part.trim_end_matches(['\t', BOM]);
        printable(text).into_owned() + &part[text.len()..]
    };
    body.split_inclusive(['\t', BOM]).map(shown).collect::<String>() + &line[body.len()..]
}

/// The lines that read a changed key, something in it, or something that holds it.
fn list_affected(fixes: &[Fix], repository: &Repository) {
    let steps = |path: &str| path.split('.').map(squeeze).collect::<Vec<_>>();
    let changed: Vec<_> = fixes.iter().flat_map(|fix| &fix.changed_keys).map(|key| steps(key)).collect();
    for document in repository.tree.documents.iter().filter(|_| !changed.is_empty()) {
        for used in uses::find(document, &repository.aliases).iter().filter(|used| !used.steps.is_empty()) {
            let read = steps(&used.path());
            if changed.iter().any(|key| key.starts_with(&read) || read.starts_with(key)) {
                tell(format!("affected: {} reads `{}`", document.cite(used.span), used.path()));
            }
        }
    }
}
