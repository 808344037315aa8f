//! The ways in which sites already say "do not touch".

use super::doubt::DoubtKind;
use super::flag::{self, Name, leading_boolean};
use super::found::Found;
use super::mark::{self, BuiltIn};
use super::place::Place;
use super::policy_marks::{self, is_marked_by_policy, marks_of};
use super::record::Written;
use super::words;
use crate::parse::date;
use crate::parse::text::squeeze;
use crate::parse::value::{Entry, KeyPath, Value};
use crate::policy::field::Field;

const LOCKS: [&str; 10] = [
    "maintenance",
    "maintenancemode",
    "inmaintenance",
    "undermaintenance",
    "locked",
    "islocked",
    "hold",
    "onhold",
    "blocked",
    "isblocked",
];

pub fn built_in<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    let Some(mark) = BuiltIn::of(&entry.key, place.name()) else { return };
    let is_data = !entry.node.is_scalar() && mark != BuiltIn::NeverPatched;
    if is_data || matches_policy(place, entry) || flag::is_added_by_policy(&entry.key, found.policy) {
        return;
    }
    let path = place.path_of(entry);
    match mark.freezes(&entry.node) {
        Some(false) => {}
        None => found.doubt(path, entry.node.span, DoubtKind::Unclear(entry.node.to_json())),
        Some(true) => {
            let mut fields = Vec::from_iter(Written::only(mark.only()));
            fields.extend(place.fields().of(&entry.key));
            if entry.key == "blocked" {
                let reasons = place.entries.iter().find(|entry| entry.key == "blocked_reasons");
                fields.extend(reasons.and_then(|reasons| Written::new(Field::Reason, &reasons.node)));
            }
            found.record(path, entry.key_span, fields);
        }
    }
}

pub fn misspelt<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    if flag::truth(&entry.node) == Some(true)
        && let Some(mark) = BuiltIn::misspelt_as(words::last_segment(&entry.key))
    {
        found.doubt(place.path_of(entry), entry.key_span, DoubtKind::Misspelt(mark.into()));
    }
}

pub fn of_policy<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    let path = place.path_of(entry);
    let mut is_unclear = false;
    for mark in marks_of(&path, place.file.policy) {
        match policy_marks::matches(mark, &entry.node) {
            Some(true) => {
                let implied = mark.fields.iter().filter_map(|(field, value)| Written::implied(*field, value));
                found.record(path, entry.key_span, implied.chain(place.fields().of(&entry.key)).collect());
            }
            Some(false) => {}
            None => is_unclear = true,
        }
    }
    if is_unclear && !matches_policy(place, entry) {
        found.doubt(path, entry.node.span, DoubtKind::Unclear(entry.node.to_json()));
    }
}

/// A true `maintenance` or `locked` means many things. Beside a ticket, or among patching's facts, it may be a freeze.
pub fn lock<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    let is_true = flag::truth(&entry.node).or_else(|| leading_boolean(&entry.node)) == Some(true);
    if !is_true || !LOCKS.contains(&squeeze(words::last_segment(&entry.key)).as_str()) {
        return;
    }
    let path = place.path_of(entry);
    let is_known = place.classify(entry) == Name::Flag
        || BuiltIn::of(&entry.key, place.name()).is_some()
        || is_marked_by_policy(&path, found.policy);
    let is_a_ticket =
        |written: &Written| written.field == Field::Ticket && date::earliest(&written.text, None).is_none();
    let has_ticket = || place.fields().of(&entry.key).iter().any(is_a_ticket);
    let is_about_patching = place.file.is_named_for_freezes
        || [place.file.stem, place.name(), &entry.key].into_iter().any(mark::is_named_for_patching);
    // Reports on patching count what is blocked, and list the packages that are held.
    let is_a_report =
        matches!(entry.node.value, Value::Int(_)) && entry.key == "blocked" || is_of_a_package(place.path);
    if !is_known && (is_about_patching && !is_a_report || has_ticket()) {
        found.doubt(path, entry.key_span, DoubtKind::Lock);
    }
}

fn is_of_a_package(path: &KeyPath) -> bool {
    let (KeyPath::Key(parent, _) | KeyPath::Index(parent, _)) = path else { return false };
    parent.last_key().is_some_and(|list| words::has_one_of(list, &["packages", "pkgs", "updates"]))
}

/// Whether a mark of the policy makes a freeze of this entry, on the policy's terms.
pub fn matches_policy<'a>(place: &Place<'a>, entry: &'a Entry) -> bool {
    marks_of(&place.path_of(entry), place.file.policy)
        .any(|mark| policy_marks::matches(mark, &entry.node) == Some(true))
}
