//! A repository's files, less what git ignores, with its YAML parsed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::document::Document;
use super::inventory::is_ini_inventory;
use crate::freeze::recognise::inventory::is_about_freezes;
use crate::parse::document::Limits;
use crate::parse::value::Node;
use crate::parse::{encoding, scalar, yaml};
use crate::sys::read;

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
    /// The settings in each `ansible.cfg`, in the repository or above it.
    settings: Vec<String>,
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
        let mut documents = Vec::new();
        for opened in files.par_iter().map(|path| open(path)).collect::<Vec<_>>() {
            match opened {
                Ok(document) => documents.extend(document.map(Arc::new)),
                Err(cause) => unseen.push(cause),
            }
        }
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
        self.settings
            .iter()
            .any(|line| line.starts_with("vars_plugins_enabled") && line.contains("factsd.core.enforce"))
    }

    /// In a setting or a variable.
    pub fn sets_fact_path_to(&self, directory: &str) -> bool {
        let names_it = |line: &str| {
            line.contains("fact_path") && line.trim_end_matches(['/', '"', '\'', ' ']).ends_with(directory)
        };
        let variables = self.documents.iter().filter(|document| document.items().is_empty());
        self.settings.iter().any(|line| names_it(line))
            || variables.flat_map(|document| document.text.lines()).any(names_it)
    }
}

fn settings_of(files: &BTreeSet<PathBuf>, roots: &[PathBuf]) -> Vec<String> {
    let mut paths: Vec<PathBuf> = files.iter().filter(|path| name(path) == "ansible.cfg").cloned().collect();
    for root in roots.iter().filter_map(|root| std::path::absolute(root).ok()) {
        paths.extend(
            root.ancestors().map(|directory| directory.join("ansible.cfg")).find(|path| path.is_file()),
        );
    }
    let texts = paths.iter().filter_map(|path| read::steady(path, Limits::default().size).ok());
    let lines = |(bytes, _): (Vec<u8>, _)| {
        encoding::decode(&bytes).lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>()
    };
    texts.flat_map(lines).filter(|line| !line.starts_with(['#', ';'])).collect()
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

#[derive(Eq, PartialEq)]
enum Format {
    Template,
    Yaml,
    Inventory,
}

fn format_of(path: &Path) -> Option<Format> {
    let is_under = |name: &str| path.parent().is_some_and(|parent| parent.iter().any(|part| part == name));
    match path.extension().and_then(|ending| ending.to_str()) {
        _ if path.is_dir() => None,
        Some("j2" | "jinja" | "jinja2") => Some(Format::Template),
        _ if is_under("templates") => Some(Format::Template),
        Some("yml" | "yaml") => Some(Format::Yaml),
        Some("json") | None if is_under("group_vars") || is_under("host_vars") => Some(Format::Yaml),
        Some("json") if is_under("vars") || is_under("defaults") => Some(Format::Yaml),
        _ if is_ini_inventory(path) => Some(Format::Inventory),
        _ => None,
    }
}

/// None for a file that has nothing to do with facts, and an error for one that may but cannot be read.
fn open(path: &Path) -> Result<Option<Document>, String> {
    let is_dangling = path.is_symlink() && !path.exists();
    let Some(format) = format_of(path) else {
        let is_a_role = path.parent().is_some_and(|parent| parent.ends_with("roles"));
        return if is_dangling && is_a_role { Err(dangling(path)) } else { Ok(None) };
    };
    log::info!("reading {}", path.display());
    let text = match read::steady(path, Limits::default().size) {
        Ok((bytes, _)) => encoding::decode(&bytes),
        Err(_) if format == Format::Inventory => return Ok(None),
        Err(read::Error::TooLarge) if format == Format::Template => return Ok(None),
        Err(_) if is_dangling => return Err(dangling(path)),
        Err(error) => return Err(format!("{}: {error}", path.display())),
    };
    let is_wanted = match format {
        Format::Template => ["ansible_local", "ansible_facts", "may_change", ".verdict"]
            .iter()
            .any(|word| text.contains(word)),
        Format::Inventory => {
            text.split(|character: char| character.is_whitespace() || character == '=').any(is_about_freezes)
        }
        Format::Yaml => return open_yaml(path, text),
    };
    Ok(is_wanted.then(|| Document::new(path.into(), text, None)))
}

fn dangling(path: &Path) -> String {
    format!("{}: it is a link that leads nowhere", path.display())
}

fn open_yaml(path: &Path, text: String) -> Result<Option<Document>, String> {
    const ANSIBLES: [&str; 7] = ["tasks", "handlers", "defaults", "vars", "meta", "group_vars", "host_vars"];
    let error = match yaml::parse(&text, scalar::ansible, Limits::default()) {
        Ok(document) => return Ok(Some(Document::new(path.into(), text, Some(document.root)))),
        Err(error) => error,
    };
    // Other programs' YAML is often a template, or of a dialect of their own.
    let is_in_ansibles_place = path.iter().any(|part| ANSIBLES.iter().any(|name| part == *name));
    let is_a_list = text.lines().any(|line| line.starts_with("- "));
    let is_ansibles = (is_in_ansibles_place || is_a_list) && !path.iter().any(|part| part == "files");
    if is_ansibles || ["ansible_local", ".fact", "facts.d"].iter().any(|word| text.contains(word)) {
        return Err(error.in_file(path.display(), &text).to_string());
    }
    Ok(None)
}
