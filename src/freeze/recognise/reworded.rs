//! A freeze said in other words than a flag: `freeze_active`, `frozen_until`, `"status": "frozen"`.

use super::doubt::DoubtKind;
use super::flag::{self, Name, WORDS};
use super::found::Found;
use super::mark::BuiltIn;
use super::place::Place;
use super::record::Written;
use super::{fields, marks, policy_marks, words};
use crate::parse::text::squeeze;
use crate::parse::value::Entry;
use crate::policy::action::Action;
use crate::policy::field::Field;

const SWITCHES: [&str; 13] = [
    "active", "isactive", "enabled", "enable", "on", "flag", "state", "status", "mode", "ineffect", "ed",
    "ion", "s",
];

const TOPICS: [&str; 11] = [
    "all", "change", "changes", "patch", "patches", "patching", "updates", "upgrades", "packages", "reboot",
    "reboots",
];

/// `change_freeze_enabled`, `exempted`, `exempt_from_patching`; not `frozen_lockfile` or `freezer`.
pub fn switch<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    if flag::truth(&entry.node) != Some(true)
        || !flag::may_hold_a_word(&entry.key)
        || entry.key.starts_with('#')
    {
        return;
    }
    let name = squeeze(words::last_segment(&entry.key));
    let Some((subject, word, ending)) = around_a_word(&name) else { return };
    let exempt_from = ending.strip_prefix("from").or_else(|| ending.strip_prefix("edfrom"));
    let freezes_a_change =
        subject.is_empty() && !ending.is_empty() && words::is_about_change_or_reboots(ending);
    let is_switch = SWITCHES.contains(&ending) || exempt_from.is_some() || freezes_a_change;
    if !is_switch
        || place.classify(entry) != Name::Other
        || !is_own_word(place.spelling(entry), subject, word)
    {
        return;
    }
    // A host can be exempt from many things, but is frozen in only one sense.
    let topic = exempt_from.unwrap_or(if freezes_a_change { ending } else { subject });
    let is_about_the_host =
        words::is_about_change_or_reboots(topic) && (word != "exempt" || !topic.is_empty());
    let flag = format!("{subject}{word}");
    let is_suspect = is_about_the_host || place.file.is_named_for_freezes || place.fields().has_terms(&flag);
    if is_suspect && !policy_marks::is_marked_by_policy(&place.path_of(entry), found.policy) {
        found.doubt(place.path_of(entry), entry.key_span, DoubtKind::NoFlag);
    }
}

/// `frozen_until` or `do_not_patch_ticket`, with no flag that it is the field of.
pub fn lone_field<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    if entry.key.starts_with('#') {
        return;
    }
    let is_unset =
        entry.node.is_null() || entry.node.as_str() == Some("") || flag::truth(&entry.node) == Some(false);
    let key = squeeze(&entry.key);
    let is_lone = |(flag, field): (&str, Field)| {
        let subject = flag::subject(flag);
        let is_of_a_freeze = || {
            if subject == flag {
                matches!(field, Field::Expires | Field::Ticket)
                    && BuiltIn::named(flag).is_some_and(BuiltIn::is_for_a_true_value)
            } else {
                field == Field::Expires && is_own_word(place.spelling(entry), subject, &flag[subject.len()..])
            }
        };
        let is_answered =
            || place.has_flag_for(subject) || words::is_about_change(subject) && place.has_answer();
        is_of_a_freeze() && !is_answered()
    };
    if !is_unset && fields::readings(&key, found.policy).any(is_lone) {
        found.doubt(place.path_of(entry), entry.key_span, DoubtKind::NoFlag);
    }
}

/// `"status": "exempt"` beside a ticket, a reason or an expiry. Without those, a frozen one is likelier a cgroup.
pub fn state<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    let says_frozen = entry.node.as_str().is_some_and(|text| text.eq_ignore_ascii_case("frozen"));
    let is_a_status = flag::is_exempting_status(&entry.key, &entry.node);
    if !says_frozen && !is_a_status || place.has_flag_for("") || marks::matches_policy(place, entry) {
        return;
    }
    let fields = place.fields().of("frozen");
    if is_a_status && fields.iter().any(Written::is_telling) {
        found.record(place.path_of(entry), entry.key_span, fields);
    } else if says_frozen && place.fields().has_terms("frozen") && !place.has_answer() {
        found.doubt(place.path_of(entry), entry.key_span, DoubtKind::NoFlag);
    }
}

/// `"freeze": {"patching": true}`
pub fn topic<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    let (holder, name) = entry.key.rsplit_once('.').unwrap_or((place.name(), &entry.key));
    if flag::truth(&entry.node) == Some(true)
        && words::is_one_of(name, &TOPICS)
        && matches!(flag::classify(holder, found.policy), Name::Flag)
    {
        let is_of_reboots = name.to_ascii_lowercase().starts_with("reboot");
        let only = Written::only(if is_of_reboots { &[Action::Reboot] } else { &[] });
        let fields = only.into_iter().chain(place.fields().of(&entry.key));
        found.record(place.path_of(entry), entry.key_span, fields.collect());
    }
}

/// What comes before a flag's word in a squeezed name, the word, and what comes after.
fn around_a_word(name: &str) -> Option<(&str, &str, &str)> {
    WORDS.into_iter().find_map(|word| name.split_once(word).map(|(before, after)| (before, word, after)))
}

/// Whether the flag's word starts a word of the key that declares something: not `antifreeze` or `can_freeze`.
fn is_own_word(key: &str, subject: &str, word: &str) -> bool {
    let all: Vec<&str> = words::of(key).collect();
    match all.iter().position(|written| written.to_ascii_lowercase().starts_with(word)) {
        Some(at) => !words::only_describe(&all[..at]),
        None => words::is_about_change_or_reboots(subject),
    }
}
