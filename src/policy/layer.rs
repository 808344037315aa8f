//! One file of policy: `factsd.yml`, a level of its hierarchy, or a schema.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::parse::document::{Document, Limits, SyntaxError};
use crate::parse::value::{Node, Value};
use crate::parse::{encoding, hash, json, scalar, secret, yaml};
use crate::sys::{atomic, read};

/// The settings to which every level adds, so that a more specific one cannot drop a freeze by accident.
pub(super) const ADDED_UP: [&str; 3] = ["calendar", "marks", "flags"];
const WITH_REASONS: [&str; 3] = ["calendar", "marks", "ignore"];

#[derive(Default)]
pub struct Layer {
    pub path: PathBuf,
    /// None where there is no file.
    pub sha256: Option<String>,
    pub text: String,
    pub root: Node,
}

impl Layer {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = read::named(path)?;
        let text = encoding::decode(&bytes);
        let document = parse(path, &text).map_err(|error| error.in_file(path.display(), &text))?;
        if yaml::has_second_document(&text) {
            bail!("{}: it has a second YAML document, which would be ignored", path.display());
        }
        let mut root = document.root;
        // People write reasons in these, which reach reports and hosts.
        for entry in root.entries_mut().iter_mut().filter(|entry| WITH_REASONS.contains(&&*entry.key)) {
            secret::mask_within(&mut entry.node);
        }
        Ok(Self { path: path.into(), sha256: Some(hash::sha256(&bytes)), text, root })
    }

    pub fn mistake(&self, error: &SyntaxError) -> anyhow::Error {
        error.in_file(self.path.display(), &self.text)
    }

    /// The settings, with the path of each schema made independent of the working directory.
    pub fn settings(&self) -> Node {
        let mut root = self.root.clone();
        for schema in root.get_mut("schemas").into_iter().flat_map(Node::entries_mut) {
            if let Value::Text(path) = &mut schema.node.value {
                let beside = atomic::directory_of(&self.path).join(&*path);
                *path = std::path::absolute(&beside).unwrap_or(beside).to_string_lossy().into();
            }
        }
        // One entry stands for a list of one, and must be that before levels are joined.
        for entry in root.entries_mut().iter_mut().filter(|entry| ADDED_UP.contains(&&*entry.key)) {
            let items = entry.node.one_or_many().iter().filter(|item| !item.is_null()).cloned();
            entry.node.value = Value::List(items.collect());
        }
        root
    }
}

fn parse(path: &Path, text: &str) -> Result<Document, SyntaxError> {
    let limits = Limits::default();
    let document = if path.extension().is_some_and(|ending| ending == "json") {
        json::parse(text, limits.depth)?
    } else {
        yaml::parse(text, scalar::ansible, limits)?
    };
    document.refuse_repeats()?;
    Ok(document)
}
