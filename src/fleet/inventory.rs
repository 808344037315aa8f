//! The hosts that should be there, with their groups and scope.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde_json::Value;

use super::host::Host;
use crate::parse::value::Node;
use crate::policy::level::Scope;
use crate::sys::ansible;

#[derive(Default)]
pub struct Inventory(BTreeMap<String, Member>);

#[derive(Default)]
struct Member {
    groups: BTreeSet<String>,
    scope: Scope,
}

impl Inventory {
    pub fn load(sources: &[String]) -> Result<Self> {
        let listed = ansible::inventory(sources)?;
        let mut inventory = Self::default();
        inventory.add_group(&listed, "all", &[]);
        if inventory.0.is_empty() {
            bail!("the inventory {} has no hosts", sources.join(", "));
        }
        for (name, member) in &mut inventory.0 {
            member.scope = scope_in(&listed["_meta"]["hostvars"][name]);
            if member.scope.values().flatten().any(|value| value.contains("{{")) {
                bail!("the `factsd_scope` of {name} is a template, which only a play or a survey can render");
            }
        }
        Ok(inventory)
    }

    /// `lineage` is the group and those that hold it, less `all`.
    fn add_group(&mut self, listed: &Value, group: &str, lineage: &[&str]) {
        for host in names_in(&listed[group]["hosts"]) {
            let member = self.0.entry(host.into()).or_default();
            member.groups.extend(lineage.iter().map(ToString::to_string));
        }
        for child in names_in(&listed[group]["children"]) {
            self.add_group(listed, child, &[lineage, &[child]].concat());
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn describe(&self, host: &mut Host) {
        if let Some(member) = self.0.get(&host.name) {
            host.groups = member.groups.iter().cloned().collect();
            host.scope.extend(member.scope.clone());
        }
    }
}

fn names_in(list: &Value) -> impl Iterator<Item = &str> {
    let names = list.as_array().into_iter().flatten();
    names.filter_map(|name| name.as_str().or(name["__ansible_unsafe"].as_str()))
}

fn scope_in(variables: &Value) -> Scope {
    let mut scope = Scope::new();
    for entry in Node::from(variables["factsd_scope"].clone()).entries() {
        scope.insert(
            entry.key.to_string(),
            entry.node.one_or_many().iter().map(ToString::to_string).collect(),
        );
    }
    scope
}
