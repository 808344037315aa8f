//! Which keys and values the policy's own `marks` match.

use super::{flag, words};
use crate::parse::secret;
use crate::parse::value::{KeyPath, Node};
use crate::policy::mark::{Mark, Target};
use crate::policy::settings::Policy;

/// Whether the value, or an item of it, is one that the policy's mark names. None if the value does not say.
pub fn matches(mark: &Mark, value: &Node) -> Option<bool> {
    let mut answer = Some(false);
    for found in value.one_or_many() {
        let text = found.to_string();
        // INI keeps quotes and a comment as part of the value.
        let bare = text.split(" #").next().and_then(|start| start.split(" ;").next()).unwrap_or(&text);
        let bare = bare.trim().trim_matches(['"', '\'']);
        for wanted in mark.is.one_or_many() {
            match (flag::truth(wanted), flag::truth(found)) {
                (Some(wanted), Some(found)) if wanted == found => return Some(true),
                _ if words::is_one_of(wanted.to_string().trim(), &[text.trim(), bare]) => return Some(true),
                (Some(_), None) if !mark.is.is_list() => answer = None,
                _ if text.contains("{{") || secret::is_masked(found) => answer = None,
                _ => {}
            }
        }
    }
    answer
}

/// Whether a mark of the policy names this key, whatever its value.
pub fn is_marked_by_policy(path: &KeyPath, policy: &Policy) -> bool {
    marks_of(path, policy).next().is_some()
}

pub fn marks_of<'p>(path: &KeyPath, policy: &'p Policy) -> impl Iterator<Item = &'p Mark> {
    policy.marks.iter().filter(|mark| matches!(&mark.target, Target::Key(key) if is_spelt(path, key)))
}

/// Compares from the end, so that nothing is built for the many keys that differ. INI lower-cases keys.
fn is_spelt(path: &KeyPath, dotted: &str) -> bool {
    let (parent, name) = match path {
        KeyPath::Root => return dotted.is_empty(),
        KeyPath::Key(parent, key) => (parent, (*key).into()),
        KeyPath::Index(parent, index) => (parent, std::borrow::Cow::from(index.to_string())),
    };
    let Some((before, last)) =
        dotted.len().checked_sub(name.len()).and_then(|at| dotted.split_at_checked(at))
    else {
        return false;
    };
    let before = if before.is_empty() { Some("") } else { before.strip_suffix('.') };
    last.eq_ignore_ascii_case(&name) && before.is_some_and(|before| is_spelt(parent, before))
}
