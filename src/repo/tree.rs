//! A repository's files, less what git ignores, with its YAML parsed.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use rayon::prelude::*;

use crate::parse::document::Limits;
use crate::parse::text::Lines;
use crate::parse::value::{Node, Span};
use crate::parse::{encoding, scalar, yaml};
use crate::sys::read;

/// A playbook, a file of tasks or variables, or a template.
pub struct Document {
    pub path: PathBuf,
    pub text: String,
    /// None for a template.
    pub root: Option<Node>,
}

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
        Ok(Self { files, documents, unseen, bare_roots, with_facts, has_tasks })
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

#[derive(Eq, PartialEq)]
enum Format {
    Template,
    Yaml,
}

fn format_of(path: &Path) -> Option<Format> {
    let is_under = |name: &str| path.parent().is_some_and(|parent| parent.iter().any(|part| part == name));
    match path.extension().and_then(|ending| ending.to_str()) {
        _ if path.is_dir() => None,
        Some("j2" | "jinja" | "jinja2") => Some(Format::Template),
        _ if is_under("templates") => Some(Format::Template),
        Some("yml" | "yaml") => Some(Format::Yaml),
        Some("json") | None if is_under("group_vars") || is_under("host_vars") => Some(Format::Yaml),
        _ => None,
    }
}

/// None for a file that has nothing to do with facts, and an error for one that may but cannot be read.
fn open(path: &Path) -> Result<Option<Document>, String> {
    let Some(format) = format_of(path) else { return Ok(None) };
    log::info!("reading {}", path.display());
    let text = match read::steady(path, Limits::default().size) {
        Ok((bytes, _)) => encoding::decode(&bytes),
        Err(error) if format == Format::Yaml && path.exists() => {
            return Err(format!("{}: {error}", path.display()));
        }
        Err(_) => return Ok(None),
    };
    if format == Format::Template {
        let reads_facts = text.contains("ansible_local") || text.contains("ansible_facts");
        return Ok(reads_facts.then(|| Document { path: path.into(), text, root: None }));
    }
    match yaml::parse(&text, scalar::ansible, Limits::default()) {
        Ok(document) => Ok(Some(Document { path: path.into(), text, root: Some(document.root) })),
        Err(error) if text.contains("ansible_local") || text.contains(".fact") => {
            Err(error.in_file(path.display(), &text).to_string())
        }
        Err(_) => Ok(None),
    }
}

impl Document {
    /// Where part of a scalar's value is written. Quotes, escapes and folding come between, so the
    /// value's visible characters are matched against the file's in turn.
    pub fn locate(&self, scalar: &Node, part: Span) -> Span {
        let Some(value) = scalar.as_str() else { return scalar.span };
        let mut written = scalar.span.slice(&self.text).char_indices();
        let base = scalar.span.range().start;
        let (mut start, mut end) = (None, base);
        for (offset, wanted) in value.char_indices().filter(|(_, character)| !character.is_whitespace()) {
            if offset >= part.range().end {
                break;
            }
            let Some((at, _)) = written.find(|(_, character)| *character == wanted) else { break };
            if start.is_none() && offset >= part.range().start {
                start = Some(base + at);
            }
            end = base + at + wanted.len_utf8();
        }
        start.map_or(scalar.span, |start| Span::new(start, end))
    }

    /// `site.yml:12`
    pub fn cite(&self, span: Span) -> String {
        format!("{}:{}", self.path.display(), Lines::new(&self.text).locate(span.start as usize).0)
    }
}
