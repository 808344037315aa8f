//! An Ansible repository: what its plays do to the facts directory, and where they read facts.

pub mod catalog;
mod context;
mod deploy;
pub mod document;
pub mod examine;
pub mod folder_freezes;
mod follow;
mod guards;
pub mod inventory;
pub mod mode;
pub mod observation;
pub mod play;
mod reading;
pub mod reference;
pub mod reviewed;
pub mod settings;
pub mod source;
mod staleness;
pub mod template;
pub mod tree;
pub mod uses;
pub mod variables;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::freeze::recognise::flag;
use crate::parse::value::Node;
use observation::Observation;
use reference::Aliases;
use source::{Source, Writes};
use tree::Tree;
use variables::Variables;

pub struct Repository {
    pub tree: Tree,
    pub variables: Variables,
    pub aliases: Aliases,
    pub sources: Vec<Source>,
    pub observations: Vec<Observation>,
    /// The names of the files among the facts that some task reads for itself.
    pub read_by_tasks: Vec<String>,
}

impl Repository {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let mut tree = Tree::walk(paths)?;
        let variables = Variables::of(&tree);
        let aliases = Aliases::of(&variables);
        let follow::Followed { mut sources, observations, read_by_tasks, unseen } =
            follow::everything(&tree, &variables);
        tree.unseen.extend(unseen);

        let deployed: HashSet<&Path> = sources.iter().filter_map(Source::file).collect();
        let any_deployed = sources.iter().any(|source| source.writes() != Writes::PartIfThere);
        let loose = tree.files.iter().filter(|path| !deployed.contains(path.as_path()));
        let loose: Vec<Source> = loose.filter_map(|path| Source::loose(path, &tree, any_deployed)).collect();
        sources.extend(loose);
        Ok(Self { tree, variables, aliases, sources, observations, read_by_tasks })
    }

    /// Whether there are plays, and each that gathers on other hosts has `become`.
    pub fn always_gathers_as_root(&self) -> bool {
        let switch = |play: &Node, name| play.get(name).and_then(flag::truth);
        let gathers = |play: &&Node| {
            play.get("hosts").is_some_and(|hosts| hosts.as_str() != Some("localhost"))
                && switch(play, "gather_facts") != Some(false)
        };
        let mut plays =
            self.tree.documents.iter().flat_map(|document| document.items()).filter(gathers).peekable();
        plays.peek().is_some()
            && plays.all(|play| switch(play, "become") == Some(true) && play.get("become_user").is_none())
    }
}
