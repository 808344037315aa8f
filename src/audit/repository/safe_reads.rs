//! A string boolean or a hyphen does no harm where the plays that read it allow for it.

use std::collections::{HashMap, HashSet};

use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::uses::Use;
use crate::rules::finding::Finding;

#[derive(Default)]
struct Reads {
    /// For each key that is read: whether it is always taken as text, and always reached through brackets.
    as_text: HashMap<String, bool>,
    in_brackets: HashMap<String, bool>,
    /// The keys whose values go where they are not followed, with all that is under them.
    passed_on: HashSet<String>,
}

impl Reads {
    fn add(&mut self, used: &Use) {
        let path = used.path();
        for key in with_parents(&path).filter(|key| key.contains('-')) {
            *self.in_brackets.entry(key.into()).or_insert(true) &= used.after_hyphen.is_none() || key != path;
        }
        if !used.context.takes_text && !used.context.is_tested {
            self.passed_on.insert(path.clone());
        }
        *self.as_text.entry(path).or_insert(true) &= used.context.takes_text;
    }

    fn allow_for(&self, rule: RuleName, key: &str) -> bool {
        match rule {
            RuleName::HyphenatedKey => self.in_brackets.get(key) == Some(&true),
            _ => {
                self.as_text.get(key) == Some(&true)
                    && !with_parents(key).any(|key| self.passed_on.contains(key))
            }
        }
    }
}

/// `a`, `a.b` and `a.b.c`.
fn with_parents(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('.').map(|(end, _)| &path[..end]).chain([path])
}

/// Makes a note of each such warning. One about a key that nothing reads stays, since its readers are not seen.
pub fn soften<'a>(found: &mut [Finding], uses: impl Iterator<Item = &'a Use>) {
    let is_such = |finding: &Finding| {
        finding.severity == Severity::Warning
            && [RuleName::StringBoolean, RuleName::HyphenatedKey].contains(&finding.rule)
    };
    if !found.iter().any(is_such) {
        return;
    }
    let mut reads = Reads::default();
    uses.for_each(|used| reads.add(used));
    for finding in found.iter_mut().filter(|finding| is_such(finding)) {
        if finding.key.as_ref().is_some_and(|key| reads.allow_for(finding.rule, key)) {
            finding.severity = Severity::Note;
            finding.message += ", which every play here allows for";
        }
    }
}
