//! Records of a run: the `ansible.posix` json and jsonl callbacks, and the events of ansible-runner and AWX.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indexmap::IndexMap;
use jiff::Timestamp;

use super::host::Host;
use super::pages::Pages;
use super::task_result;
use super::unknown::Cause;
use crate::facts::snapshot::Snapshot;
use crate::parse::date::{self, Moment};
use crate::parse::document::{Limits, SyntaxError};
use crate::parse::value::{Node, Span};
use crate::parse::{hash, json};
use crate::sys::batch::{Map, Take};
use crate::sys::clock::modified;
use crate::sys::directory::visible_names;
use crate::sys::read;

const DEPTH: usize = Limits::MAX_DEPTH / 4;

pub struct Events {
    pub path: PathBuf,
    /// The other files that hold pages of the same list.
    more_pages: Vec<PathBuf>,
}

impl Events {
    pub fn recognises(path: &Path) -> Result<bool> {
        let text = text_of(path)?;
        Ok(["\"plays\"", "\"_event\"", "\"event_data\""].iter().any(|mark| text.contains(mark)))
    }

    /// The `job_events` of this job, or of the newest job under a runner's directory.
    pub fn runner_events(path: &Path) -> Option<PathBuf> {
        let own = at_or_in(path, "job_events");
        if own.is_dir() {
            return Some(own);
        }
        let artifacts = at_or_in(path, "artifacts");
        let jobs = visible_names(&artifacts).unwrap_or_default();
        let events = jobs.iter().map(|job| artifacts.join(job).join("job_events"));
        events.filter(|events| events.is_dir()).max_by_key(|events| modified(events))
    }

    pub fn open(path: &Path) -> Result<Self> {
        match Self::runner_events(path) {
            Some(path) => Ok(Self { path, more_pages: Vec::new() }),
            None if path.is_dir() && !Self::holds_pages(path) => {
                bail!("{} holds no job_events", path.display())
            }
            None => Ok(Self { path: path.into(), more_pages: Vec::new() }),
        }
    }

    /// Whether it is a page of AWX's events, or a directory of those.
    pub fn holds_pages(path: &Path) -> bool {
        let first_in_it = || Some(path.join(visible_names(path).ok()?.first()?));
        let file = if path.is_dir() { first_in_it() } else { Some(path.into()) };
        let text = file.filter(|file| file.is_file()).and_then(|file| text_of(&file).ok());
        text.is_some_and(|text| text.contains("\"event_data\"") && Pages::default().add(&text))
    }

    /// None if there is no file.
    pub fn of_pages(files: &[&PathBuf]) -> Option<Self> {
        let (first, others) = files.split_first()?;
        Some(Self { path: first.into(), more_pages: others.iter().map(PathBuf::from).collect() })
    }

    /// Returns the hash of the files.
    pub fn hosts<T: Send>(&self, judge: Map<Host, T>, take: Take<T>) -> Result<String> {
        let mut run = Run { fallback_time: modified(&self.path), ..Run::default() };
        let mut pages = Pages::default();
        for file in self.files()? {
            let text = text_of(&file)?;
            if !pages.add(&text) {
                run.read(&text, &file)?;
            }
        }
        let (events, lacks_a_page) = pages.events()?;
        events.into_iter().for_each(|event| run.read_event(event));
        if run.hosts.is_empty() && !lacks_a_page {
            bail!("{} holds no host's result", self.path.display());
        }
        for host in run.hosts.into_values() {
            take(judge(host))?;
        }
        if lacks_a_page {
            take(judge(Host::new("(the rest)", Err(Cause::PageNotFetched(self.path.clone())))))?;
        } else if run.is_damaged || !run.has_ended {
            take(judge(Host::new("(the rest)", Err(Cause::RunCutShort(self.path.clone())))))?;
        }
        self.sha256()
    }

    /// A runner's events are a file each, whose name starts with a counter. Where a job's name was used
    /// again, two runs count from 1, and only their times tell them apart.
    fn files(&self) -> Result<Vec<PathBuf>> {
        if !self.path.is_dir() {
            return Ok([std::slice::from_ref(&self.path), &self.more_pages].concat());
        }
        let mut names = visible_names(&self.path)?;
        names.sort_by_cached_key(|name| {
            let counter = name.split('-').next().and_then(|counter| counter.parse::<u64>().ok());
            (created(&self.path.join(name)), counter)
        });
        Ok(names.iter().map(|name| self.path.join(name)).collect())
    }

    fn sha256(&self) -> Result<String> {
        if !self.path.is_dir() && self.more_pages.is_empty() {
            return Ok(read::sha256_of(&self.path)?);
        }
        let (mut listing, mut files) = (hash::Listing::default(), self.files()?);
        files.sort();
        for file in files {
            listing.add(&read::sha256_of(&file)?, &file.file_name().unwrap_or_default().to_string_lossy());
        }
        Ok(listing.sha256())
    }
}

/// The directory of this name in `path`, unless `path` is that directory itself.
fn at_or_in(path: &Path, name: &str) -> PathBuf {
    if path.ends_with(name) { path.into() } else { path.join(name) }
}

fn created(event: &Path) -> Option<Timestamp> {
    time_of(&json::parse_only(&text_of(event).ok()?, &["created"]).ok()?)
}

fn text_of(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read::named(path)?).0.into_owned())
}

#[derive(Default)]
struct Run {
    hosts: IndexMap<String, Host>,
    /// Whether the closing statistics were seen.
    has_ended: bool,
    is_damaged: bool,
    fallback_time: Timestamp,
}

impl Run {
    fn read(&mut self, text: &str, path: &Path) -> Result<()> {
        // Warnings may come before the JSON, and between its lines.
        let Some(first) = text.lines().find(|line| line.starts_with('{')) else { return Ok(()) };
        let is_one_document = first.trim_end() == "{";
        if is_one_document {
            let start = Span::of(first, text).range().start;
            let end = text.rfind("\n}").filter(|end| *end > start).map_or(text.len(), |end| end + 2);
            let document = json::parse_within(&text[start..end], text, DEPTH)
                .map_err(|error| SyntaxError::from(error).in_file(path.display(), text))?;
            self.event(document.root);
            return Ok(());
        }
        text.lines().filter(|line| line.starts_with("{\"")).for_each(|line| self.read_event(line));
        Ok(())
    }

    fn read_event(&mut self, text: &str) {
        match json::parse(text, DEPTH) {
            Ok(document) => self.event(document.root),
            Err(_) => self.is_damaged = true,
        }
    }

    fn event(&mut self, mut event: Node) {
        // The json callback nests its tasks, each of which has the shape of the jsonl callback's events.
        for mut play in event.take("plays").unwrap_or_default().into_items() {
            for task in play.take("tasks").unwrap_or_default().into_items() {
                self.event(task);
            }
        }
        let time = time_of(&event).unwrap_or(self.fallback_time);
        for result in event.take("hosts").unwrap_or_default().into_entries() {
            let gathers = is_gathering(result.node.get("action"));
            self.result(&result.key, gathers, result.node, time);
        }

        let mut runner_data = event.take("event_data").unwrap_or_default();
        if let (Some(host), Some(result)) = (runner_data.take("host"), runner_data.take("res")) {
            self.result(&host.to_string(), is_gathering(runner_data.get("task_action")), result, time);
        }

        let runner_event = event.get("event").and_then(Node::as_str);
        if runner_event == Some("playbook_on_start") {
            self.has_ended = false;
        }
        let is_runner_stats = runner_event == Some("playbook_on_stats");
        if let Some(stats) = event.get("stats").or(runner_data.get("processed").filter(|_| is_runner_stats)) {
            for host in stats.entries() {
                self.note_host(&host.key, Cause::NotGathered, time);
            }
            self.has_ended = true;
        }
    }

    /// Later facts replace earlier ones, and so does a later failure to gather them.
    fn result(&mut self, name: &str, gathers: bool, mut result: Node, time: Timestamp) {
        // A delegated task's facts are the delegate's, whose name is not always recorded. Any turn of a
        // loop may be delegated.
        let delegation = result.take("_ansible_delegated_vars");
        let is_looped = result.get("results").is_some() || result.get("ansible_loop_var").is_some();
        if is_looped || delegation.is_some() {
            let delegate = delegation.as_ref().and_then(|variables| variables.get("ansible_delegated_host"));
            if let Some(delegate) = delegate.filter(|_| gathers && !is_looped) {
                self.result(&delegate.to_string(), true, result, time);
            }
            self.note_host(name, Cause::NotGathered, time);
            return;
        }

        let went_wrong = result.get("msg").is_some() && result.get("skipped").is_none();
        match task_result::snapshot(result) {
            Ok(snapshot) => self.replace_host(name, Ok(snapshot), time),
            Err(cause) if gathers && went_wrong => self.replace_host(name, Err(cause), time),
            Err(cause) if gathers || matches!(cause, Cause::Unreachable(_)) => {
                self.note_host(name, cause, time)
            }
            // Another task's message may hold anything.
            Err(_) => self.note_host(name, Cause::NotGathered, time),
        }
    }

    /// Records that the host exists, unless more is known of it already.
    fn note_host(&mut self, name: &str, cause: Cause, time: Timestamp) {
        if !self.hosts.contains_key(name) {
            self.replace_host(name, Err(cause), time);
        }
    }

    fn replace_host(&mut self, name: &str, snapshot: Result<Snapshot, Cause>, time: Timestamp) {
        self.hosts.insert(name.into(), Host::new(name, snapshot).observed_at(time));
    }
}

fn time_of(event: &Node) -> Option<Timestamp> {
    let written =
        ["_timestamp", "created", "task.duration.end"].iter().find_map(|key| event.dig(key)?.as_str())?;
    date::parse(written, None).ok().map(Moment::start)
}

fn is_gathering(action: Option<&Node>) -> bool {
    let action = action.and_then(Node::as_str).unwrap_or_default();
    ["setup", "gather_facts", "local_facts"].iter().any(|module| action.ends_with(module))
}
