//! The directories below a project's top from which people also run Ansible.
//!
//! Run from there, Ansible does not read the project's `ansible.cfg`, but it does load the plugins beside a playbook.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::repo::play::project::{is_playbook, parent};
use crate::repo::tree::{self, Tree};

#[derive(Default)]
pub struct Subdirectories {
    pub with_playbooks: BTreeSet<PathBuf>,
    pub with_configuration: BTreeSet<PathBuf>,
}

impl Subdirectories {
    pub fn of_this_project() -> Result<Self> {
        let tree = Tree::walk(&[".".into()])?;
        let playbooks = tree.documents.iter().filter(|document| is_playbook(document));
        let configurations = tree.files.iter().filter(|path| tree::name(path) == "ansible.cfg");
        Ok(Self {
            with_playbooks: directories_of(playbooks.map(|document| &document.path)),
            with_configuration: directories_of(configurations),
        })
    }
}

fn directories_of<'a>(files: impl Iterator<Item = &'a PathBuf>) -> BTreeSet<PathBuf> {
    let is_own =
        |directory: &&Path| !directory.as_os_str().is_empty() && tree::is_the_projects_own(directory);
    files.map(|file| parent(file)).filter(is_own).map(PathBuf::from).collect()
}
