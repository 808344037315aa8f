//! What a report was judged by, in words.

use crate::fleet::basis::{Basis, PolicyFile};

/// A hierarchy may have a file for each host, and a history reads hundreds of surveys.
const MOST_LISTED: usize = 20;

/// In full.
pub fn all_lines(basis: &Basis) -> Vec<String> {
    lines_up_to(basis, usize::MAX)
}

/// For a terminal or a page.
pub fn lines(basis: &Basis) -> Vec<String> {
    lines_up_to(basis, MOST_LISTED)
}

/// Only what takes something out of the report, for one that is about a single directory or a repository.
pub fn narrowing_lines(basis: &Basis) -> Vec<String> {
    let narrowing = basis.policy.iter().filter(|file| !file.settings.is_empty());
    narrowing.take(MOST_LISTED).map(policy_line).chain(scope_lines(basis)).collect()
}

fn lines_up_to(basis: &Basis, most: usize) -> Vec<String> {
    let Basis { factsd, as_of, max_age, max_data_age, .. } = basis;
    let mut lines = vec![format!(
        "Judged as of {as_of} by factsd {factsd}, with max_age {max_age} and max_data_age {max_data_age}."
    )];
    let sources = basis.sources.iter().map(|input| {
        format!("Source ({}): {}{}", input.kind, input.path, with_hash(input.sha256.as_deref()))
    });
    lines.extend(at_most(most, sources.collect(), "sources"));
    if basis.policy.is_empty() {
        lines.push("Policy: none, so the defaults apply.".into());
    }
    lines.extend(at_most(most, basis.policy.iter().map(policy_line).collect(), "files of the policy"));
    lines.extend(scope_lines(basis));
    lines.extend(basis.warnings.iter().map(|warning| format!("Warning: {warning}.")));
    lines
}

fn at_most(most: usize, mut lines: Vec<String>, what: &str) -> Vec<String> {
    if lines.len() > most {
        let more = lines.split_off(most).len();
        lines.push(format!("And {more} more {what}, which `--format json` lists."));
    }
    lines
}

fn policy_line(file: &PolicyFile) -> String {
    let settings: Vec<String> =
        file.settings.iter().map(|(name, value)| format!("{name}: {value}")).collect();
    let sets =
        if settings.is_empty() { String::new() } else { format!(", which sets {}", settings.join("; ")) };
    format!("Policy: {}{}{sets}", file.path, with_hash(file.sha256.as_deref()))
}

fn scope_lines(basis: &Basis) -> Vec<String> {
    // A name for the one host chooses a level only where the policy's lines show it.
    let scope = basis.scope.iter().filter(|(name, _)| *name != "host");
    let mut lines: Vec<String> =
        scope.map(|(name, values)| format!("Scope: {name}={}", values.join(","))).collect();
    lines.extend(basis.selection.as_ref().map(|query| format!("Only the hosts where {query}")));
    lines
}

fn with_hash(sha256: Option<&str>) -> String {
    sha256.map(|sha256| format!(", SHA-256 {sha256}")).unwrap_or_default()
}
