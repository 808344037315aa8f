//! One file of policy: `factsd.yml`, or a level of its hierarchy.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Policy;
use super::schema::References;
use crate::parse::{Limits, SyntaxError, encoding, json, scalar, yaml};
use crate::sys::{atomic, read};
use crate::value::{Node, Value};

#[derive(Default)]
pub struct Layer {
    pub path: PathBuf,
    pub text: String,
    pub root: Node,
}

impl Layer {
    pub fn open(path: &Path) -> Result<Self> {
        let text = encoding::decode(read::named(path)?);
        let limits = Limits::default();
        let document = match path.extension().is_some_and(|ending| ending == "json") {
            true => json::parse(&text, limits.depth).map_err(SyntaxError::from),
            false => yaml::parse(&text, scalar::ansible, limits),
        };
        let document = document.map_err(|error| error.in_file(path.display(), &text))?;
        if let Some(repeat) = document.repeats.first() {
            return Err(SyntaxError::new(format!("`{}` is written twice", repeat.path), repeat.again)
                .in_file(path.display(), &text));
        } else if yaml::has_second_document(&text) {
            bail!("{}: it has a second YAML document, which would be ignored", path.display());
        }
        Ok(Self { path: path.into(), text, root: document.root })
    }

    pub fn mistake(&self, error: &SyntaxError) -> anyhow::Error {
        error.in_file(self.path.display(), &self.text)
    }

    /// The settings, with the path of each schema made independent of the working directory.
    pub fn settings(&self) -> Node {
        let mut root = self.root.clone();
        if let Some(Node { value: Value::Map(mut schemas), span }) = root.get("schemas").cloned() {
            for entry in &mut schemas {
                if let Value::Text(path) = &mut entry.node.value {
                    let beside = atomic::directory_of(&self.path).join(&*path);
                    *path = std::path::absolute(&beside).unwrap_or(beside).to_string_lossy().into();
                }
            }
            root.set("schemas", Node { value: Value::Map(schemas), span });
        }
        root
    }

    /// The policy that this file alone would give.
    pub fn check(&self, rules: &[&str]) -> Result<Policy> {
        Policy::read(&self.settings(), rules, References::Files).map_err(|error| self.mistake(&error))
    }
}

/// What looking upward for `factsd.yml` found.
pub enum Found {
    Nothing,
    Trusted(PathBuf),
    /// Someone else's file, which could loosen the rules for whoever runs factsd below it.
    Foreign(PathBuf),
}

pub fn find_upward(start: &Path) -> Found {
    let uid = nix::unistd::geteuid().as_raw();
    let candidates = start
        .ancestors()
        .flat_map(|directory| ["factsd.yml", "factsd.yaml"].map(|name| directory.join(name)));
    for path in candidates {
        if let Ok(link) = path.symlink_metadata() {
            let owners = [link.uid(), path.metadata().map_or(uid, |target| target.uid())];
            return if owners.iter().all(|owner| [0, uid].contains(owner)) {
                Found::Trusted(path)
            } else {
                Found::Foreign(path)
            };
        }
    }
    Found::Nothing
}
