//! A key named `frozen`, `freeze` or `exempt`, or nearly so.

use super::doubt::DoubtKind;
use super::flag::{self, Name};
use super::found::Found;
use super::place::Place;
use super::record::Written;
use super::{marks, words};
use crate::parse::date;
use crate::parse::text::squeeze;
use crate::parse::value::{Entry, KeyPath, Value};
use crate::policy::field::Field;

pub fn flag<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    let (path, value) = (place.path_of(entry), &entry.node);
    match (place.classify(entry), flag::truth(value)) {
        (Name::Other, _) | (Name::Flag | Name::Loose | Name::Description, Some(false)) => {}
        _ if marks::matches_policy(place, entry) => {}
        (Name::Flag, Some(true)) => found.record(path, entry.key_span, place.fields().of(&entry.key)),
        (Name::Flag, None) if is_plain_value(place, entry) => {}
        (Name::Flag, None) => found.doubt(path, value.span, DoubtKind::Unclear(value.to_json())),
        (Name::Loose, Some(true)) => {
            let fields = place.fields().of(&entry.key);
            if fields.iter().any(Written::is_telling) {
                found.record(path, entry.key_span, fields);
            }
        }
        (Name::Description, Some(true)) if has_ticket(place, entry) && !place.has_answer() => {
            found.doubt(path, entry.key_span, DoubtKind::NoFlag)
        }
        (Name::Loose | Name::Description, _) => {}
        // `"frozon": "dark"` is one edit from a flag, and nothing else about it suggests one.
        (Name::Near(_), None)
            if flag::leading_boolean(value).is_none() && !has_unanswered_field(place, entry) => {}
        (Name::Near(flag), _) => found.doubt(path, entry.key_span, DoubtKind::Misspelt(flag.into())),
    }
}

fn has_ticket(place: &Place, entry: &Entry) -> bool {
    place.fields().entries_of(&entry.key).iter().any(|(field, _)| *field == Field::Ticket)
}

fn has_unanswered_field(place: &Place, entry: &Entry) -> bool {
    place.fields().entries_of(&entry.key).iter().any(|(field, _)| *field != Field::Timezone)
        && !place.has_answer()
}

/// Whether the value shows that the key is no flag: a package's version, a size, a path or a listing.
fn is_plain_value(place: &Place, entry: &Entry) -> bool {
    let policy = place.file.policy;
    let name = squeeze(words::last_segment(&entry.key));
    let subject = flag::subject(&name);
    let is_about_the_host = words::is_about_change_or_reboots(subject);
    if is_about_the_host && (!subject.is_empty() || place.file.is_named_for_freezes)
        || flag::is_added_by_policy(&entry.key, policy)
        || place.fields().has_terms(&entry.key)
    {
        return false;
    }
    let text = entry.node.to_string();
    let is_number =
        matches!(entry.node.value, Value::Int(_) | Value::Float(_)) || text.parse::<u64>().is_ok();
    if date::earliest(&text, None).is_some() {
        false
    } else if is_about_the_host {
        if is_number { is_in_other_data(place, entry) } else { is_version(&text) }
    } else {
        is_number || is_version(&text) || text.starts_with('/') || text.contains("==")
    }
}

/// Whether what holds the key is named for something else, as in `indices.cache.frozen`.
fn is_in_other_data(place: &Place, entry: &Entry) -> bool {
    let holder = match (entry.key.rsplit_once('.'), place.path) {
        (Some((holder, _)), _) => words::last_segment(holder),
        (None, KeyPath::Root | KeyPath::Key(KeyPath::Root, _)) => return false,
        (None, _) => place.name(),
    };
    !words::is_about_change_or_reboots(&squeeze(holder)) && !flag::may_hold_a_word(holder)
}

/// `6.15`, `v1.4.0`, `1:2.3-4`.
fn is_version(text: &str) -> bool {
    text.trim_start_matches(['v', '^', '~']).starts_with(|first: char| first.is_ascii_digit())
        && text.contains('.')
        && !text.contains(' ')
}
