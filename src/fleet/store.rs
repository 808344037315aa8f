//! Stores with one file a host: Ansible's fact caches and `--tree`, and Puppet's facts.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::source::{entries, modified};
use super::{BATCH, Judge};
use crate::collect::stored;
use crate::host::Host;
use crate::parse::{Limits, SyntaxError, date, encoding, json, scalar, yaml};
use crate::snapshot::Snapshot;
use crate::sys::read;
use crate::time;
use crate::value::{Node, Value};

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
            entries(inner)
                .is_ok_and(|names| names.iter().take(20).any(|name| Self::recognises(&inner.join(name))))
        };
        ["facts", "fact_cache"].map(|name| path.join(name)).into_iter().find(holds_one)
    }

    pub fn open(path: &Path, prefix: &str) -> Result<Self> {
        let (directory, files) = match path.file_name().filter(|_| path.is_file()) {
            Some(name) => (path.with_file_name(""), vec![name.to_string_lossy().into()]),
            None => {
                let directory = Self::below(path).unwrap_or_else(|| path.into());
                let files = entries(&directory)?;
                (directory, files)
            }
        };
        let mut store = Self { path: path.into(), directory, prefix: prefix.into(), files: Vec::new() };
        let mut files = files;
        files.retain(|file| file.starts_with(prefix));
        // An upgrade of Ansible leaves a host's old file beside its new one.
        files.par_sort_by(|one, other| {
            let age = |file| modified(&store.directory.join(file));
            store
                .host_name(one)
                .cmp(store.host_name(other))
                .then_with(|| (age(other), other).cmp(&(age(one), one)))
        });
        files.dedup_by(|later, first| store.host_name(later) == store.host_name(first));
        if files.is_empty() {
            bail!("{} holds no host's facts", path.display());
        }
        store.files = files;
        Ok(store)
    }

    fn host_name<'a>(&self, file: &'a str) -> &'a str {
        let name = file.strip_prefix(&self.prefix).unwrap_or(file);
        name.strip_prefix(SCHEMA_PREFIX).unwrap_or(name)
    }

    pub fn hosts<T: Send>(&self, judge: Judge<T>, take: &mut dyn FnMut(T) -> Result<()>) -> Result<()> {
        // Each batch is taken while the next is judged.
        let mut judged = Vec::new();
        for batch in self.files.chunks(BATCH) {
            let mut next = Vec::new();
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = batch.par_iter().map(|file| judge(self.host(file))).collect());
                judged.drain(..).try_for_each(&mut *take)
            })?;
            judged = next;
        }
        judged.into_iter().try_for_each(take)
    }

    fn host(&self, file: &str) -> Host {
        let (path, mut name) = (self.directory.join(file), self.host_name(file));
        let unreadable = |name: &str, why: String| {
            Host::new(name, Err(format!("{} cannot be read: {why}", path.display())))
        };
        let (mut root, mut observed) = match load(&path, Some(WANTED)) {
            Ok(loaded) => loaded,
            Err(why) => return unreadable(name, why),
        };
        if let Some(payload) = root.get(PAYLOAD).and_then(Node::as_str) {
            name = file
                .split_once(SCHEMA_PREFIX)
                .filter(|_| self.prefix.is_empty())
                .map_or(name, |(_, name)| name);
            root = match json::parse_only(payload, WANTED) {
                Ok(root) => root,
                Err(error) => return unreadable(name, SyntaxError::from(error).message),
            };
        }
        let mut host = if is_puppet(&root) {
            let written = root.get("timestamp").and_then(|text| date::parse(text.as_str()?, None).ok());
            observed = written.map_or(observed, date::Moment::start);
            let name = root.get("name").map(ToString::to_string).unwrap_or_default();
            Host::new(name, stored::puppet(root.take("values").unwrap_or_default(), file))
        } else {
            Host::new(name, from_result(root))
        };
        host.observe(observed);
        host
    }
}

fn is_puppet(root: &Node) -> bool {
    root.get("name").is_some()
        && root.get("values").is_some_and(Node::is_map)
        && root.get("timestamp").is_some()
}

fn load(path: &Path, only: Option<&[&str]>) -> Result<(Node, jiff::Timestamp), String> {
    let limits = Limits { size: 256 << 20, depth: Limits::MAX_DEPTH / 4, ..Limits::default() };
    let (bytes, seen) = read::steady(path, limits.size).map_err(|error| error.to_string())?;
    let text = encoding::decode(bytes);
    let root = match only {
        _ if !text.trim_start().starts_with('{') => {
            yaml::parse(&text, scalar::ansible, limits).map(|read| read.root)
        }
        Some(keys) => json::parse_only(&text, keys).map_err(Into::into),
        None => json::parse(&text, limits.depth).map(|read| read.root).map_err(Into::into),
    };
    Ok((root.map_err(|error: SyntaxError| error.message)?, time::from_second(seen.mtime())))
}

/// From a host's cached facts, or from a task's result.
pub(super) fn from_result(mut result: Node) -> Result<Snapshot, String> {
    if let Some(local) =
        result.take("ansible_local").or_else(|| result.take("ansible_facts")?.take("ansible_local"))
    {
        return stored::ansible(if local.get("__ansible_type").is_some() { untagged(local) } else { local });
    }
    let said = result.dig("failed_modules.ansible.legacy.setup.msg").or_else(|| result.get("msg"));
    let said = said.map(|message| crate::text::brief(message.to_string().trim()).into_owned());
    Err(match said {
        _ if result.get("unreachable").is_some() => format!("unreachable: {}", said.unwrap_or_default()),
        _ if result.get("censored").is_some() => "its result is hidden by `no_log`".into(),
        Some(message) => format!("its facts were not gathered: {message}"),
        None => "its local facts were not gathered".into(),
    })
}

/// What `set_fact` caches is wrapped with its tags, at every depth.
fn untagged(mut node: Node) -> Node {
    if node.get("__ansible_type").is_some() {
        node = node.take("value").or_else(|| node.take("iso8601")).unwrap_or_default();
    }
    let unwrap = |inner: &mut Node| *inner = untagged(std::mem::take(inner));
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(unwrap),
        Value::Map(entries) => entries.iter_mut().map(|entry| &mut entry.node).for_each(unwrap),
        _ => {}
    }
    node
}
