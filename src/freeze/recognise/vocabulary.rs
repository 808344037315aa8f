//! What the name of a variable or a group means. It is made of the names that a fact's keys have, but an
//! inventory is full of other things, so only a name that can mean nothing else freezes a host by itself.

use super::flag::{self, Name};
use super::mark::{self, BuiltIn, Possible};
use super::{blackout, words};
use crate::parse::text::squeeze;
use crate::parse::value::{Node, Value};
use crate::policy::settings::Policy;

/// Each name that means anything here holds one of these, once it is squeezed.
pub const STEMS: [&str; 9] =
    ["patch", "freez", "frozen", "exempt", "reboot", "blackout", "tupdate", "tupgrade", "neverup"];

const FILLERS: [&str; 8] = ["is", "in", "has", "under", "os", "host", "server", "system"];
const UPDATING: [&str; 7] = ["patch", "patches", "patching", "update", "updates", "upgrade", "upgrades"];
const CHANGING: [&str; 4] = ["change", "changes", "control", "maintenance"];
/// `release_freeze` is one, but `deploy_frozen` may deploy a search cluster's frozen tier.
const RELEASING: [&str; 4] = ["deploy", "deployment", "release", "code"];
/// In a group's name, each says that its hosts are not under the mark that follows.
const NEGATING: [&str; 11] =
    ["no", "not", "non", "pre", "post", "after", "outside", "without", "ignore", "skip", "bypass"];

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Meaning {
    Mark(BuiltIn),
    /// A freeze only beside a ticket, a reason or an expiry.
    LooseFlag,
    Blackouts,
    /// Tags that are listed, or that have no value, of which one means something.
    Tags,
    /// Worth a note, and no more.
    Possible,
}

/// `parent` is the variable that holds the key, or is empty.
pub fn of_variable(key: &str, parent: &str, value: &Node, policy: &Policy) -> Option<Meaning> {
    let is_added = parent.is_empty() && flag::is_added_by_policy(key, policy);
    let is_its_switch = is_a_switch(key);
    let of_parent = || mark_named(parent).filter(|mark| is_its_switch && mark.is_for_a_true_value());
    if let Some(mark) = BuiltIn::of(key, parent).or_else(|| mark_named(key)).or_else(of_parent) {
        return Some(Meaning::Mark(mark));
    }
    let may_be_anything = value.as_str().is_some_and(flag::is_template);
    let may_be_true = may_be_anything || flag::truth(value) == Some(true);
    if is_added {
        Some(Meaning::Mark(BuiltIn::Refusal))
    } else if may_be_true && (is_loose_flag(key, policy) || is_its_switch && is_loose_flag(parent, policy))
        || flag::is_exempting_status(key, value)
    {
        Some(Meaning::LooseFlag)
    } else if blackout::is_name(key) && (may_be_anything || !value.is_scalar()) {
        Some(Meaning::Blackouts)
    } else if holds_tags(key) && tags_in(value).any(|(_, tag)| of_group(&tag, policy).is_some()) {
        Some(Meaning::Tags)
    } else if may_be_true && BuiltIn::misspelt_as(key).is_some() || mark_of_field(key).is_some() {
        Some(Meaning::Possible)
    } else {
        // A role's switch for its own reboot is too common to mention.
        Possible::of(key, parent, value).filter(|possible| possible.only.is_none()).map(|_| Meaning::Possible)
    }
}

/// `ec2_tags` are the host's own, and `skip_tags` are a role's setting.
fn holds_tags(key: &str) -> bool {
    words::of(key).last().is_some_and(|last| words::is_one_of(last, &["tags", "labels"]))
        && !words::has_one_of(key, &["skip", "run", "only", "exclude", "excluded", "include", "filter"])
}

/// Each tag's name, and the group that a cloud's inventory would make of it. A tag in a mapping that has a
/// value is a key like any other, and is left out.
pub fn tags_in(tags: &Node) -> impl Iterator<Item = (String, String)> {
    let listed = tags.items().iter().filter_map(|item| {
        let part = |name| item.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case(name));
        let name = item.as_str().or_else(|| part("key")?.node.as_str())?;
        let value = part("value").map(|entry| entry.node.to_string()).unwrap_or_default();
        Some((name.into(), format!("tag_{name}_{value}")))
    });
    let bare = tags.entries().iter().filter(|entry| entry.node.as_str() == Some(""));
    listed.chain(bare.map(|entry| (entry.key.to_string(), format!("tag_{}", entry.key))))
}

/// `change_freeze` for `change_freeze_until`, which may stand for a freeze where that flag is missing.
pub fn mark_of_field(key: &str) -> Option<&str> {
    let last = words::of(key).last().filter(|last| words::is_one_of(last, &["until", "expires", "end"]))?;
    let mark = key.strip_suffix(last)?.trim_end_matches(['_', '-']);
    mark_named(mark).filter(|mark| mark.is_for_a_true_value()).and(Some(mark))
}

/// In `change_freeze: {enabled: true}`, the key speaks for the mapping.
pub fn is_a_switch(key: &str) -> bool {
    words::is_one_of(key, &flag::SWITCHES) || key.eq_ignore_ascii_case("frozen")
}

/// A group stands for a name and a value: `nopatch`, `db_nopatch`, `tag_PatchingEnabled_false`.
pub fn of_group(group: &str, policy: &Policy) -> Option<(String, Node, Meaning)> {
    if policy.flags.is_empty() && !words::Letters::of(group).may_spell_anything() {
        return None;
    }
    let mut all: Vec<&str> = words::of(group).collect();
    let tag = all.iter().position(|word| words::is_one_of(word, &["tag", "tags", "label", "labels"]));
    let tag = tag.filter(|at| at + 1 < all.len());
    all.drain(..tag.map_or(0, |at| at + 1));
    let truth = all.last().and_then(|last| flag::truth(&Node::text(*last))).filter(|_| all.len() > 1);
    // A number more likely tells `nopatch_0` from `nopatch_1` than it gives a value.
    let is_numbered = all.last().is_some_and(|last| last.parse::<u32>().is_ok()) && tag.is_none();
    if truth.is_some()
        || is_numbered
        || all.last().is_some_and(|last| words::is_one_of(last, &["hosts", "servers"]))
    {
        all.pop();
    }
    let (name, value) = (all.join("_"), Node::from(Value::Bool(is_numbered || truth.unwrap_or(true))));
    let ends_in_a_mark = || {
        // `es_host_frozen` is likelier a search cluster's frozen tier.
        let may_start_one =
            |at: &usize| !words::is_one_of(all[at - 1], &NEGATING) && !words::is_one_of(all[*at], &FILLERS);
        let mut endings = (1..all.len()).filter(may_start_one);
        endings.find_map(|at| mark_named(&all[at..].join("_")).filter(|mark| mark.is_for_a_true_value()))
    };
    let meaning = match of_variable(&name, "", &value, policy) {
        Some(Meaning::Mark(mark)) => Meaning::Mark(mark),
        other => ends_in_a_mark().map(Meaning::Mark).or(other)?,
    };
    Some((name, value, meaning))
}

/// The built-in marks, and the flags whose other words leave no doubt: `change_freeze`, `patch_exempt`.
pub fn mark_named(name: &str) -> Option<BuiltIn> {
    BuiltIn::named(name).or_else(|| {
        let squeezed = squeeze(name);
        let name = squeezed.strip_suffix("active").unwrap_or(&squeezed);
        if let Some(topic) = ["exemptfrom", "freeze"].iter().find_map(|verb| name.strip_prefix(verb))
            && UPDATING.contains(&topic)
        {
            return Some(BuiltIn::SkipsPatching);
        }
        let (subject, word) =
            flag::WORDS.into_iter().find_map(|word| Some((name.strip_suffix(word)?, word)))?;
        let is_of = |topics: &[&str]| {
            words::is_made_of(subject, &FILLERS, topics) && !words::is_made_of(subject, &FILLERS, &[])
        };
        let names_the_host = word != "exempt" && ["host", "server", "system", "os"].contains(&subject);
        if is_of(&["reboot", "reboots"]) {
            Some(BuiltIn::NoReboot)
        } else {
            let is_sure = is_of(&UPDATING) || word != "exempt" && is_of(&[&UPDATING[..], &CHANGING].concat());
            (is_sure || names_the_host || word == "freeze" && is_of(&RELEASING)).then_some(BuiltIn::Refusal)
        }
    })
}

/// `frozen`, `total_freeze`, `blackout`, `change_freeze_enabled`.
fn is_loose_flag(key: &str, policy: &Policy) -> bool {
    let all: Vec<&str> = words::of(key).collect();
    let name = match all.split_last() {
        Some((last, before)) if words::is_one_of(last, &flag::SWITCHES) => before.join("_"),
        _ => key.into(),
    };
    let says_blackout = blackout::is_name(&name) && words::has_one_of(&name, &["blackout"]);
    says_blackout
        || matches!(flag::classify(&name, policy), Name::Flag | Name::Loose) && !mark::is_a_report(key)
}
