//! The hosts that should be there, with their groups and variables.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde_json::Value;

use super::host::Host;
use super::judged_by::Input;
use crate::freeze::recognise::flag;
use crate::freeze::recognise::inventory::Variables;
use crate::parse::hash;
use crate::parse::value::Node;
use crate::policy::level::Scope;
use crate::sys::ansible;

pub struct Inventory {
    members: BTreeMap<String, Member>,
    /// With the hash of what Ansible made of it, since an inventory need not be a file.
    pub input: Input,
}

#[derive(Default)]
struct Member {
    groups: BTreeSet<String>,
    variables: Node,
}

impl Inventory {
    pub fn load(sources: &[String]) -> Result<Self> {
        let listed = ansible::inventory(sources)?;
        let sha256 = hash::sha256(listed.to_string().as_bytes());
        let input = Input::new("inventory", sources.join(", ").as_ref(), Some(sha256));
        let mut inventory = Self { members: BTreeMap::new(), input };
        inventory.add_group(&listed, "all", &[]);
        if inventory.members.is_empty() {
            bail!("the inventory {} has no hosts", sources.join(", "));
        }
        for (name, member) in &mut inventory.members {
            member.variables = without_unsafe_marks(&listed["_meta"]["hostvars"][name]).into();
            if scope_in(&member.variables).values().flatten().any(|value| value.contains("{{")) {
                bail!("the `factsd_scope` of {name} is a template, which only a play or a survey can render");
            }
        }
        Ok(inventory)
    }

    /// `lineage` is the group and those that hold it, less `all`.
    fn add_group(&mut self, listed: &Value, group: &str, lineage: &[&str]) {
        for host in names_in(&listed[group]["hosts"]) {
            let member = self.members.entry(host.into()).or_default();
            member.groups.extend(lineage.iter().map(ToString::to_string));
        }
        for child in names_in(&listed[group]["children"]) {
            self.add_group(listed, child, &[lineage, &[child]].concat());
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.members.keys()
    }

    pub fn has(&self, host: &str) -> bool {
        self.members.contains_key(host)
    }

    /// Adds to what a survey has recorded.
    pub fn describe(&self, host: &mut Host) {
        if let Some(member) = self.members.get(&host.name) {
            let surveyed_groups = std::mem::take(&mut host.groups);
            host.groups =
                Vec::from_iter(BTreeSet::from_iter(member.groups.iter().chain(&surveyed_groups).cloned()));
            host.scope.extend(scope_in(&member.variables));
            let mut variables = member.variables.clone();
            // Only a survey has rendered the templates.
            let is_template = |node: &Node| node.as_str().is_some_and(flag::is_template);
            if let Some(Variables::Asked(surveyed)) = host.variables.take() {
                for entry in surveyed.entries() {
                    if variables.get(&entry.key).is_some_and(|given| given.any(&is_template)) {
                        variables.set(&entry.key, entry.node.clone());
                    }
                }
                host.as_surveyed = Some((Variables::All(surveyed), surveyed_groups));
            }
            host.variables = Some(Variables::All(variables));
        }
    }
}

fn names_in(list: &Value) -> impl Iterator<Item = &str> {
    let names = list.as_array().into_iter().flatten();
    names.filter_map(|name| name.as_str().or(name["__ansible_unsafe"].as_str()))
}

/// `ansible-inventory` wraps some text as `{"__ansible_unsafe": TEXT}`.
fn without_unsafe_marks(value: &Value) -> Value {
    match value {
        Value::Object(members) => match members.get("__ansible_unsafe") {
            Some(text) => text.clone(),
            None => {
                members.iter().map(|(name, member)| (name.as_str(), without_unsafe_marks(member))).collect()
            }
        },
        Value::Array(items) => items.iter().map(without_unsafe_marks).collect(),
        other => other.clone(),
    }
}

fn scope_in(variables: &Node) -> Scope {
    let mut scope = Scope::new();
    for entry in variables.get("factsd_scope").into_iter().flat_map(Node::entries) {
        scope.insert(
            entry.key.to_string(),
            entry.node.one_or_many().iter().map(ToString::to_string).collect(),
        );
    }
    scope
}
