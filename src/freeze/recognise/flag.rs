//! Which names are flags, and which values are true.

use super::words::{self, Letters};
use crate::parse::text::squeeze;
use crate::parse::value::{Node, Value};
use crate::policy::pattern::covers;
use crate::policy::settings::Policy;

pub(super) const WORDS: [&str; 3] = ["frozen", "freeze", "exempt"];
/// In a mapping that is named for a freeze, each turns it on or off.
pub(super) const SWITCHES: [&str; 2] = ["enabled", "active"];

/// One slip from a flag, and words in their own right.
const OTHER_WORDS: [&str; 5] = ["freezer", "freezes", "breeze", "frieze", "id"];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Name<'a> {
    Flag,
    /// One edit or swap from this flag.
    Near(&'a str),
    /// It ends as a flag does, and is likelier a quantity: `total_freeze`.
    Loose,
    /// It ends as a flag does, but names a capability or a tool.
    Description,
    Other,
}

pub fn classify<'a>(key: &str, policy: &'a Policy) -> Name<'a> {
    if policy.flags.is_empty() && !may_hold_a_word(key) || key.starts_with('#') {
        return Name::Other;
    }
    if is_added_by_policy(key, policy) {
        return Name::Flag;
    }
    let name = words::last_segment(key.trim_end_matches('.'));
    let all: Vec<&str> = words::of(name).collect();
    let Some((last, before)) = all.split_last() else { return Name::Other };
    let (whole, last) = (squeeze(name), squeeze(last));
    let is_description = words::only_describe(before);

    // INI and Facter lower-case names, which turns `isPatchExempt` into `ispatchexempt`.
    let is_joined = |word| whole.strip_suffix(word).is_some_and(words::is_about_change_or_reboots);
    if WORDS.into_iter().any(|word| last == word || is_joined(word)) {
        return match is_description {
            true if words::deny_a_flag(before) => Name::Description,
            true => Name::Loose,
            false => Name::Flag,
        };
    }
    if is_description || OTHER_WORDS.contains(&last.as_str()) {
        return Name::Other;
    }
    let built_in = WORDS.into_iter().find(|word| one_slip(&last, word) || one_slip(&whole, word));
    let added = || policy.flags.iter().map(|flag| flag.as_str()).find(|flag| one_slip(&whole, flag));
    built_in.or_else(added).map_or(Name::Other, Name::Near)
}

pub(super) fn is_added_by_policy(key: &str, policy: &Policy) -> bool {
    let is_listed = |name| policy.flags.contains(&squeeze(name));
    !policy.flags.is_empty() && (is_listed(key) || is_listed(words::last_segment(key)))
}

pub(super) fn may_hold_a_word(key: &str) -> bool {
    Letters::of(key).may_spell_a_flag()
}

/// What a squeezed flag is a freeze of: `patch` for `patchfreeze`, and nothing for `frozen`.
pub(super) fn subject(flag: &str) -> &str {
    WORDS.iter().find_map(|word| flag.strip_suffix(word)).unwrap_or(flag)
}

/// A short flag is one edit from too many real words (`hold`, `old`), so only a swap counts there.
fn one_slip(name: &str, flag: &str) -> bool {
    let same_letters = || name.len() == flag.len() && flag.chars().all(|letter| name.contains(letter));
    name.len().abs_diff(flag.len()) <= 2
        && (flag.len() > 4 || same_letters())
        && strsim::osa_distance(name, flag) == 1
}

/// `true`, `yes`, `on` and their opposites, in any case.
pub fn boolean_word(text: &str) -> Option<bool> {
    let is_one_of = |words: [&str; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_one_of(["true", "yes", "on"]) {
        Some(true)
    } else {
        is_one_of(["false", "no", "off"]).then_some(false)
    }
}

/// None for a value that is neither true nor false.
pub fn truth(node: &Node) -> Option<bool> {
    match &node.value {
        Value::Bool(truth) => Some(*truth),
        Value::Int(number @ (0 | 1)) => Some(*number == 1),
        Value::Text(text) if text == "0" || text == "1" => Some(text == "1"),
        Value::Text(text) => boolean_word(text),
        _ => None,
    }
}

/// `"true"` in quotes, or with a comment after it, as INI gives them.
pub(super) fn leading_boolean(value: &Node) -> Option<bool> {
    let mut words = value.as_str()?.split(|character: char| !character.is_alphanumeric());
    boolean_word(words.find(|word| !word.is_empty())?)
}

/// `status: exempt`, `patch_state: frozen`.
pub(super) fn is_exempting_status(key: &str, value: &Node) -> bool {
    let is_of_the_host = |name: &str| {
        ["status", "state"].iter().find_map(|word| name.strip_suffix(word)).is_some_and(|subject| {
            words::is_about_change(subject) || ["freeze", "exemption", "exception"].contains(&subject)
        })
    };
    value.as_str().is_some_and(|text| words::is_one_of(text, &["frozen", "exempt", "exempted"]))
        && is_of_the_host(&squeeze(words::last_segment(key)))
}

pub fn is_template(text: &str) -> bool {
    ["{{", "{%", "<%"].iter().any(|opening| text.contains(opening))
}

/// Whether the policy says that this key path is plain data.
pub fn is_plain_data(path: &dyn std::fmt::Display, policy: &Policy) -> bool {
    policy.not_flags.iter().any(|pattern| covers(pattern, &path.to_string(), '.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_compared_after_folding() {
        let policy = Policy::default();
        for key in [
            "frozen",
            "FROZEN",
            "change-freeze",
            "isFrozen",
            "isfrozen",
            "OSFrozen",
            "ispatchexempt",
            "svc1.frozen",
            "patch_exempt",
            "fROZEN",
        ] {
            assert_eq!(classify(key, &policy), Name::Flag, "{key}");
        }
        for key in ["forzen", "frozn", "rozen", "froxen", "change_frezee", "exmept", "isFrozzen", "frоzen"] {
            assert!(matches!(classify(key, &policy), Name::Near(_)), "{key}");
        }
        for key in ["CanFreeze", "supports_fs_freeze", "pip_freeze", "not_frozen"] {
            assert_eq!(classify(key, &policy), Name::Description, "{key}");
        }
        assert_eq!(classify("max_freeze", &policy), Name::Loose);
        for key in ["freezer", "unfrozen", "antifreeze", "nonexempt", "free", "except", "frozen_packages", ""]
        {
            assert_eq!(classify(key, &policy), Name::Other, "{key}");
        }
    }
}
