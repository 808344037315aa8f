//! Stores with one file a host: Ansible's fact caches and `--tree`, Puppet's facts, and replies of AWX and ARA.

use std::borrow::Cow;
use std::cmp::{Ordering, Reverse};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, bail};
use jiff::Timestamp;
use rayon::prelude::*;
use regex::Regex;

use super::host::Host;
use super::task_result;
use super::unknown::Cause;
use crate::facts::snapshot::Snapshot;
use crate::facts::stored;
use crate::parse::cause::RESERVED_KEY;
use crate::parse::date::{self, Moment};
use crate::parse::document::{Limits, SyntaxError};
use crate::parse::skim;
use crate::parse::value::Node;
use crate::parse::{hash, json, scalar, yaml};
use crate::sys::batch::{BATCH, Map, Take, pipeline};
use crate::sys::directory::visible_names;
use crate::sys::{clock, read};

const LIMITS: Limits = Limits { size: 256 << 20, depth: Limits::MAX_DEPTH / 4, files: usize::MAX };
/// What ansible-core 2.19 and later put before a host's name.
const SCHEMA_PREFIX: &str = "s1_";
const REPORTED_PREFIX: &str = "ansible_facts";
/// Ansible names a file after its host alone, so one with this ending was saved from an API, such as AWX's.
const DOWNLOADED: &str = ".json";
const LOCAL: &str = "ansible_local";
const PAYLOAD: &str = "__payload__";
/// A cache holds much else, which is passed over without being built.
const WANTED: &[&str] = &[
    PAYLOAD,
    LOCAL,
    "ansible_facts",
    "unreachable",
    "msg",
    "censored",
    "name",
    "values",
    "timestamp",
    "facts",
    "updated",
];

pub struct Store {
    pub path: PathBuf,
    directory: PathBuf,
    prefix: String,
    files: Vec<String>,
}

impl Store {
    pub fn recognises(path: &Path) -> bool {
        let Ok((bytes, _)) = read::steady(path, LIMITS.size) else { return false };
        let Ok(root) = parse(&bytes, None) else { return false };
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
        // Ansible reports a default prefix that its file caches do not use.
        let is_unused = prefix == REPORTED_PREFIX && !files.iter().any(|file| file.starts_with(prefix));
        let prefix = if is_unused { "" } else { prefix };
        let store = Self { path: path.into(), directory, prefix: prefix.into(), files: Vec::new() };
        files.retain(|file| file.starts_with(prefix));
        // An upgrade of Ansible leaves a host's old file beside its new one.
        files.par_sort_by(|one, other| store.by_host_then_newest(one, other));
        files.dedup_by(|later, first| store.host_name(later) == store.host_name(first));
        if files.iter().take(20).any(|file| store.is_aras(file)) {
            files = store.newest_of_each_host(files);
        }
        if files.is_empty() {
            bail!("{} holds no host's facts", path.display());
        }
        Ok(Self { files, ..store })
    }

    fn is_aras(&self, file: &str) -> bool {
        let bytes = read::steady(&self.directory.join(file), LIMITS.size);
        bytes.is_ok_and(|(bytes, _)| parse(&bytes, Some(WANTED)).is_ok_and(|root| is_ara(&root)))
    }

    /// ARA has a reply for each run on a host, and only a reply's content names the host.
    fn newest_of_each_host(&self, files: Vec<String>) -> Vec<String> {
        let describe = |file: String| {
            let (_, host) = self.read(&file);
            (host.name, Reverse(host.observed), file)
        };
        let mut replies: Vec<_> = files.into_par_iter().map(describe).collect();
        replies.sort();
        replies.dedup_by(|later, first| later.0 == first.0);
        replies.into_iter().map(|(_, _, file)| file).collect()
    }

    fn by_host_then_newest(&self, one: &str, other: &str) -> Ordering {
        let written = |file| (clock::modified(&self.directory.join(file)), file);
        self.host_name(one).cmp(self.host_name(other)).then_with(|| written(other).cmp(&written(one)))
    }

    fn host_name<'a>(&self, file: &'a str) -> &'a str {
        let name = file.strip_prefix(&self.prefix).unwrap_or(file);
        let name = name.strip_prefix(SCHEMA_PREFIX).unwrap_or(name);
        name.strip_suffix(DOWNLOADED).unwrap_or(name)
    }

    /// Returns the hash of the files.
    pub fn hosts<T: Send>(&self, judge: Map<Host, T>, take: Take<T>) -> Result<String> {
        let read = |file: &str| {
            let (sha256, host) = self.read(file);
            let is_a_host = host.snapshot.is_ok() || !is_named_as_inventory_cache(file);
            (file.to_owned(), sha256, is_a_host.then(|| judge(host)))
        };
        let mut listing = hash::Listing::default();
        let batches = self.files.chunks(BATCH).map(Ok);
        pipeline(
            batches,
            |files| files.par_iter().map(String::as_str).map(read).collect(),
            &mut |(file, sha256, judged): (String, String, Option<T>)| {
                listing.add(&sha256, &file);
                judged.map_or(Ok(()), &mut *take)
            },
        )?;
        if self.path.is_file() { Ok(read::sha256_of(&self.path)?) } else { Ok(listing.sha256()) }
    }

    /// The file's hash, and its host.
    fn read(&self, file: &str) -> (String, Host) {
        match read::steady(&self.directory.join(file), LIMITS.size) {
            Ok((bytes, metadata)) => (hash::sha256(&bytes), self.host(file, &bytes, clock::mtime(&metadata))),
            Err(error) => (String::new(), self.unreadable(self.host_name(file), file, error.to_string())),
        }
    }

    fn unreadable(&self, name: &str, file: &str, why: String) -> Host {
        Host::new(name, Err(Cause::UnreadableRecord { path: self.directory.join(file), why }))
    }

    fn host(&self, file: &str, bytes: &[u8], modified: Timestamp) -> Host {
        let of_ansible = |snapshot, is_payload| {
            // In that format the host's name follows the schema's prefix, whatever comes before that.
            let name = match file.split_once(SCHEMA_PREFIX) {
                Some((_, after_prefixes)) if is_payload && self.prefix.is_empty() => after_prefixes,
                _ => self.host_name(file),
            };
            Host {
                may_be_older: file.ends_with(DOWNLOADED),
                ..Host::new(name, snapshot).observed_at(modified)
            }
        };
        if let Some((snapshot, is_payload)) = skim_cache(bytes) {
            return of_ansible(Ok(snapshot), is_payload);
        }
        match parse_wanted(bytes) {
            Ok((root, _)) if is_puppet(&root) => puppet_host(root, file, modified),
            Ok((root, _)) if is_ara(&root) => ara_host(root, modified),
            Ok((root, is_payload)) => of_ansible(task_result::snapshot(root), is_payload),
            Err(error) => self.unreadable(self.host_name(file), file, error.message),
        }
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
        if values.is_empty() { Err(Cause::NoPuppetFacts) } else { Ok(stored::puppet(values, file)) };
    Host::new(name, snapshot).observed_at(written.map_or(modified, Moment::start))
}

fn is_ara(root: &Node) -> bool {
    root.get("name").is_some()
        && root.get("unreachable").is_some()
        && root.get("facts").is_some_and(Node::is_map)
}

/// ARA keeps what one run gathered.
fn ara_host(mut root: Node, modified: Timestamp) -> Host {
    let name = root.get("name").map(ToString::to_string).unwrap_or_default();
    let updated = root.get("updated").and_then(|text| date::parse(text.as_str()?, None).ok());
    let snapshot = task_result::snapshot(root.take("facts").unwrap_or_default())
        .or_else(|_| task_result::snapshot(root));
    let host = Host::new(name, snapshot).observed_at(updated.map_or(modified, Moment::start));
    Host { may_be_older: updated.is_none(), ..host }
}

/// Inventory plugins cache under `ansible_inventory_`, and end each name in a short hash of their source.
fn is_named_as_inventory_cache(file: &str) -> bool {
    static NAME: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new("ansible_inventory_|_(k[0-9a-f]{6}|[0-9a-f]{5}s_[0-9a-f]{5})$").ok());
    NAME.as_ref().is_some_and(|name| name.is_match(file))
}

/// For the usual file of a JSON cache: its local facts, and whether they are inside a payload.
fn skim_cache(bytes: &[u8]) -> Option<(Snapshot, bool)> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.starts_with('{'))?;
    let payload = skim::sole_string(text, PAYLOAD);
    let local: Cow<str> = match payload {
        Some(payload) => {
            let escaped = skim::member::<true>(payload, LOCAL)?;
            serde_json::from_str::<String>(&format!("\"{escaped}\"")).ok()?.into()
        }
        None => skim::member::<false>(text, LOCAL)?.into(),
    };
    // Only the parser unwraps Ansible's tagged values.
    if local.contains(RESERVED_KEY) {
        return None;
    }
    Some((stored::ansible_from_text(&local)?, payload.is_some()))
}

/// For any other file: the keys that are wanted, and whether they are inside a payload.
fn parse_wanted(bytes: &[u8]) -> Result<(Node, bool), SyntaxError> {
    let root = parse(bytes, Some(WANTED))?;
    match root.get(PAYLOAD).and_then(Node::as_str) {
        Some(payload) => Ok((json::parse_only(payload, WANTED)?, true)),
        None => Ok((root, false)),
    }
}

/// Of JSON, `only` names the keys that are built.
fn parse(bytes: &[u8], only: Option<&[&str]>) -> Result<Node, SyntaxError> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if !text.trim_start().starts_with('{') {
        return Ok(yaml::parse(&text, scalar::ansible, LIMITS)?.root);
    }
    match only {
        Some(keys) => Ok(json::parse_only(&text, keys)?),
        None => Ok(json::parse(&text, LIMITS.depth)?.root),
    }
}
