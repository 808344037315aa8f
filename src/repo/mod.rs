//! An Ansible repository: the facts that it deploys, and the places where its plays read facts.

pub mod catalog;
mod deploy;
pub mod examine;
pub mod mode;
pub mod reference;
pub mod reviewed;
mod search;
pub mod source;
mod task;
pub mod template;
pub mod tree;
pub mod uses;
pub mod variables;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use source::{Source, Writes};
use tree::Tree;
use variables::Variables;

pub struct Repository {
    pub tree: Tree,
    pub variables: Variables,
    pub aliases: reference::Aliases,
    pub sources: Vec<Source>,
}

impl Repository {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let tree = Tree::walk(paths)?;
        let variables = Variables::of(&tree);
        let mut sources = deploy::sources(&tree, &variables);
        let deployed: HashSet<&Path> = sources.iter().filter_map(Source::file).collect();
        let any_deployed = sources.iter().any(|source| source.writes() != Writes::PartIfThere);
        let loose = tree.files.iter().filter(|path| !deployed.contains(path.as_path()));
        let loose: Vec<Source> = loose.filter_map(|path| Source::loose(path, &tree, any_deployed)).collect();
        sources.extend(loose);
        Ok(Self { tree, aliases: reference::Aliases::of(&variables), variables, sources })
    }
}
