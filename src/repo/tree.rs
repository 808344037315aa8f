//! A repository's files, less what git ignores, with its YAML parsed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::document::Document;
use super::reading;
use crate::parse::document::Limits;
use crate::parse::encoding;
use crate::parse::value::Node;
use crate::sys::read;

/// The file by which `factsd init` switches enforcement on.
pub const ENFORCEMENT_PLUGIN: &str = "factsd_enforce.py";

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
    settings: Vec<Setting>,
}

/// One line of an `ansible.cfg`, in the repository or above it.
struct Setting {
    directory: PathBuf,
    name: String,
    value: String,
}

pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Without `.` parts, so that one file has one path.
pub fn tidy(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != std::path::Component::CurDir).collect()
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
        let settings = settings_of(&files, roots);
        Ok(Self { files, documents, unseen, bare_roots, with_facts, has_tasks, by_directory, settings })
    }

    /// Not those further down.
    pub fn files_in(&self, directory: &Path) -> &[PathBuf] {
        self.by_directory.get(directory).map_or(&[], Vec::as_slice)
    }

    pub fn turns_enforcement_on(&self) -> bool {
        self.settings.iter().any(|Setting { directory, name, value }| match name.as_str() {
            "vars_plugins_enabled" => value.contains("factsd.core.enforce"),
            "vars_plugins" => {
                value.split(':').any(|path| directory.join(path.trim()).join(ENFORCEMENT_PLUGIN).is_file())
            }
            _ => false,
        })
    }

    /// Whether a play may find facts that an earlier run has gathered.
    pub fn caches_facts(&self) -> bool {
        self.settings
            .iter()
            .any(|setting| setting.name == "fact_caching" && !setting.value.ends_with("memory"))
    }

    pub fn gathers_only_when_asked(&self) -> bool {
        self.settings.iter().any(|setting| setting.name == "gathering" && setting.value == "explicit")
    }

    /// In a setting or a variable.
    pub fn sets_fact_path_to(&self, directory: &str) -> bool {
        let names_it = |line: &str| {
            line.contains("fact_path") && line.trim_end_matches(['/', '"', '\'', ' ']).ends_with(directory)
        };
        let variables = self.documents.iter().filter(|document| document.items().is_empty());
        self.settings.iter().any(|setting| names_it(&format!("{} = {}", setting.name, setting.value)))
            || variables.flat_map(|document| document.text.lines()).any(names_it)
    }
}

fn settings_of(files: &BTreeSet<PathBuf>, roots: &[PathBuf]) -> Vec<Setting> {
    let mut paths: Vec<PathBuf> = files.iter().filter(|path| name(path) == "ansible.cfg").cloned().collect();
    for root in roots.iter().filter_map(|root| std::path::absolute(root).ok()) {
        paths.extend(
            root.ancestors().map(|directory| directory.join("ansible.cfg")).find(|path| path.is_file()),
        );
    }
    let mut settings = Vec::new();
    for path in paths {
        let Ok((bytes, _)) = read::steady(&path, Limits::default().size) else { continue };
        for line in encoding::decode(&bytes).lines().filter(|line| !line.trim_start().starts_with(['#', ';']))
        {
            let Some((name, value)) = line.split(" ;").next().and_then(|line| line.split_once(['=', ':']))
            else {
                continue;
            };
            let directory = path.with_file_name("");
            settings.push(Setting {
                directory,
                name: name.trim().to_lowercase(),
                value: value.trim().into(),
            });
        }
    }
    settings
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
