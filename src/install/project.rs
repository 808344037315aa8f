//! The directories below a project's top from which people also run Ansible.
//!
//! Run from there, Ansible does not read the project's `ansible.cfg`, but it does load the plugins beside a playbook.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::freeze::recognise::inventory::is_about_freezes;
use crate::parse::value::Node;
use crate::repo::play::project::{is_playbook, parent};
use crate::repo::tree::{self, Tree};

/// These hold other people's code, or tests.
const NOT_THE_PROJECTS: [&str; 4] = ["roles", "ansible_collections", "site-packages", "molecule"];

#[derive(Default)]
pub struct Subdirectories {
    pub with_playbooks: BTreeSet<PathBuf>,
    pub with_configuration: BTreeSet<PathBuf>,
    /// The files of variables beside those playbooks that may declare a freeze. No other play sees them.
    pub private_freezes: Vec<PathBuf>,
}

impl Subdirectories {
    pub fn of_this_project() -> Result<Self> {
        let tree = Tree::walk(&[".".into()])?;
        let playbooks = tree.documents.iter().filter(|document| is_playbook(document));
        let with_playbooks = directories_of(playbooks.map(|document| &document.path));
        let is_private = |path: &Path| {
            let holds_variables =
                |folder: &&Path| folder.ends_with("group_vars") || folder.ends_with("host_vars");
            path.ancestors()
                .find(holds_variables)
                .is_some_and(|folder| with_playbooks.contains(parent(folder)))
        };
        let names_a_freeze = |root: &Node| root.entries().iter().any(|entry| is_about_freezes(&entry.key));
        let private = tree.documents.iter().filter(|document| {
            is_private(&document.path) && document.root.as_ref().is_some_and(names_a_freeze)
        });
        Ok(Self {
            private_freezes: private.map(|document| document.path.clone()).collect(),
            with_playbooks,
            with_configuration: directories_of(
                tree.files.iter().filter(|path| tree::name(path) == "ansible.cfg"),
            ),
        })
    }
}

fn directories_of<'a>(files: impl Iterator<Item = &'a PathBuf>) -> BTreeSet<PathBuf> {
    let is_own = |directory: &&Path| {
        !directory.as_os_str().is_empty()
            && !directory.iter().any(|part| NOT_THE_PROJECTS.iter().any(|name| part == *name))
    };
    files.map(|file| parent(file)).filter(is_own).map(PathBuf::from).collect()
}
