//! The variables that a task sees, in Ansible's order of precedence.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use typed_arena::Arena;

use super::ROOTED;
use super::project::Project;
use crate::parse::value::{Node, Value};
use crate::repo::tree;

/// None for a variable whose value cannot be told.
pub type Values<'a> = HashMap<&'a str, Option<&'a Node>>;

/// What lasts from task to task of one playbook.
pub struct Shared<'a> {
    pub project: &'a Project<'a>,
    /// Holds the values that are worked out on the way.
    made: &'a Arena<Node>,
    values_left: Cell<usize>,
    /// From `set_fact`, `register` and `include_vars`.
    pub facts: RefCell<Values<'a>>,
    /// Those of every role that the play has used so far.
    pub role_variables: RefCell<Values<'a>>,
    pub role_defaults: RefCell<Values<'a>>,
    pub play_variables: RefCell<Values<'a>>,
    /// Each large mapping's entries by key, under the mapping's address.
    indexes: RefCell<HashMap<usize, HashMap<&'a str, &'a Node>>>,
}

pub struct Role<'a> {
    pub path: &'a Path,
    pub defaults: Values<'a>,
    pub variables: Values<'a>,
    /// The role that depends on it or includes it.
    pub parent: Option<Rc<Role<'a>>>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Rank {
    /// The `vars` of a block or a task, which a fact beats.
    Task,
    /// A loop's variable, and the parameters of a role or an include.
    Parameter,
}

enum Bindings<'a> {
    Mapping(&'a Node),
    One(&'a str, Option<&'a Node>),
}

struct Frame<'a> {
    bindings: Bindings<'a>,
    rank: Rank,
    outer: Option<Rc<Frame<'a>>>,
}

#[derive(Clone)]
pub struct Scope<'a> {
    pub shared: Rc<Shared<'a>>,
    pub role: Option<Rc<Role<'a>>>,
    /// The directories of the playbook, and of the file that holds the task.
    pub playbook_directory: &'a Path,
    pub task_directory: &'a Path,
    innermost: Option<Rc<Frame<'a>>>,
}

pub enum Lookup<'a> {
    Value(&'a Node),
    Unknown,
    /// Nothing in the repository sets it.
    Undefined,
}

impl<'a> Scope<'a> {
    pub fn new(project: &'a Project<'a>, made: &'a Arena<Node>, directory: &'a Path) -> Self {
        // Variables that are made of variables can double at each step.
        const MOST_VALUES: usize = 4_000_000;
        let shared = Shared {
            project,
            made,
            values_left: Cell::new(MOST_VALUES),
            facts: RefCell::default(),
            role_variables: RefCell::default(),
            role_defaults: RefCell::default(),
            play_variables: RefCell::default(),
            indexes: RefCell::default(),
        };
        Self {
            shared: Rc::new(shared),
            role: None,
            playbook_directory: directory,
            task_directory: directory,
            innermost: None,
        }
    }

    pub fn project(&self) -> &'a Project<'a> {
        self.shared.project
    }

    /// None once too much has been made.
    pub fn keep(&self, node: impl Into<Node>) -> Option<&'a Node> {
        let node = node.into();
        self.shared.values_left.set(self.shared.values_left.get().checked_sub(size(&node))?);
        Some(self.shared.made.alloc(node))
    }

    pub fn with_variables(&self, mapping: Option<&'a Node>, rank: Rank) -> Self {
        mapping.map_or_else(|| self.clone(), |mapping| self.with(Bindings::Mapping(mapping), rank))
    }

    pub fn with_item(&self, name: &'a str, item: Option<&'a Node>) -> Self {
        self.with(Bindings::One(name, item), Rank::Parameter)
    }

    fn with(&self, bindings: Bindings<'a>, rank: Rank) -> Self {
        Self {
            innermost: Some(Rc::new(Frame { bindings, rank, outer: self.innermost.clone() })),
            ..self.clone()
        }
    }

    /// A mapping's value, found without a search through a large one.
    pub fn get(&self, mapping: &'a Node, key: &str) -> Option<&'a Node> {
        if mapping.entries().len() < 32 {
            return mapping.get(key).or_else(|| mapping.items().get(key.parse::<usize>().ok()?));
        }
        let index = || mapping.entries().iter().map(|entry| (entry.key.as_str(), &entry.node)).collect();
        let mut indexes = self.shared.indexes.borrow_mut();
        indexes.entry(std::ptr::from_ref(mapping).addr()).or_insert_with(index).get(key).copied()
    }

    pub fn look_up(&self, name: &str) -> Lookup<'a> {
        let (shared, role) = (&self.shared, self.role.as_deref());
        let of = |values: &RefCell<Values<'a>>| values.borrow().get(name).copied();
        let default =
            || role.and_then(|role| role.defaults.get(name).copied()).or_else(|| of(&shared.role_defaults));
        let found = (self.magic(name))
            .or_else(|| self.in_frames(name, Rank::Parameter))
            .or_else(|| of(&shared.facts))
            .or_else(|| self.in_frames(name, Rank::Task))
            .or_else(|| role?.variables.get(name).copied())
            .or_else(|| of(&shared.role_variables))
            .or_else(|| of(&shared.play_variables))
            .or_else(|| self.project().in_inventory(name, self.playbook_directory, default().is_some()))
            .or_else(default);
        let is_ansibles = name.starts_with("ansible_") || name.starts_with("inventory_") || name == "item";
        match found {
            // A vaulted or `!unsafe` value is read as null.
            Some(Some(value)) if !value.is_null() => Lookup::Value(value),
            None if !is_ansibles && !self.project().variables.defines(name) => Lookup::Undefined,
            _ => Lookup::Unknown,
        }
    }

    /// As it is written.
    pub fn definition(&self, name: &str) -> Option<&'a Node> {
        match self.look_up(name) {
            Lookup::Value(value) => Some(value),
            Lookup::Unknown | Lookup::Undefined => None,
        }
    }

    pub fn is_set_otherwise(&self, name: &str, value: Option<&Node>) -> bool {
        match self.definition(name) {
            Some(known) => Some(known) != value,
            None => self.shared.facts.borrow().contains_key(name),
        }
    }

    fn in_frames(&self, name: &str, rank: Rank) -> Option<Option<&'a Node>> {
        let frames = std::iter::successors(self.innermost.as_deref(), |frame| frame.outer.as_deref());
        frames.filter(|frame| frame.rank == rank).find_map(|frame| match frame.bindings {
            Bindings::Mapping(mapping) => self.get(mapping, name).map(Some),
            Bindings::One(bound, item) => (bound == name).then_some(item),
        })
    }

    fn magic(&self, name: &str) -> Option<Option<&'a Node>> {
        let text = match name {
            "playbook_dir" => rooted(self.playbook_directory),
            "role_path" => rooted(self.role.as_ref()?.path),
            "role_name" | "ansible_role_name" => tree::name(self.role.as_ref()?.path).into(),
            _ => return None,
        };
        Some(self.keep(Node::text(text)).filter(|node| node.as_str() != Some("")))
    }
}

pub fn rooted(path: &Path) -> String {
    format!("{ROOTED}{}", Path::new(".").join(path).components().as_path().display())
}

fn size(node: &Node) -> usize {
    match &node.value {
        Value::List(items) => 1 + items.iter().map(size).sum::<usize>(),
        Value::Map(entries) => 1 + entries.iter().map(|entry| size(&entry.node)).sum::<usize>(),
        Value::Text(text) => 1 + text.len() / 64,
        _ => 1,
    }
}
