//! A repository's files, less what git ignores, with its YAML parsed.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use rayon::prelude::*;

use crate::finding::Finding;
use crate::parse::{Limits, encoding, scalar, yaml};
use crate::sys::read;
use crate::text::Lines;
use crate::value::{Node, Span};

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
        let (mut files, mut unseen, mut followed) = (BTreeSet::new(), Vec::new(), HashSet::new());
        let mut pending = roots.to_vec();
        while let Some(root) = &pending.pop() {
            if root.symlink_metadata().is_err() {
                bail!("{} does not exist", root.display());
            }
            // The user's global ignores are not the repository's, and finding them needs `getpwuid`.
            let mut walk = ignore::WalkBuilder::new(root);
            walk.hidden(false)
                .git_global(false)
                .git_exclude(false)
                .require_git(false)
                .parents(is_in_git(root));
            walk.filter_entry(|entry| {
                entry.depth() == 0 || !(name(entry.path()).starts_with('.') && entry.path().is_dir())
            });
            for entry in walk.build() {
                match entry {
                    Ok(entry)
                        if entry.depth() > 0
                            && entry.path_is_symlink()
                            && is_outside_role(entry.path(), roots, &mut followed) =>
                    {
                        pending.push(entry.into_path())
                    }
                    Ok(entry)
                        if entry.path().is_dir()
                            && (entry.depth() == 0 || !name(entry.path()).ends_with(".fact")) => {}
                    Ok(entry) => _ = files.insert(tidy(entry.path())),
                    Err(error) => unseen.push(error.to_string()),
                }
            }
        }
        let mut documents = Vec::new();
        for opened in files.par_iter().filter_map(|path| open(path)).collect::<Vec<_>>() {
            opened.map_or_else(|cause| unseen.push(cause), |document| documents.push(Arc::new(document)));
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

fn open(path: &Path) -> Option<Result<Document, String>> {
    let is_in = |names: &[&str]| {
        path.parent().is_some_and(|parent| parent.iter().any(|part| names.iter().any(|name| part == *name)))
    };
    let ending = path.extension().and_then(|ending| ending.to_str());
    let is_template = matches!(ending, Some("j2" | "jinja" | "jinja2")) || is_in(&["templates"]);
    let is_yaml = !is_template
        && (matches!(ending, Some("yml" | "yaml"))
            || ending.is_none_or(|ending| ending == "json") && is_in(&["group_vars", "host_vars"]));
    if !is_template && !is_yaml || path.is_dir() {
        return None;
    }
    let text = match read::steady(path, Limits::default().size) {
        Ok((bytes, _)) => encoding::decode(bytes),
        Err(error) => return (is_yaml && path.exists()).then(|| Err(format!("{}: {error}", path.display()))),
    };
    let reads_facts = text.contains("ansible_local") || text.contains("ansible_facts");
    let root = match is_yaml.then(|| yaml::parse(&text, scalar::ansible, Limits::default())) {
        None if reads_facts => None,
        Some(Ok(document)) => Some(document.root),
        Some(Err(error)) if text.contains("ansible_local") || text.contains(".fact") => {
            return Some(Err(error.in_file(path.display(), &text).to_string()));
        }
        _ => return None,
    };
    Some(Ok(Document { path: path.into(), text, root }))
}

impl Document {
    /// Where part of a scalar's value is written. Quotes, escapes and folding come between, so the
    /// value's visible characters are matched against the file's in turn.
    pub fn locate(&self, scalar: &Node, part: Span) -> Span {
        let Some(value) = scalar.as_str() else { return scalar.span };
        let mut written = scalar.span.slice(&self.text).char_indices();
        let (mut start, mut end) = (None, scalar.span.start as usize);
        for (offset, wanted) in value.char_indices().filter(|(_, character)| !character.is_whitespace()) {
            let Some((at, _)) =
                written.find(|(_, character)| *character == wanted).filter(|_| offset < part.end as usize)
            else {
                break;
            };
            end = scalar.span.start as usize + at + wanted.len_utf8();
            start = start.or((offset >= part.start as usize).then_some(end - wanted.len_utf8()));
        }
        start.map_or(scalar.span, |start| Span::new(start, end))
    }

    /// `site.yml:12`
    pub fn cite(&self, span: Span) -> String {
        format!("{}:{}", self.path.display(), Lines::new(&self.text).locate(span.start as usize).0)
    }

    pub fn place(&self, finding: Finding, span: Span) -> Finding {
        Finding { path: self.path.display().to_string(), ..finding }.at(&Lines::new(&self.text), span)
    }
}
