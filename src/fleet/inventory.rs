//! The hosts that should be there, with their groups and scope.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde_json::Value;

use crate::host::Host;
use crate::policy::hierarchy::Scope;
use crate::sys::ansible;
use crate::value::Node;

#[derive(Default)]
pub struct Inventory(BTreeMap<String, (BTreeSet<String>, Scope)>);

impl Inventory {
    pub fn load(sources: &[String]) -> Result<Self> {
        let listed = ansible::inventory(sources)?;
        let mut inventory = Self::default();
        inventory.walk(&listed, "all", &[]);
        for (name, (_, scope)) in &mut inventory.0 {
            let given = Node::from(listed["_meta"]["hostvars"][name]["factsd_scope"].clone());
            let values = |node: &Node| node.one_or_many().iter().map(ToString::to_string).collect();
            scope.extend(given.entries().iter().map(|entry| (entry.key.to_string(), values(&entry.node))));
            if scope.values().flatten().any(|value| value.contains("{{")) {
                bail!("the `factsd_scope` of {name} is a template, which only a play or a survey can render");
            }
        }
        if inventory.0.is_empty() {
            bail!("the inventory {} has no hosts", sources.join(", "));
        }
        Ok(inventory)
    }

    fn walk(&mut self, listed: &Value, group: &str, within: &[&str]) {
        let names = |key| {
            listed[group][key]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|name| name.as_str().or(name["__ansible_unsafe"].as_str()))
        };
        for host in names("hosts") {
            self.0.entry(host.into()).or_default().0.extend(within.iter().map(|group| (*group).into()));
        }
        names("children").for_each(|child| self.walk(listed, child, &[within, &[child]].concat()));
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn describe(&self, host: &mut Host) {
        if let Some((groups, scope)) = self.0.get(&host.name) {
            host.groups = groups.iter().cloned().collect();
            host.scope.extend(scope.clone());
        }
    }
}
