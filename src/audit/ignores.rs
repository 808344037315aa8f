//! Finds the policy's ignores that have expired, or that hid nothing.

use std::collections::HashSet;

use jiff::Timestamp;

use crate::parse::lines::Lines;
use crate::policy::hierarchy::Policies;
use crate::policy::ignore::Ignore;
use crate::rules::ignores::{expired_ignore, unused_ignore};
use crate::rules::settled::Findings;

/// Only an ignore that `could_match` something in this run can be called unused.
pub fn findings(
    policies: &Policies,
    used: &HashSet<String>,
    could_match: impl Fn(&Ignore) -> bool,
    now: Timestamp,
) -> Findings {
    let here = std::env::current_dir().unwrap_or_default();
    let mut found = Vec::new();
    for (layer, policy) in policies.used_layers() {
        let path = layer.path.strip_prefix(&here).unwrap_or(&layer.path).display().to_string();
        let lines = Lines::new(&layer.text);
        for ignore in &policy.ignore {
            if ignore.has_expired(now) {
                found.push(expired_ignore::finding(ignore, path.clone()).at(&lines, ignore.span));
            } else if could_match(ignore) && !used.contains(&ignore.identity) {
                found.push(unused_ignore::finding(ignore, path.clone()).at(&lines, ignore.span));
            }
        }
    }
    Findings::settle(found, None, &policies.global, now)
}
