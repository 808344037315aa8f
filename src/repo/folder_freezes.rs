//! Finds the folders of playbooks whose own `group_vars` or `host_vars` declare a freeze.
//!
//! Only the plays in such a folder see those variables, so a survey has to ask for them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::document::Document;
use super::inventory::is_named_as_an_inventory;
use super::play::project::{is_playbook, parent};
use super::tree::{self, Tree};
use crate::freeze::recognise::Found;
use crate::freeze::recognise::inventory::{Inventory, Variables};
use crate::freeze::recognise::record::Source;
use crate::parse::value::Node;
use crate::policy::settings::Policy;
use crate::sys::directory::visible_names;

#[derive(Serialize)]
pub struct Folder {
    /// Its path from the top of the project, which is `.` for the top itself.
    name: String,
    path: PathBuf,
}

/// In the project that `start` lies in, if any. `inventories` are those that are being surveyed.
pub fn find(start: &Path, inventories: &[PathBuf], policy: &Policy) -> Result<Vec<Folder>> {
    let Some(top) = start.ancestors().find(|directory| is_a_project(directory)) else {
        return Ok(Vec::new());
    };
    let tree = Tree::walk(&[top.into()])?;
    let with_plays = tree.documents.iter().filter(|document| has_plays(document));
    let mut folders = Vec::new();
    for path in BTreeSet::from_iter(with_plays.map(|document| parent(&document.path))) {
        let below_top = path.strip_prefix(top)?;
        let is_for_other_hosts = |directory: &Path| {
            (is_a_project(directory) || holds_an_inventory(directory, &tree))
                && !inventories.iter().any(|inventory| inventory.starts_with(directory))
        };
        if tree::is_the_projects_own(below_top)
            && may_have_a_freeze(path, policy)?
            && !path.ancestors().take_while(|directory| *directory != top).any(is_for_other_hosts)
        {
            let name = if path == top { ".".into() } else { below_top.display().to_string() };
            folders.push(Folder { name, path: path.into() });
        }
    }
    Ok(folders)
}

fn is_a_project(directory: &Path) -> bool {
    directory.join("ansible.cfg").is_file() || directory.join(".git").exists()
}

/// An imported playbook reads the variables beside itself, unless it is one of factsd's.
fn has_plays(document: &Document) -> bool {
    let imports_factsd = |name: &str| name.starts_with("factsd.core.");
    let is_a_play = |item: &Node| {
        item.get("hosts").is_some()
            || item.entries().iter().any(|entry| entry.node.as_str().is_some_and(imports_factsd))
    };
    is_playbook(document) && document.items().iter().any(is_a_play)
}

fn may_have_a_freeze(folder: &Path, policy: &Policy) -> Result<bool> {
    let places = ["group_vars", "host_vars"].map(|name| folder.join(name));
    let variables = Tree::walk(&Vec::from_iter(places.into_iter().filter(|place| place.is_dir())))?;
    let declares_one = |root: &Node| {
        let mut found = Found::new(Source::Inventory, policy);
        Inventory { variables: Some(&Variables::All(root.clone())), groups: &[] }.recognise(&mut found);
        !found.is_empty()
    };
    Ok(!variables.unseen.is_empty()
        || variables.documents.iter().flat_map(|document| &document.root).any(declares_one))
}

fn holds_an_inventory(directory: &Path, tree: &Tree) -> bool {
    const ENDINGS: [&str; 5] = ["ini", "json", "toml", "yaml", "yml"];
    let is_an_inventory = |name: &Path| {
        let path = directory.join(name);
        is_named_as_an_inventory(name)
            && name.extension().is_none_or(|ending| ENDINGS.iter().any(|known| ending == *known))
            && !tree.documents.iter().any(|document| document.path == path && is_playbook(document))
    };
    visible_names(directory).unwrap_or_default().iter().map(Path::new).any(is_an_inventory)
}
