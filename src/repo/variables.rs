//! Every variable that a repository defines anywhere.

use std::collections::HashMap;

use super::tree::Tree;
use crate::parse::value::{KeyPath, Node, each_mapping};

/// None for one that is registered or looped over, or has several values.
pub struct Variables(HashMap<String, Option<Node>>);

impl Variables {
    pub fn of(tree: &Tree) -> Self {
        let mut variables = Self(HashMap::new());
        for root in tree.documents.iter().flat_map(|document| &document.root) {
            variables.define_all(root);
            variables.find_in_tasks(root);
            variables.find_in_inventory(root);
        }
        variables
    }

    fn define_all(&mut self, mapping: &Node) {
        for entry in mapping.entries() {
            let known = self.0.entry(entry.key.to_string()).or_insert_with(|| Some(entry.node.clone()));
            if known.as_ref() != Some(&entry.node) {
                *known = None;
            }
        }
    }

    fn define_as_unknown(&mut self, name: Option<&Node>) {
        if let Some(name) = name {
            self.0.insert(name.to_string(), None);
        }
    }

    fn find_in_tasks(&mut self, tasks: &Node) {
        for entry in tasks.items().iter().flat_map(Node::entries) {
            match entry.key.rsplit('.').next() {
                Some("vars" | "set_fact") => self.define_all(&entry.node),
                Some("register") => self.define_as_unknown(Some(&entry.node)),
                Some("loop_control") => self.define_as_unknown(entry.node.get("loop_var")),
                _ => self.find_in_tasks(&entry.node),
            }
        }
    }

    /// An inventory in YAML has its variables under each group and each host.
    fn find_in_inventory(&mut self, root: &Node) {
        if !root.is_map() {
            return;
        }
        each_mapping(root, &KeyPath::Root, &mut |path, mapping| {
            let is_a_host = matches!(path, KeyPath::Key(KeyPath::Key(_, "hosts"), _));
            if is_a_host || path.last_key() == Some("vars") {
                self.define_all(mapping);
            }
        });
    }

    /// Those whose one value is text.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_ref()?.as_str()?)))
    }

    pub fn defines(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }
}
