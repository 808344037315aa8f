//! A repository's files, less what git ignores, with its YAML parsed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::document::Document;
use super::reading;
use super::settings::Settings;
use crate::parse::value::Node;

pub struct Tree {
    pub files: BTreeSet<PathBuf>,
    pub documents: Vec<Arc<Document>>,
    /// What may hold facts or read them, but could not be read.
    pub unseen: Vec<String>,
    /// The directories that were named, if there is no play or task in any of them.
    pub bare_roots: HashSet<PathBuf>,
    /// The directories that hold a `.fact`.
    pub with_facts: HashSet<PathBuf>,
    pub has_tasks: bool,
    by_directory: HashMap<PathBuf, Vec<PathBuf>>,
    pub settings: Settings,
}

pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Without `.` parts, so that one file has one path.
pub fn tidy(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != std::path::Component::CurDir).collect()
}

/// False within a directory that holds other people's code, or tests. The path is from the project's top.
pub fn is_the_projects_own(path: &Path) -> bool {
    const OTHERS: [&str; 4] = ["roles", "ansible_collections", "site-packages", "molecule"];
    !path.iter().any(|part| OTHERS.iter().any(|name| part == *name))
}

impl Tree {
    pub fn walk(roots: &[PathBuf]) -> Result<Self> {
        let mut unseen = Vec::new();
        let files = list_files(roots, &mut unseen)?;
        let documents = reading::documents(&files, &mut unseen);
        let has_tasks = documents
            .iter()
            .flat_map(|document| &document.root)
            .any(|root| root.items().iter().any(Node::is_map));
        let with_facts = files
            .iter()
            .filter(|path| name(path).ends_with(".fact"))
            .filter_map(|path| Some(path.parent()?.into()))
            .collect();
        let bare_roots = roots.iter().filter(|_| !has_tasks).map(|root| tidy(root)).collect();
        let mut by_directory = HashMap::<PathBuf, Vec<PathBuf>>::new();
        for path in &files {
            by_directory.entry(path.parent().unwrap_or(path).into()).or_default().push(path.clone());
        }
        let settings = Settings::read(&files, roots);
        Ok(Self { files, documents, unseen, bare_roots, with_facts, has_tasks, by_directory, settings })
    }

    /// Not those further down.
    pub fn files_in(&self, directory: &Path) -> &[PathBuf] {
        self.by_directory.get(directory).map_or(&[], Vec::as_slice)
    }

    /// In a setting or a variable.
    pub fn sets_fact_path_to(&self, directory: &str) -> bool {
        let names_it = |text: &str| text.trim_end_matches(['/', '"', '\'', ' ']).ends_with(directory);
        let variables = self.documents.iter().filter(|document| document.items().is_empty());
        let lines =
            variables.flat_map(|document| document.text.lines()).filter(|line| line.contains("fact_path"));
        self.settings.all_named("fact_path").chain(lines).any(names_it)
    }
}

fn list_files(roots: &[PathBuf], unseen: &mut Vec<String>) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    let mut followed = HashSet::new();
    let mut pending = roots.to_vec();
    while let Some(root) = pending.pop() {
        if root.symlink_metadata().is_err() {
            bail!("{} does not exist", root.display());
        }
        log::info!("walking {}", root.display());
        for entry in walker(&root) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    unseen.push(error.to_string());
                    continue;
                }
            };
            let (path, is_root) = (entry.path(), entry.depth() == 0);
            if !is_root && entry.path_is_symlink() && is_outside_role(path, roots, &mut followed) {
                pending.push(path.into());
            } else if !path.is_dir() || !is_root && name(path).ends_with(".fact") {
                // A directory that is named like a fact is listed too, since it is a fault.
                files.insert(tidy(path));
            }
        }
    }
    Ok(files)
}

fn walker(root: &Path) -> ignore::Walk {
    let is_hidden_directory =
        |entry: &ignore::DirEntry| name(entry.path()).starts_with('.') && entry.path().is_dir();
    ignore::WalkBuilder::new(root)
        .hidden(false)
        // The user's global ignores are not the repository's, and finding them needs `getpwuid`.
        .git_global(false)
        .git_exclude(false)
        .require_git(false)
        .parents(is_in_git(root))
        .filter_entry(move |entry| entry.depth() == 0 || !is_hidden_directory(entry))
        .build()
}

/// A link in `roles/` to a role that would not be walked otherwise.
fn is_outside_role(link: &Path, roots: &[PathBuf], followed: &mut HashSet<PathBuf>) -> bool {
    let is_walked = |target: &Path| {
        roots.iter().filter_map(|root| root.canonicalize().ok()).any(|root| target.starts_with(root))
    };
    let is_role = link.is_dir() && link.parent().is_some_and(|parent| parent.ends_with("roles"));
    is_role && link.canonicalize().is_ok_and(|target| !is_walked(&target) && followed.insert(target))
}

fn is_in_git(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| path.ancestors().any(|directory| directory.join(".git").exists()))
}
