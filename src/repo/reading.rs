//! Which files of a repository are Ansible's, and the documents that they hold.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::document::Document;
use super::inventory::{is_ini_inventory, is_named_as_an_inventory};
use crate::facts::file_name::is_housekeeping;
use crate::freeze::recognise::inventory::is_about_freezes;
use crate::parse::document::{Limits, SyntaxError};
use crate::parse::value::Node;
use crate::parse::{encoding, scalar, yaml};
use crate::sys::read;

const ANSIBLES_FOLDERS: [&str; 7] =
    ["tasks", "handlers", "defaults", "vars", "meta", "group_vars", "host_vars"];

#[derive(Eq, PartialEq)]
enum Format {
    Template,
    Yaml,
    Inventory,
}

enum Opened {
    Document(Document),
    /// It has nothing to do with facts.
    Unrelated,
    Unreadable(String),
    /// It is named as YAML, and is none. So it is broken, a template, or of another program's dialect.
    NotYaml(String, SyntaxError),
}

/// Adds to `unseen` each file that may hold facts or read them, and cannot be read.
pub fn documents(files: &BTreeSet<PathBuf>, unseen: &mut Vec<String>) -> Vec<Arc<Document>> {
    let (mut documents, mut not_yaml) = (Vec::new(), Vec::new());
    for (path, opened) in files.par_iter().map(|path| (path, open(path))).collect::<Vec<_>>() {
        match opened {
            Opened::Document(document) => documents.push(document),
            Opened::Unrelated => {}
            Opened::Unreadable(cause) => unseen.push(cause),
            Opened::NotYaml(text, error) => not_yaml.push((path, text, error)),
        }
    }
    let mut named = Named::default();
    if !not_yaml.is_empty() {
        documents.iter().flat_map(|document| &document.root).for_each(|root| named.add(root));
    }
    for (path, text, error) in not_yaml {
        let name = &*path.file_name().unwrap_or_default().to_string_lossy();
        let is_ansibles = path.parent().is_some_and(|parent| has_any(parent, &ANSIBLES_FOLDERS))
            || named.loaded.contains(name)
            || is_named_as_an_inventory(path) && !named.rendered.contains(name)
            || has_a_play(&text);
        if !is_ansibles && (named.rendered.contains(name) || has_a_statement(&text)) {
            documents.extend(reads_facts(&text).then(|| Document::new(path.clone(), text, None)));
        } else if names_facts(&text) || (is_ansibles || is_a_list(&text)) && !has_any(path, &["files"]) {
            unseen.push(error.in_file(path.display(), &text).to_string());
        }
    }
    documents.sort_by(|one, other| one.path.cmp(&other.path));
    documents.into_iter().map(Arc::new).collect()
}

fn has_any(path: &Path, folders: &[&str]) -> bool {
    path.iter().any(|part| folders.iter().any(|name| part == *name))
}

/// The words, files' names among them, of the tasks that render a template and of those that load YAML.
#[derive(Default)]
struct Named {
    rendered: HashSet<String>,
    loaded: HashSet<String>,
}

impl Named {
    fn add(&mut self, node: &Node) {
        for entry in node.entries() {
            let looks_one_up = || {
                entry
                    .node
                    .as_str()
                    .is_some_and(|text| text.contains("template'") || text.contains("template\""))
            };
            match entry.key.rsplit('.').next().unwrap_or_default() {
                "template" => add_words(node, &mut self.rendered),
                "include" | "include_tasks" | "import_tasks" | "import_playbook" | "include_vars"
                | "vars_files" => add_words(&entry.node, &mut self.loaded),
                _ if looks_one_up() => add_words(&entry.node, &mut self.rendered),
                _ => self.add(&entry.node),
            }
        }
        node.items().iter().for_each(|item| self.add(item));
    }
}

fn add_words(node: &Node, words: &mut HashSet<String>) {
    let is_a_break = |character: char| !character.is_alphanumeric() && !"._-".contains(character);
    words.extend(node.as_str().unwrap_or_default().split(is_a_break).map(String::from));
    let inner = node.items().iter().chain(node.entries().iter().map(|entry| &entry.node));
    inner.for_each(|node| add_words(node, words));
}

fn is_a_list(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("- "))
}

fn has_a_play(text: &str) -> bool {
    let has_key = |keys: &[&str]| {
        text.lines().any(|line| keys.iter().any(|key| line.trim_start_matches(['-', ' ']).starts_with(key)))
    };
    has_key(&["hosts:"]) && has_key(&["tasks:", "roles:", "pre_tasks:"])
}

fn has_a_statement(text: &str) -> bool {
    text.lines().any(|line| line.trim_start().starts_with("{%"))
}

fn reads_facts(template: &str) -> bool {
    ["ansible_local", "ansible_facts", "may_change", ".verdict"].iter().any(|word| template.contains(word))
}

fn names_facts(text: &str) -> bool {
    let words = text.split(|character: char| !character.is_alphanumeric() && !"._".contains(character));
    words.into_iter().any(|word| {
        word == "facts.d"
            || word.split('.').skip(1).any(|part| part == "fact")
            || word.split('.').any(|part| part == "ansible_local")
    })
}

fn format_of(path: &Path) -> Option<Format> {
    let is_under = |folders| path.parent().is_some_and(|parent| has_any(parent, folders));
    let format = match path.extension().and_then(|ending| ending.to_str()) {
        Some("j2" | "jinja" | "jinja2") => Format::Template,
        _ if is_under(&["templates"]) => Format::Template,
        Some("yml" | "yaml") => Format::Yaml,
        None if is_housekeeping(&path.file_name()?.to_string_lossy()) => return None,
        Some("json") | None if is_under(&["group_vars", "host_vars"]) => Format::Yaml,
        Some("json") if is_under(&["vars", "defaults"]) => Format::Yaml,
        _ if is_ini_inventory(path) => Format::Inventory,
        _ => return None,
    };
    (!path.is_dir()).then_some(format)
}

fn open(path: &Path) -> Opened {
    let is_dangling = || path.is_symlink() && !path.exists();
    let dangling = || Opened::Unreadable(format!("{}: it is a link that leads nowhere", path.display()));
    let Some(format) = format_of(path) else {
        let is_a_role = path.parent().is_some_and(|parent| parent.ends_with("roles"));
        return if is_a_role && is_dangling() { dangling() } else { Opened::Unrelated };
    };
    log::info!("reading {}", path.display());
    let text = match read::steady(path, Limits::default().size) {
        Ok((bytes, _)) => encoding::decode(&bytes),
        Err(_) if format == Format::Inventory => return Opened::Unrelated,
        Err(read::Error::TooLarge) if format == Format::Template => return Opened::Unrelated,
        Err(_) if is_dangling() => return dangling(),
        Err(error) => return Opened::Unreadable(format!("{}: {error}", path.display())),
    };
    let is_wanted = match format {
        Format::Template => reads_facts(&text),
        Format::Inventory => {
            text.split(|character: char| character.is_whitespace() || character == '=').any(is_about_freezes)
        }
        Format::Yaml => {
            return match yaml::parse(&text, scalar::ansible, Limits::default()) {
                Ok(parsed) => Opened::Document(Document::new(path.into(), text, Some(parsed.root))),
                Err(error) => Opened::NotYaml(text, error),
            };
        }
    };
    if is_wanted { Opened::Document(Document::new(path.into(), text, None)) } else { Opened::Unrelated }
}
