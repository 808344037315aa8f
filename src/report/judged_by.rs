//! What a report was judged by, in words.

use crate::sources::judged_by::{JudgedBy, PolicyFile};

/// A hierarchy may have a file for each host, and a history reads hundreds of surveys.
const MOST_LISTED: usize = 20;

/// In full.
pub fn all_lines(judged_by: &JudgedBy) -> Vec<String> {
    lines_up_to(judged_by, usize::MAX)
}

/// For a terminal or a page.
pub fn lines(judged_by: &JudgedBy) -> Vec<String> {
    lines_up_to(judged_by, MOST_LISTED)
}

/// Only what takes something out of the report, for one that is about a single directory or a repository.
pub fn narrowing_lines(judged_by: &JudgedBy) -> Vec<String> {
    let narrowing = judged_by.policy.iter().filter(|file| !file.settings.is_empty());
    narrowing.take(MOST_LISTED).map(policy_line).chain(scope_lines(judged_by)).collect()
}

fn lines_up_to(judged_by: &JudgedBy, most: usize) -> Vec<String> {
    let JudgedBy { factsd, as_of, max_age, max_data_age, .. } = judged_by;
    let mut lines = vec![format!(
        "Judged as of {as_of} by factsd {factsd}, with max_age {max_age} and max_data_age {max_data_age}."
    )];
    let sources = judged_by.sources.iter().map(|input| {
        format!("Source ({}): {}{}", input.kind, input.path, with_hash(input.sha256.as_deref()))
    });
    lines.extend(at_most(most, sources.collect(), "sources"));
    if judged_by.policy.is_empty() {
        lines.push("Policy: none, so the defaults apply.".into());
    }
    lines.extend(at_most(most, judged_by.policy.iter().map(policy_line).collect(), "files of the policy"));
    lines.extend(scope_lines(judged_by));
    lines.extend(judged_by.warnings.iter().map(|warning| format!("Warning: {warning}.")));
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

pub fn scope_lines(judged_by: &JudgedBy) -> Vec<String> {
    // A name for the one host chooses a level only where the policy's lines show it.
    let scope = judged_by.scope.iter().filter(|(name, _)| *name != "host");
    let mut lines: Vec<String> =
        scope.map(|(name, values)| format!("Scope: {name}={}", values.join(","))).collect();
    lines.extend(judged_by.selection.as_ref().map(|query| format!("Only the hosts where {query}")));
    let actions = Vec::from_iter(judged_by.actions.iter().map(ToString::to_string)).join(" or ");
    lines.extend((!actions.is_empty()).then(|| format!("Only what blocks {actions}")));
    lines
}

fn with_hash(sha256: Option<&str>) -> String {
    sha256.map(|sha256| format!(", SHA-256 {sha256}")).unwrap_or_default()
}
