//! One fault on many hosts, as one entry.

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::finding::Finding;
use crate::rules::registry;

/// The rule, the file's name, the key, and a remedy that no general one can stand for. It sorts worst first.
type Identity = (Reverse<Severity>, RuleName, String, Option<String>, Option<String>);

pub struct Group {
    pub first: Finding,
    pub hosts: usize,
    /// The hosts that each wording was given for. Only the first few are kept.
    pub variants: IndexMap<String, Vec<String>>,
    pub listed: usize,
    last_host: String,
}

pub struct Groups {
    groups: IndexMap<Identity, Group>,
    /// How many hosts a group names.
    most: usize,
}

impl Groups {
    pub fn new(most: usize) -> Self {
        Self { groups: IndexMap::new(), most }
    }

    pub fn add(&mut self, finding: &Finding, host: &str) {
        let file = finding.path.rsplit('/').next().unwrap_or_default().to_owned();
        let line_for_the_policy = (finding.rule == RuleName::TicketUnknown).then(|| finding.help.clone());
        let identity =
            (Reverse(finding.severity), finding.rule, file, finding.key.clone(), line_for_the_policy);
        let group = self.groups.entry(identity).or_insert_with(|| Group {
            first: finding.clone(),
            hosts: 0,
            variants: IndexMap::new(),
            listed: 0,
            last_host: String::new(),
        });
        // One host's remedy may be wrong for another.
        if finding.help != group.first.help
            && let Some(rule) = registry::find(finding.rule)
        {
            rule.remedy.clone_into(&mut group.first.help);
        }
        let is_new = group.hosts == 0 || group.last_host != host;
        group.hosts += usize::from(is_new);
        host.clone_into(&mut group.last_host);
        if group.hosts <= self.most {
            group.listed = group.hosts;
            group.variants.entry(finding.message.clone()).or_default().push(host.into());
        }
    }

    /// Worst first.
    pub fn sorted(&mut self) -> impl Iterator<Item = &Group> {
        self.groups.sort_keys();
        self.groups.values()
    }
}
