//! Finds the files that a task's `src` may name.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::tree::{self, Tree};
use super::variables::UNKNOWN;
use crate::facts::file_name::is_housekeeping;

pub struct Search<'a> {
    pub tree: &'a Tree,
    /// The file that holds the task.
    pub from: &'a Path,
    pub is_template: bool,
    /// The name on the host.
    pub deployed: &'a str,
}

impl Search<'_> {
    /// As Ansible searches: in the role, then beside the task, then further up.
    pub fn files(&self, src: &str) -> Vec<PathBuf> {
        let folder = if self.is_template { "templates" } else { "files" };
        // A wholly unknown `src`, such as a lookup, most likely leads to the file named after the fact.
        let src = if src.chars().all(|character| character == UNKNOWN) {
            format!("**/{}{}", self.deployed, if self.is_template { ".j2" } else { "" })
        } else {
            Pattern::escape(src)
        };
        let bases = self.from.ancestors().skip(1).take(if src.starts_with("**") { 2 } else { usize::MAX });
        let mut found = bases
            .flat_map(|base| [base.join(folder), base.into()])
            .map(|base| self.matching(&base, src.trim_end_matches('/')));
        found.find(|files| !files.is_empty()).unwrap_or_default()
    }

    fn matching(&self, base: &Path, src: &str) -> Vec<PathBuf> {
        let (mut base, mut src) = (base, src.trim_start_matches("./"));
        while let Some((parent, rest)) = base.parent().zip(src.strip_prefix("../")) {
            (base, src) = (parent, rest);
        }
        let Ok(pattern) = Pattern::new(&src.split(UNKNOWN).collect::<Vec<_>>().join("*").replace("***", "*"))
        else {
            return Vec::new();
        };
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let is_named = |path: &Path| {
            path.strip_prefix(base).is_ok_and(|inner| pattern.matches_path_with(inner, options))
        };
        // A loose pattern must not make facts of every other file beside them.
        let (folder, name) = src.rsplit_once('/').unwrap_or(("", src));
        let mut words = folder.split(|character: char| !character.is_alphanumeric());
        let has_its_own_folder = words.any(|word| word == "fact" || word == "facts")
            && (name.contains('.') || self.deployed.ends_with(".fact") && !self.deployed.contains(UNKNOWN));
        let is_likely = |path: &Path| {
            !name.contains(UNKNOWN)
                || tree::name(path).contains(".fact")
                || has_its_own_folder && !is_housekeeping(tree::name(path))
        };
        let below = self.tree.files.range(base.to_path_buf()..).take_while(|path| path.starts_with(base));
        below
            .filter(|path| is_likely(path) && (is_named(path) || path.parent().is_some_and(is_named)))
            .cloned()
            .collect()
    }
}
