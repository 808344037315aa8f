//! What every play of a repository shares: its roles, its inventory's variables and its files.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::{ROOTED, UNKNOWN};
use crate::parse::value::Node;
use crate::repo::document::Document;
use crate::repo::tree::{self, Tree};
use crate::repo::variables::Variables;

/// None for a variable that has several values.
type Values<'a> = HashMap<&'a str, Option<&'a Node>>;

pub struct Project<'a> {
    pub tree: &'a Tree,
    pub variables: &'a Variables,
    documents: HashMap<&'a Path, &'a Arc<Document>>,
    pub roles: BTreeSet<&'a Path>,
    roles_by_name: HashMap<&'a str, Vec<&'a Path>>,
    /// By the directory that holds `group_vars` or `host_vars`, where a playbook lies beside them.
    beside_playbooks: HashMap<&'a Path, Values<'a>>,
    /// Those of all other directories, any of which may be the inventory.
    of_inventories: Values<'a>,
    /// The variables that some file sets for the group `all`.
    set_for_all: HashSet<&'a str>,
}

pub fn is_playbook(document: &Document) -> bool {
    let is_play = |item: &Node| {
        item.entries().iter().any(|entry| entry.key == "hosts" || entry.key.ends_with("import_playbook"))
    };
    document.items().iter().any(is_play)
}

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// With each `..` applied, so that one file has one path.
pub fn join(base: &Path, relative: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in base.join(relative).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            part => path.push(part),
        }
    }
    path
}

impl<'a> Project<'a> {
    pub fn new(tree: &'a Tree, variables: &'a Variables) -> Self {
        let mut project = Self {
            tree,
            variables,
            documents: tree.documents.iter().map(|document| (document.path.as_path(), document)).collect(),
            roles: BTreeSet::new(),
            roles_by_name: HashMap::new(),
            beside_playbooks: HashMap::new(),
            of_inventories: Values::new(),
            set_for_all: HashSet::new(),
        };
        let playbooks = tree.documents.iter().filter(|document| is_playbook(document));
        let with_playbooks: HashSet<&Path> = playbooks.map(|document| parent(&document.path)).collect();
        for document in &tree.documents {
            project.note_role(&document.path);
            project.note_inventory(document, &with_playbooks);
        }
        project
    }

    fn note_role(&mut self, path: &'a Path) {
        let is_main = path.file_stem().is_some_and(|stem| stem == "main");
        let role = parent(parent(path));
        if is_main
            && ["tasks", "defaults", "meta"].contains(&tree::name(parent(path)))
            && self.roles.insert(role)
        {
            self.roles_by_name.entry(tree::name(role)).or_default().push(role);
        }
    }

    fn note_inventory(&mut self, document: &'a Document, with_playbooks: &HashSet<&Path>) {
        let is_for_variables = |place: &&Path| ["group_vars", "host_vars"].contains(&tree::name(place));
        let Some(folder) = document.path.ancestors().skip(1).find(is_for_variables) else { return };
        let is_for_all = document.path.with_extension("").starts_with(parent(folder).join("group_vars/all"));
        let values = if with_playbooks.contains(parent(folder)) {
            self.beside_playbooks.entry(parent(folder)).or_default()
        } else {
            &mut self.of_inventories
        };
        for entry in document.root.iter().flat_map(Node::entries) {
            let value = values.entry(&entry.key).or_insert(Some(&entry.node));
            *value = value.filter(|known| **known == entry.node);
            self.set_for_all.extend(is_for_all.then_some(entry.key.as_str()));
        }
    }

    /// For a play in this directory. The inner None is for a variable that differs from host to host.
    pub fn in_inventory(&self, name: &str, directory: &Path, has_default: bool) -> Option<Option<&'a Node>> {
        let beside = directory.ancestors().filter_map(|place| self.beside_playbooks.get(place));
        let mut values = beside.chain([&self.of_inventories]).filter_map(|values| values.get(name).copied());
        let first = values.next()?;
        let is_one_value =
            values.all(|other| other == first) && (!has_default || self.set_for_all.contains(name));
        Some(first.filter(|_| is_one_value))
    }

    pub fn document(&self, path: &Path) -> Option<&'a Arc<Document>> {
        self.documents.get(path).copied()
    }

    /// A role's `tasks/main` or the like: one file with any ending, or every file of a directory.
    pub fn role_documents(&self, role: &Path, folder: &str, name: &str) -> Vec<&'a Arc<Document>> {
        let base = role.join(folder);
        let file = ["", ".yml", ".yaml"]
            .iter()
            .find_map(|ending| self.document(&join(&base, &format!("{name}{ending}"))));
        match file {
            Some(document) => vec![document],
            None => self.documents_under(&base.join(name)),
        }
    }

    pub fn documents_under(&self, directory: &Path) -> Vec<&'a Arc<Document>> {
        self.files_under(directory).filter_map(|path| self.document(path)).collect()
    }

    pub fn files_under(&self, directory: &Path) -> impl Iterator<Item = &'a Path> + use<'a> {
        let directory = directory.to_path_buf();
        let from_there = self.tree.files.range(directory.clone()..).map(PathBuf::as_path);
        from_there.take_while(move |path| path.starts_with(&directory))
    }

    /// `near` are the directories of the playbook and of the role that asks for it.
    pub fn role(&self, name: &str, near: [&Path; 2]) -> Option<&'a Path> {
        if name.contains(UNKNOWN) {
            return None;
        }
        let places = match name.strip_prefix(ROOTED) {
            Some(path) => vec![join(Path::new(""), path)],
            None => {
                vec![join(&near[0].join("roles"), name), join(parent(near[1]), name), join(near[0], name)]
            }
        };
        if let Some(role) = places.iter().find_map(|place| self.roles.get(place.as_path())) {
            return Some(role);
        }
        // It is on `roles_path`, or in a collection. A name from Galaxy has only two parts.
        let short = if name.matches('.').count() == 2 { name.rsplit('.').next()? } else { name };
        match self.roles_by_name.get(short)?[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The role that a file belongs to.
    pub fn role_of(&self, path: &Path) -> Option<&'a Path> {
        let folder = path.ancestors().find(|place| ["tasks", "handlers"].contains(&tree::name(place)))?;
        self.roles.get(parent(folder)).copied()
    }
}
