//! Applies a file's fixes in memory. One fix can uncover the next, so the rules run again after each.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use super::file::Repair;
use super::ini_to_json;
use crate::audit::unwritten::{Checked, Unwritten};
use crate::facts::dialect::ansible;
use crate::facts::script;
use crate::facts::snapshot::Fact;
use crate::facts::stat::Mode;
use crate::parse::fact::Syntax;
use crate::parse::ini;
use crate::parse::text::{BOM, squeeze};
use crate::parse::value::{Node, is_within};
use crate::policy::settings::Policy;
use crate::repo::catalog::Kind;
use crate::repo::source::{Body, Permissions, Source};
use crate::repo::{Repository, uses};
use crate::rules::fix::{Change, Edit, Fix};

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Grade {
    Safe,
    /// Also those that make code run, or change what plays see.
    Unsafe,
}

/// One for each file. A finding that the policy ignores or turns off is not fixed.
pub fn repairs(repository: &Repository, grade: Grade, policy: &Policy, now: Timestamp) -> Vec<Repair> {
    let is_an_edit = |source: &&Source| source.writes().is_an_edit();
    let edits: Vec<&Source> = repository.sources.iter().filter(is_an_edit).collect();
    let compared = compared_with_text(repository);
    let mut planned = HashSet::new();
    let mut repairs = Vec::new();
    for source in &repository.sources {
        let Some(repair) = open(source) else { continue };
        let checked = check(&repair, source, policy, now);
        let mut plan = Plan { source, compared: &compared, grade, policy, now, repair, checked };
        plan.fix_script();
        plan.fix_data(edits.iter().any(|edit| edit.may_be_named(&source.name)));
        plan.rename_file();
        if !plan.repair.notes.is_empty() && planned.insert(plan.repair.before.path.clone()) {
            repairs.push(plan.repair);
        }
    }
    repairs
}

/// The keys that some play compares with text, which a boolean or a number would never equal.
fn compared_with_text(repository: &Repository) -> BTreeSet<String> {
    let all =
        repository.tree.documents.iter().flat_map(|document| uses::find(document, &repository.aliases).uses);
    all.filter(|used| used.context.compared_with == Some(Kind::Text)).map(|used| used.path()).collect()
}

/// Cites each line that reads a changed key, something in it, or something that holds it.
pub fn affected_lines(repairs: &[Repair], repository: &Repository) -> Vec<String> {
    let steps = |path: &str| path.split('.').map(squeeze).collect::<Vec<_>>();
    let changed: Vec<_> =
        repairs.iter().flat_map(|repair| &repair.changed_keys).map(|key| steps(key)).collect();
    let mut lines = Vec::new();
    for document in &repository.tree.documents {
        for used in
            uses::find(document, &repository.aliases).uses.iter().filter(|used| !used.steps.is_empty())
        {
            let read = steps(&used.path());
            if changed.iter().any(|key| key.starts_with(&read) || read.starts_with(key)) {
                lines.push(format!("{} reads `{}`", document.cite(used.span), used.path()));
            }
        }
    }
    lines
}

/// Only a file that a host gets as it is, and reads as a fact, can be fixed.
fn open(source: &Source) -> Option<Repair> {
    let Body::File(path) = &source.body else { return None };
    let is_a_fact = source.name.ends_with(ansible::SUFFIX) && !source.name.starts_with('.');
    if is_a_fact && !path.is_symlink() { Repair::open(path) } else { None }
}

fn check(repair: &Repair, source: &Source, policy: &Policy, now: Timestamp) -> Checked {
    let text = &repair.after.text;
    // Where a task sets the mode, the one on disk is nothing to go by, and no fix can change it.
    let mode = match source.permissions {
        Permissions::OnDisk => repair.after.mode,
        _ if script::is_program(text) => Mode(0o755),
        _ => Mode(0o644),
    };
    Unwritten { path: &repair.before.path, name: &source.name, text, mode }.check(policy, now)
}

struct Plan<'a> {
    source: &'a Source,
    compared: &'a BTreeSet<String>,
    grade: Grade,
    policy: &'a Policy,
    now: Timestamp,
    repair: Repair,
    /// The file as the fixes so far leave it.
    checked: Checked,
}

impl Plan<'_> {
    fn fixes(&self) -> impl Iterator<Item = &Fix> {
        let offered = self.checked.findings.iter().filter_map(|finding| finding.fix.as_ref());
        offered.filter(|fix| self.grade == Grade::Unsafe || fix.is_safe())
    }

    fn wants(&self, wanted: &Fix) -> bool {
        self.fixes().any(|fix| fix == wanted)
    }

    fn note(&mut self, note: impl Into<String>) {
        self.repair.notes.push(note.into());
    }

    fn check_again(&mut self) {
        self.checked = check(&self.repair, self.source, self.policy, self.now);
    }

    fn changes_whole_fact(&mut self) {
        self.repair.changed_keys.push(ansible::fact_name(&self.source.name).into());
    }

    /// The fact, if it is data that reads without fault, and rewriting it would lose no repeated key.
    fn sound_fact(&self) -> Option<&Fact> {
        self.checked.snapshot.facts.first().filter(|fact| fact.known().is_some() && fact.repeats.is_empty())
    }

    fn fix_script(&mut self) {
        if self.wants(&Fix::AddExecuteBit) {
            let readers = self.repair.after.mode.0 & 0o444;
            self.repair.after.mode.0 |= readers >> 2;
            self.note("added the execute bit");
            self.check_again();
        }
        if self.wants(&Fix::SaveScriptPlainly) {
            self.repair.after.text = self.repair.after.text.trim_start_matches(BOM).replace("\r\n", "\n");
            self.note("saved the script with LF line ends and no byte order mark");
        }
        if self.repair.changes() {
            self.changes_whole_fact();
        }
    }

    /// `is_edited` says that a task changes the deployed file in place, and so relies on its format.
    fn fix_data(&mut self, is_edited: bool) {
        let untouched = self.repair.clone();
        if self.wants(&Fix::RemoveExecuteBit) {
            self.repair.after.mode.0 &= !0o111;
            self.note("removed the execute bit");
            self.check_again();
        }
        if self.wants(&Fix::RemoveByteOrderMark) {
            self.repair.after.text = self.repair.after.text.trim_start_matches(BOM).into();
            self.note("removed the byte order mark");
            self.check_again();
        }
        if self.sound_fact().is_none() {
            self.repair = untouched;
        } else if !is_edited {
            self.rewrite_as_json();
            self.edit_keys();
        } else if self.fixes().any(|fix| matches!(fix, Fix::RewriteAsJson | Fix::Edit(_))) {
            self.note("its keys and format are kept, since a task edits it on the host");
        }
    }

    fn rewrite_as_json(&mut self) {
        let Some(value) = self.sound_fact().and_then(Fact::known).filter(|_| self.wants(&Fix::RewriteAsJson))
        else {
            return;
        };
        let name = ansible::fact_name(&self.source.name);
        if let Some(key) = self.compared.iter().find(|key| is_within(key, &name)) {
            return self.note(format!("not rewritten as JSON: a play compares `{key}` with text"));
        }
        let text = &self.repair.after.text;
        let Some(json) = ini_to_json::convert(value, text, self.policy) else {
            return self.note("not rewritten as JSON: INI readers disagree on its sections or keys");
        };
        let mut recased = Vec::new();
        for option in value.entries().iter().flat_map(|section| section.node.entries()) {
            let written = option.key_span.slice(text);
            if option.key != written {
                recased
                    .push(format!("plays must now read `{}` as `{written}`, as it is written", option.key));
            }
        }
        self.repair.notes.extend(recased);
        let comments =
            if json.get(ini::COMMENTS).is_some() { ", with its comments under `_comments`" } else { "" };
        self.note(format!("rewrote the INI as typed JSON{comments}"));
        self.repair.after.text = json.to_pretty_json() + "\n";
        self.changes_whole_fact();
        self.check_again();
    }

    fn edit_keys(&mut self) {
        let Some(syntax) = self.sound_fact().map(|fact| fact.syntax) else { return };
        let mut edits: Vec<Edit> = Vec::new();
        for fix in self.fixes() {
            if let Fix::Edit(more) = fix {
                edits.extend_from_slice(more);
            }
        }
        edits.sort_by_key(|edit| edit.span.start);

        let old = std::mem::take(&mut self.repair.after.text);
        let mut copied = 0;
        for Edit { key, span, change } in edits {
            let (replacement, note) = match change {
                Change::ToBoolean(_) if self.compared.contains(&key) => {
                    self.note(format!("`{key}` stays a string, since a play compares it with text"));
                    continue;
                }
                Change::ToBoolean(truth) => (truth.to_string(), format!("made `{key}` a boolean")),
                Change::Rename(name) => {
                    let note = format!("renamed `{key}` to `{name}`");
                    (if syntax == Syntax::Json { Node::text(name).to_json() } else { name }, note)
                }
                Change::NameIsTaken(name) => {
                    self.note(format!("`{key}` is not renamed: `{name}` exists"));
                    continue;
                }
            };
            self.repair.after.text.extend([&old[copied..span.range().start], &replacement]);
            copied = span.range().end;
            self.note(note);
            self.repair.changed_keys.push(key);
        }
        self.repair.after.text.push_str(&old[copied..]);

        self.check_again();
        if self.sound_fact().is_none() {
            self.repair.after.text = old;
            self.note("but kept its keys as they were, since the result would not parse");
        }
    }

    fn rename_file(&mut self) {
        if !self.wants(&Fix::RenameFile) {
            return;
        }
        let new_name = self.source.name.replace('-', "_");
        let target = self.repair.before.path.with_file_name(&new_name);
        if self.source.task.is_some() || self.source.permissions != Permissions::OnDisk {
            self.note("not renamed: a task decides its name on the host");
        } else if target.symlink_metadata().is_ok() {
            self.note(format!("not renamed: {new_name} exists"));
        } else {
            self.repair.after.path = target;
            self.changes_whole_fact();
            self.note(format!("renamed it to {new_name}"));
        }
    }
}
