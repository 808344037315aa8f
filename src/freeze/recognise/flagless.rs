//! A file or a mapping that is named for freezes, and has the makings of one but no flag.

use super::blackout::Blackout;
use super::doubt::DoubtKind;
use super::fields;
use super::flag::{self, Name, WORDS, is_template};
use super::found::Found;
use super::mark::BuiltIn;
use super::place::{File, Place};
use super::record::Written;
use super::words::{self, Letters};
use crate::parse::text::squeeze;
use crate::parse::value::{Entry, KeyPath, Node, Span, each_mapping};
use crate::policy::field::Field;
use crate::policy::settings::Policy;

const NOUNS: [&str; 3] = ["freezes", "exemption", "exemptions"];
const PAST: [&str; 8] = ["history", "previous", "last", "past", "log", "old", "lifted", "ended"];

/// The names that people give to the file that holds a freeze, with any number or topic before them.
pub fn is_freeze_name(stem: &str, policy: &Policy) -> bool {
    if policy.flags.is_empty() && !Letters::of(stem).may_spell_anything() {
        return false;
    }
    let name = stem.trim_matches(|character: char| !character.is_alphabetic());
    let squeezed = squeeze(name);
    let topic = ["exception", "exceptions"].iter().chain(&NOUNS).find_map(|noun| squeezed.strip_suffix(noun));
    topic.is_some_and(words::is_about_change_or_reboots)
        || matches!(flag::classify(name, policy), Name::Flag | Name::Near(_))
        || BuiltIn::named(name).is_some_and(BuiltIn::is_for_a_true_value)
}

/// `"freeze": {"start": ...}`, or each item of `"other_freezes": [...]`.
pub fn named_mapping<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    let is_noun = || {
        flag::may_hold_a_word(&entry.key)
            && words::of(&entry.key).last().is_some_and(|last| words::is_one_of(last, &NOUNS))
    };
    let is_mark = || BuiltIn::named(&entry.key).is_some_and(BuiltIn::is_for_a_true_value);
    if !matches!(place.classify(entry), Name::Flag | Name::Near(_)) && !is_noun() && !is_mark() {
        return;
    }
    let path = place.path_of(entry);
    if entry.node.is_map() && unanswered(place.file, &path, &entry.node).is_some() {
        found.doubt(path, entry.key_span, DoubtKind::NoFlag);
    }
    for (index, item) in entry.node.items().iter().enumerate() {
        let path = KeyPath::Index(&path, index);
        if item.is_map() && !found.is_full() && unanswered(place.file, &path, item).is_some() {
            found.doubt(path, item.span, DoubtKind::NoFlag);
        }
    }
}

/// `"change_control": "{{ freeze }}"`, or in a file for freezes `"change_control": true`.
pub fn scalar_for_a_record<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    if entry.key != "change_control" {
        return;
    }
    let value = &entry.node;
    if value.as_str().is_some_and(is_template) {
        found.doubt(place.path_of(entry), value.span, DoubtKind::Unrendered);
    } else if place.file.is_named_for_freezes && flag::truth(value) == Some(true) {
        found.doubt(place.path_of(entry), value.span, DoubtKind::NoFlag);
    }
}

/// The place of something in the value that belongs to a freeze, and that no flag answers for.
pub fn unanswered(file: File, path: &KeyPath, value: &Node) -> Option<Span> {
    let mut has_answer = false;
    each_mapping(value, path, &mut |path, mapping| {
        has_answer = has_answer || Place::new(file, path, mapping.entries()).has_answer();
    });
    if has_answer { whole_record(file, path, value) } else { any_sign(file, path, value, 0) }
}

/// A mapping with two of a ticket, a reason and an expiry is a freeze of its own, whatever flags lie elsewhere.
fn whole_record(file: File, path: &KeyPath, value: &Node) -> Option<Span> {
    let entries = value.entries();
    if Place::new(file, path, entries).has_answer() && value.is_map()
        || flag::is_plain_data(path, file.policy)
        || Blackout::at(path, file.stem, entries, file.policy).is_some()
    {
        return None;
    }
    let written = |entry: &Entry| Written::new(fields::shared_field(&entry.key, file.policy)?, &entry.node);
    let fields: Vec<Written> = entries.iter().filter_map(written).collect();
    let first_of = |field| fields.iter().find(|written| written.field == field);
    if let [first, _, ..] = [Field::Ticket, Field::Reason, Field::Expires]
        .into_iter()
        .filter_map(first_of)
        .collect::<Vec<_>>()[..]
    {
        return Some(first.span);
    }
    let mut current =
        entries.iter().filter(|entry| !entry.node.is_scalar() && !words::has_one_of(&entry.key, &PAST));
    let mut items = value.items().iter().enumerate();
    current
        .find_map(|entry| whole_record(file, &KeyPath::Key(path, &entry.key), &entry.node))
        .or_else(|| items.find_map(|(index, item)| whole_record(file, &KeyPath::Index(path, index), item)))
}

fn any_sign(file: File, path: &KeyPath, value: &Node, depth: usize) -> Option<Span> {
    if value.is_scalar() {
        let says_so = |text: &str| {
            text.eq_ignore_ascii_case("frozen") || text.contains("\"frozen\"") || is_template(text)
        };
        let is_sign = value.as_str().is_some_and(says_so) && !flag::is_plain_data(path, file.policy);
        return is_sign.then_some(value.span);
    }
    if Blackout::at(path, file.stem, value.entries(), file.policy).is_some() {
        return None;
    }
    for entry in value.entries() {
        let path = KeyPath::Key(path, &entry.key);
        if is_sign(entry, depth, file.policy) && !flag::is_plain_data(&path, file.policy) {
            return Some(entry.key_span);
        }
    }
    let (mut entries, mut items) = (value.entries().iter(), value.items().iter().enumerate());
    entries.find_map(|entry| any_sign(file, &KeyPath::Key(path, &entry.key), &entry.node, depth + 1)).or_else(
        || items.find_map(|(index, item)| any_sign(file, &KeyPath::Index(path, index), item, depth + 1)),
    )
}

/// Near the top any field counts. Further down, only what is particular to a freeze does.
fn is_sign(entry: &Entry, depth: usize, policy: &Policy) -> bool {
    let is_true = |node: &Node| flag::truth(node) == Some(true);
    let key = &entry.key;
    let starts_with_a_word =
        WORDS.iter().any(|word| key.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)));
    match fields::shared_field(key, policy) {
        Some(Field::Ticket | Field::Expires) => true,
        Some(Field::Timezone) => false,
        Some(_) => depth <= 1,
        None if words::is_one_of(key, &["start", "end", "ends", "start_time", "end_time"]) => true,
        None if words::is_one_of(key, &flag::SWITCHES) => depth <= 1,
        None if words::is_one_of(key, &["value", "state", "status"]) => depth == 0 && is_true(&entry.node),
        None => starts_with_a_word && !entry.node.is_list() && entry.node.any(&is_true),
    }
}
