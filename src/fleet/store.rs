//! Stores with one file a host: Ansible's fact caches and `--tree`, and Puppet's facts.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use jiff::Timestamp;
use rayon::prelude::*;

use super::batch::{BATCH, Map, Take, pipeline};
use super::host::{Host, NotSeen};
use super::task_result;
use crate::facts::stored;
use crate::parse::date::{self, Moment};
use crate::parse::document::{Limits, SyntaxError};
use crate::parse::value::Node;
use crate::parse::{json, scalar, yaml};
use crate::sys::directory::visible_names;
use crate::sys::{clock, read};

/// What ansible-core 2.19 and later put before a host's name.
const SCHEMA_PREFIX: &str = "s1_";
const PAYLOAD: &str = "__payload__";
/// A cache holds much else, which is passed over without being built.
const WANTED: &[&str] = &[
    PAYLOAD,
    "ansible_local",
    "ansible_facts",
    "unreachable",
    "msg",
    "censored",
    "name",
    "values",
    "timestamp",
];

pub struct Store {
    pub path: PathBuf,
    directory: PathBuf,
    prefix: String,
    files: Vec<String>,
}

impl Store {
    pub fn recognises(path: &Path) -> bool {
        let Ok((root, _)) = load(path, None) else { return false };
        let is_marker = |key: &str| {
            key.starts_with("ansible_")
                || [PAYLOAD, "_ansible_facts_gathered", "unreachable", "censored"].contains(&key)
        };
        let is_result = root.get("changed").is_some() && root.get("msg").is_some();
        root.entries().iter().any(|entry| is_marker(&entry.key)) || is_puppet(&root) || is_result
    }

    /// Where Puppet or ansible-runner keeps the store, under a directory of its own.
    pub fn below(path: &Path) -> Option<PathBuf> {
        let holds_one = |inner: &PathBuf| {
            let names = visible_names(inner).unwrap_or_default();
            names.iter().take(20).any(|name| Self::recognises(&inner.join(name)))
        };
        ["facts", "fact_cache"].map(|name| path.join(name)).into_iter().find(holds_one)
    }

    /// `path` is the store, or one host's file in it.
    pub fn open(path: &Path, prefix: &str) -> Result<Self> {
        let (directory, mut files) = match path.file_name() {
            Some(name) if path.is_file() => (path.with_file_name(""), vec![name.to_string_lossy().into()]),
            _ => {
                let directory = Self::below(path).unwrap_or_else(|| path.into());
                let files = visible_names(&directory)?;
                (directory, files)
            }
        };
        let store = Self { path: path.into(), directory, prefix: prefix.into(), files: Vec::new() };
        files.retain(|file| file.starts_with(prefix));
        // An upgrade of Ansible leaves a host's old file beside its new one.
        files.par_sort_by(|one, other| store.by_host_then_newest(one, other));
        files.dedup_by(|later, first| store.host_name(later) == store.host_name(first));
        if files.is_empty() {
            bail!("{} holds no host's facts", path.display());
        }
        Ok(Self { files, ..store })
    }

    fn by_host_then_newest(&self, one: &str, other: &str) -> Ordering {
        let written = |file| (clock::modified(&self.directory.join(file)), file);
        self.host_name(one).cmp(self.host_name(other)).then_with(|| written(other).cmp(&written(one)))
    }

    fn host_name<'a>(&self, file: &'a str) -> &'a str {
        let name = file.strip_prefix(&self.prefix).unwrap_or(file);
        name.strip_prefix(SCHEMA_PREFIX).unwrap_or(name)
    }

    pub fn hosts<T: Send>(&self, judge: Map<Host, T>, take: Take<T>) -> Result<()> {
        let judge_all = |files: &&[String]| files.par_iter().map(|file| judge(self.host(file))).collect();
        pipeline(self.files.chunks(BATCH).map(Ok), judge_all, take)
    }

    fn host(&self, file: &str) -> Host {
        let path = self.directory.join(file);
        let unreadable =
            |name: &str, why| Host::new(name, Err(NotSeen::UnreadableRecord { path: path.clone(), why }));
        let mut name = self.host_name(file);
        let (mut root, modified) = match load(&path, Some(WANTED)) {
            Ok(loaded) => loaded,
            Err(why) => return unreadable(name, why),
        };
        if let Some(payload) = root.get(PAYLOAD).and_then(Node::as_str) {
            // In this format the host's name follows the schema's prefix, whatever comes before that.
            if self.prefix.is_empty()
                && let Some((_, after_prefixes)) = file.split_once(SCHEMA_PREFIX)
            {
                name = after_prefixes;
            }
            root = match json::parse_only(payload, WANTED) {
                Ok(root) => root,
                Err(error) => return unreadable(name, SyntaxError::from(error).message),
            };
        }
        if is_puppet(&root) {
            return puppet_host(root, file, modified);
        }
        Host::new(name, task_result::snapshot(root)).observed_at(modified)
    }
}

fn is_puppet(root: &Node) -> bool {
    root.get("name").is_some()
        && root.get("values").is_some_and(Node::is_map)
        && root.get("timestamp").is_some()
}

fn puppet_host(mut root: Node, file: &str, modified: Timestamp) -> Host {
    let name = root.get("name").map(ToString::to_string).unwrap_or_default();
    let written = root.get("timestamp").and_then(|text| date::parse(text.as_str()?, None).ok());
    let values = root.take("values").unwrap_or_default().into_entries();
    let snapshot =
        if values.is_empty() { Err(NotSeen::NoPuppetFacts) } else { Ok(stored::puppet(values, file)) };
    Host::new(name, snapshot).observed_at(written.map_or(modified, Moment::start))
}

/// A file's value and its mtime. Of JSON, `only` names the keys that are built.
fn load(path: &Path, only: Option<&[&str]>) -> Result<(Node, Timestamp), String> {
    let limits = Limits { size: 256 << 20, depth: Limits::MAX_DEPTH / 4, ..Limits::default() };
    let (bytes, metadata) = read::steady(path, limits.size).map_err(|error| error.to_string())?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let root = parse(&text, only, limits).map_err(|error| error.message)?;
    Ok((root, clock::mtime(&metadata)))
}

fn parse(text: &str, only: Option<&[&str]>, limits: Limits) -> Result<Node, SyntaxError> {
    if !text.trim_start().starts_with('{') {
        return Ok(yaml::parse(text, scalar::ansible, limits)?.root);
    }
    match only {
        Some(keys) => Ok(json::parse_only(text, keys)?),
        None => Ok(json::parse(text, limits.depth)?.root),
    }
}
