//! Which names are flags and fields, and which values are true.

use crate::parse::text::squeeze;
use crate::parse::value::{Node, Value};
use crate::policy::field::Field;
use crate::policy::pattern::covers;
use crate::policy::settings::Policy;

const WORDS: [&str; 3] = ["frozen", "freeze", "exempt"];

/// INI and Facter lower-case names, which turns `isFrozen` into `isfrozen`. Any prefix would also
/// take in `unfrozen` and `nonexempt`.
const JOINED_PREFIXES: [&str; 12] = [
    "is",
    "change",
    "patch",
    "patching",
    "host",
    "reboot",
    "update",
    "updates",
    "deploy",
    "release",
    "code",
    "maintenance",
];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Name<'a> {
    Flag,
    /// One edit or swap from this flag.
    Near(&'a str),
    Other,
}

pub fn classify<'a>(key: &str, policy: &'a Policy) -> Name<'a> {
    if policy.flags.is_empty() && !may_hold_a_word(key) || key.starts_with('#') {
        return Name::Other;
    }
    let (whole, last) = (squeeze(key), squeeze(last_word(key)));
    let joined = |word: &str| {
        whole.strip_suffix(word).is_some_and(|prefix| prefix.is_empty() || JOINED_PREFIXES.contains(&prefix))
    };
    if WORDS.iter().any(|word| last == *word || joined(word))
        || policy.flags.contains(&whole)
        || key.rsplit_once('.').is_some_and(|(_, name)| policy.flags.contains(&squeeze(name)))
    {
        return Name::Flag;
    }
    let built_in = WORDS.into_iter().find(|word| one_slip(&last, word) || one_slip(&whole, word));
    let added = || policy.flags.iter().map(|flag| flag.as_str()).find(|flag| one_slip(&whole, flag));
    built_in.or_else(added).map_or(Name::Other, Name::Near)
}

/// A quick refusal for most keys: one slip leaves two of `f`, `r` and `z`, or of `x`, `m` and `p`.
fn may_hold_a_word(key: &str) -> bool {
    let letters =
        key.bytes().filter(u8::is_ascii_alphabetic).fold(0_u32, |letters, byte| letters | 1 << (byte & 31));
    let has_two =
        |wanted: &[u8; 3]| wanted.iter().filter(|letter| letters & 1 << (*letter & 31) != 0).count() >= 2;
    has_two(b"frz") || has_two(b"xmp")
}

fn last_word(key: &str) -> &str {
    let key = key.trim_end_matches(|character: char| !character.is_alphanumeric());
    let word = key.rsplit(|character: char| !character.is_alphanumeric()).next().unwrap_or(key);
    let hump = word.as_bytes().windows(3).rposition(|run| match run {
        [before, first, _] if before.is_ascii_lowercase() || before.is_ascii_digit() => {
            first.is_ascii_uppercase()
        }
        [before, first, after] => {
            before.is_ascii_uppercase() && first.is_ascii_uppercase() && after.is_ascii_lowercase()
        }
        _ => false,
    });
    hump.map_or(word, |before| &word[before + 1..])
}

/// A short flag is one edit from too many real words (`hold`, `old`), so only a swap counts there.
fn one_slip(name: &str, flag: &str) -> bool {
    let same_letters = || name.len() == flag.len() && flag.chars().all(|letter| name.contains(letter));
    name.len().abs_diff(flag.len()) <= 2
        && (flag.len() > 4 || same_letters())
        && strsim::osa_distance(name, flag) == 1
}

/// The field that `key` holds for the flag named `flag`: `until`, `frozen_until` or `patch_freeze_until`.
pub fn field(key: &str, flag: &str, policy: &Policy) -> Option<Field> {
    let (key, flag) = (squeeze(key), squeeze(flag));
    let subject = WORDS.iter().find_map(|word| flag.strip_suffix(word)).unwrap_or(&flag);
    let named = |name: &str| policy.fields.iter().find(|(known, _)| known == name).map(|(_, field)| *field);
    named(&key).or_else(|| {
        let rest = key.strip_prefix(subject).unwrap_or(&key);
        named(WORDS.iter().find_map(|word| rest.strip_prefix(word)).unwrap_or(rest))
    })
}

pub fn starts_with_a_word(key: &str) -> bool {
    WORDS.iter().any(|word| key.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
}

/// `freeze_active`, `exempted`, `exempt_from_patching`; not `frozen_lockfile` or `freezer`.
pub fn is_flag_reworded(key: &str) -> bool {
    let is_ending =
        |rest: &str| ["active", "enabled", "ed", "ion"].contains(&rest) || rest.starts_with("from");
    starts_with_a_word(key) && WORDS.iter().any(|word| squeeze(key).strip_prefix(word).is_some_and(is_ending))
}

/// Whether the key is an expiry with a flag's word in front, such as `frozen_until`.
pub fn is_flag_and_expiry(key: &str, policy: &Policy) -> bool {
    starts_with_a_word(key) && field(key, "", policy) == Some(Field::Expires)
}

/// The names that people give to the file that holds a freeze.
pub fn is_freeze_file(stem: &str, policy: &Policy) -> bool {
    let known = ["exception", "exceptions", "exemption", "exemptions"]
        .iter()
        .any(|name| stem.eq_ignore_ascii_case(name));
    known || classify(stem, policy) != Name::Other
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
            "patch_exempt",
            "fROZEN",
        ] {
            assert_eq!(classify(key, &policy), Name::Flag, "{key}");
        }
        for key in ["forzen", "frozn", "rozen", "froxen", "change_frezee", "exmept", "isFrozzen", "frоzen"] {
            assert!(matches!(classify(key, &policy), Name::Near(_)), "{key}");
        }
        for key in ["unfrozen", "antifreeze", "nonexempt", "free", "except", "frozen_packages", ""] {
            assert_eq!(classify(key, &policy), Name::Other, "{key}");
        }
    }
}
