//! A true flag inside text: JSON that was encoded twice, Python's spelling of a mapping, an indented option.

use super::doubt::DoubtKind;
use super::flag::{self, Name};
use super::found::Found;
use super::mark::BuiltIn;
use super::place::Place;
use crate::parse::value::{Entry, KeyPath, Node, Value};
use crate::policy::settings::Policy;

const QUOTING: [char; 5] = ['"', '\'', '\\', ' ', '\t'];

pub fn in_value<'a>(place: &Place<'a>, entry: &'a Entry, found: &mut Found) {
    let Some(text) = entry.node.as_str() else { return };
    let path = place.path_of(entry);
    if let Some(flag) = true_flag_in(text, &path, found.policy) {
        found.doubt(path, entry.node.span, DoubtKind::Buried(flag));
    }
}

/// The first flag or mark by which the text declares a freeze. Nothing is parsed, so no depth of nesting matters.
pub fn true_flag_in(text: &str, path: &KeyPath, policy: &Policy) -> Option<String> {
    memchr::memchr2(b'=', b':', text.as_bytes())?;
    let unescaped =
        text.replace("u005c", "").replace("u005C", "").replace("\\u0022", "\"").replace("\\n", "\n");
    for line in unescaped.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        // An assignment starts a line or a member. In "the pond is frozen: yes", it does neither.
        for member in line.split(['{', '[', ']', '(', ',']) {
            let Some((name, value)) = member.split_once(['=', ':']) else { continue };
            let name = name.trim_matches(QUOTING);
            let name = name.strip_prefix("u'").unwrap_or(name);
            if truth_of(value).is_some_and(|truth| declares_a_freeze(name, truth, policy))
                && !flag::is_plain_data(&KeyPath::Key(path, name), policy)
            {
                return Some(name.into());
            }
        }
    }
    None
}

fn truth_of(value: &str) -> Option<bool> {
    let value = value.trim_start_matches('>').trim_start_matches(QUOTING);
    let word = value.split(|character: char| !character.is_alphanumeric() && character != '.').next()?;
    flag::truth(&Node::text(word.get(..word.len().min(8))?))
}

fn declares_a_freeze(name: &str, truth: bool, policy: &Policy) -> bool {
    let is_mark =
        || BuiltIn::named(name).and_then(|mark| mark.freezes(&Value::Bool(truth).into())) == Some(true);
    !name.contains(' ') && (truth && flag::classify(name, policy) == Name::Flag || is_mark())
}
