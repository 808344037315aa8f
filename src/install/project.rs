//! The directories below a project's top from which people also run Ansible.
//!
//! Run from there, Ansible does not read the project's `ansible.cfg`, but it does load the plugins beside a playbook.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::freeze::recognise::Found;
use crate::freeze::recognise::inventory::{Inventory, Variables};
use crate::freeze::recognise::record::Source;
use crate::parse::value::Node;
use crate::policy::settings::Policy;
use crate::repo::inventory::is_named_as_an_inventory;
use crate::repo::play::project::{is_playbook, parent};
use crate::repo::tree::{self, Tree};

/// These hold other people's code, or tests.
const NOT_THE_PROJECTS: [&str; 4] = ["roles", "ansible_collections", "site-packages", "molecule"];

#[derive(Default)]
pub struct Subdirectories {
    pub with_playbooks: BTreeSet<PathBuf>,
    pub with_configuration: BTreeSet<PathBuf>,
}

impl Subdirectories {
    pub fn of_this_project() -> Result<Self> {
        Ok(Self::of(&Tree::walk(&[".".into()])?))
    }

    fn of(tree: &Tree) -> Self {
        let playbooks = tree.documents.iter().filter(|document| is_playbook(document));
        let configurations = tree.files.iter().filter(|path| tree::name(path) == "ansible.cfg");
        Self {
            with_playbooks: directories_of(playbooks.map(|document| &document.path)),
            with_configuration: directories_of(configurations),
        }
    }
}

/// The folders of playbooks whose own `group_vars` or `host_vars` declare a freeze, which no other play sees.
pub fn folders_with_freezes(policy: &Policy) -> Result<BTreeSet<PathBuf>> {
    // The working directory may also be a home or the root, with other projects below it.
    if !is_a_project(Path::new(".")) {
        return Ok(BTreeSet::new());
    }
    let tree = Tree::walk(&[".".into()])?;
    let mut folders = BTreeSet::new();
    for document in &tree.documents {
        if let Some((folder, root)) = folder_of_variables(&document.path).zip(document.root.as_ref())
            && declares_a_freeze(root, policy)
        {
            folders.insert(folder.to_owned());
        }
    }
    let with_playbooks = Subdirectories::of(&tree).with_playbooks;
    folders.retain(|folder| with_playbooks.contains(folder) && !has_its_own_hosts(folder, &tree));
    Ok(folders)
}

fn is_a_project(directory: &Path) -> bool {
    directory.join("ansible.cfg").is_file() || directory.join(".git").exists()
}

/// The one that holds the `group_vars` or `host_vars` in which this file is.
fn folder_of_variables(file: &Path) -> Option<&Path> {
    file.ancestors().find(|above| above.ends_with("group_vars") || above.ends_with("host_vars")).map(parent)
}

fn declares_a_freeze(variables: &Node, policy: &Policy) -> bool {
    let mut found = Found::new(Source::Inventory, policy);
    Inventory { variables: Some(&Variables::All(variables.clone())), groups: &[] }.recognise(&mut found);
    !found.is_empty()
}

/// Such a folder's variables are for its own inventory, and Ansible reads them whenever it reads that.
fn has_its_own_hosts(folder: &Path, tree: &Tree) -> bool {
    let holds_plays =
        |file: &Path| tree.documents.iter().any(|document| document.path == file && is_playbook(document));
    let is_an_inventory =
        |file: &PathBuf| is_named_as_an_inventory(tree::name(file).as_ref()) && !holds_plays(file);
    tree.files_in(folder).iter().any(is_an_inventory)
        || folder.ancestors().any(|above| !above.as_os_str().is_empty() && is_a_project(above))
}

fn directories_of<'a>(files: impl Iterator<Item = &'a PathBuf>) -> BTreeSet<PathBuf> {
    let is_own = |directory: &&Path| {
        !directory.as_os_str().is_empty()
            && !directory.iter().any(|part| NOT_THE_PROJECTS.iter().any(|name| part == *name))
    };
    files.map(|file| parent(file)).filter(is_own).map(PathBuf::from).collect()
}
