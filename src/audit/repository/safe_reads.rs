//! A string boolean or a hyphen does no harm where the plays that read it allow for it.

use std::collections::HashMap;

use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::catalog::Kind;
use crate::repo::uses::Use;
use crate::rules::finding::Finding;

/// For each key that is read, whether every read is safe.
#[derive(Default)]
struct Reads(HashMap<String, bool>);

impl Reads {
    fn add(&mut self, key: &str, is_safe: bool) {
        match self.0.get_mut(key) {
            Some(all_are_safe) => *all_are_safe &= is_safe,
            None => drop(self.0.insert(key.into(), is_safe)),
        }
    }

    fn are_safe(&self, finding: &Finding) -> bool {
        finding.key.as_ref().is_some_and(|key| self.0.get(key) == Some(&true))
    }
}

/// Makes a note of each such warning. One about a key that nothing reads stays, since its readers are not seen.
pub fn soften<'a>(found: &mut [Finding], uses: impl Iterator<Item = &'a Use>) {
    let (mut values, mut hyphens) = (Reads::default(), Reads::default());
    for used in uses {
        let path = used.path();
        if !used.context.asks_if_defined {
            values.add(&path, allows_for_text(used));
        }
        let ends = path.match_indices('.').map(|(end, _)| end).chain([path.len()]);
        for end in ends.filter(|end| path[..*end].contains('-')) {
            hyphens.add(&path[..end], used.after_hyphen.is_none() || end < path.len());
        }
    }
    for finding in found.iter_mut().filter(|finding| finding.severity == Severity::Warning) {
        let is_harmless = match finding.rule {
            RuleName::StringBoolean => values.are_safe(finding),
            RuleName::HyphenatedKey => hyphens.are_safe(finding),
            _ => false,
        };
        if is_harmless {
            finding.severity = Severity::Note;
            finding.message += ", which every play here allows for";
        }
    }
}

fn allows_for_text(used: &Use) -> bool {
    let context = used.context;
    !context.is_tested && !context.is_passed_on && context.compared_with.is_none_or(|kind| kind == Kind::Text)
}
