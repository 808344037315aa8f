//! Records of a run: the `ansible.posix` json and jsonl callbacks, and ansible-runner's events.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indexmap::IndexMap;
use jiff::Timestamp;

use super::source::{entries, modified};
use super::store::from_result;
use crate::host::Host;
use crate::parse::{Limits, SyntaxError, date, encoding, json};
use crate::sys::read;
use crate::value::{Node, Value};

const DEPTH: usize = Limits::MAX_DEPTH / 4;

pub struct Events {
    pub path: PathBuf,
}

impl Events {
    pub fn recognises(path: &Path) -> Result<bool> {
        let text = encoding::decode(read::named(path)?);
        Ok(["\"plays\"", "\"_event\"", "\"event_data\""].iter().any(|mark| text.contains(mark)))
    }

    /// The `job_events` of this job, or of the newest job under a runner's directory.
    pub fn runner_events(path: &Path) -> Option<PathBuf> {
        let own = [path.join("job_events"), path.into()]
            .into_iter()
            .find(|events| events.ends_with("job_events") && events.is_dir());
        let jobs =
            [path.join("artifacts"), path.into()].into_iter().filter(|jobs| jobs.ends_with("artifacts"));
        let events = jobs.flat_map(|jobs| {
            entries(&jobs).into_iter().flatten().map(move |job| jobs.join(job).join("job_events"))
        });
        own.or_else(|| events.filter(|events| events.is_dir()).max_by_key(|events| modified(events)))
    }

    pub fn open(path: &Path) -> Result<Self> {
        match Self::runner_events(path) {
            None if path.is_dir() => bail!("{} holds no job_events", path.display()),
            found => Ok(Self { path: found.unwrap_or_else(|| path.into()) }),
        }
    }

    pub fn hosts(&self) -> Result<Vec<Host>> {
        let mut run = Run {
            hosts: IndexMap::new(),
            is_whole: false,
            damaged: false,
            fallback_time: modified(&self.path),
        };
        if self.path.is_dir() {
            let mut names = entries(&self.path)?;
            names.sort_by_key(|name| name.split('-').next().and_then(|counter| counter.parse::<u64>().ok()));
            names.iter().try_for_each(|name| run.read(&self.path.join(name)))?;
        } else {
            run.read(&self.path)?;
        }
        if run.hosts.is_empty() {
            bail!("{} holds no host's result", self.path.display());
        }
        let cause = format!("{} is damaged or cut short, so hosts may be missing", self.path.display());
        let rest = (run.damaged || !run.is_whole).then(|| Host::new("(the rest)", Err(cause)));
        Ok(run.hosts.into_values().chain(rest).collect())
    }
}

struct Run {
    hosts: IndexMap<String, Host>,
    /// Whether the closing statistics were seen.
    is_whole: bool,
    damaged: bool,
    fallback_time: Timestamp,
}

impl Run {
    fn read(&mut self, path: &Path) -> Result<()> {
        let text = encoding::decode(read::named(path)?);
        // Warnings may come before the JSON, and between its lines.
        let Some(first) = text.lines().find(|line| line.starts_with('{')) else { return Ok(()) };
        if first.trim_end() == "{" {
            let body = &text[crate::value::Span::of(first, &text).start as usize
                ..text.rfind("\n}").map_or(text.len(), |end| end + 2)];
            let document = json::parse_within(body, &text, DEPTH)
                .map_err(|error| SyntaxError::from(error).in_file(path.display(), &text))?;
            self.event(document.root);
            return Ok(());
        }
        for line in text.lines().filter(|line| line.starts_with("{\"")) {
            match json::parse(line, DEPTH) {
                Ok(document) => self.event(document.root),
                Err(_) => self.damaged = true,
            }
        }
        Ok(())
    }

    fn event(&mut self, mut event: Node) {
        let items = |node: Option<Node>| {
            if let Some(Node { value: Value::List(items), .. }) = node { items } else { Vec::new() }
        };
        for mut play in items(event.take("plays")) {
            items(play.take("tasks")).into_iter().for_each(|task| self.event(task));
        }
        let written =
            ["_timestamp", "created", "task.duration.end"].iter().find_map(|key| event.dig(key)?.as_str());
        let time = written
            .and_then(|text| date::parse(text, None).ok())
            .map_or(self.fallback_time, date::Moment::start);
        if let Some(Node { value: Value::Map(results), .. }) = event.take("hosts") {
            for result in results {
                let action = result.node.get("action").map(ToString::to_string);
                self.result(&result.key, action, result.node, time);
            }
        }
        let is_stats = event.get("event").and_then(Node::as_str) == Some("playbook_on_stats");
        let mut data = event.take("event_data").unwrap_or_default();
        if let Some((host, result)) = data.take("host").zip(data.take("res")) {
            self.result(&host.to_string(), data.get("task_action").map(ToString::to_string), result, time);
        }
        if let Some(hosts) = event.get("stats").or_else(|| data.get("processed").filter(|_| is_stats)) {
            hosts.entries().iter().for_each(|host| self.result(&host.key, None, Node::default(), time));
            self.is_whole = true;
        }
    }

    /// Later facts replace earlier ones, and so does a later failure to gather them.
    fn result(&mut self, name: &str, action: Option<String>, mut result: Node, time: Timestamp) {
        let gathers = action.is_some_and(|action| {
            ["setup", "gather_facts", "local_facts"].iter().any(|module| action.ends_with(module))
        });
        // A delegated task's facts are the delegate's, whose name is not always recorded.
        // Any turn of a loop may be delegated.
        let delegate = result
            .get("_ansible_delegated_vars")
            .map(|known| known.get("ansible_delegated_host").map(ToString::to_string));
        let is_looped = ["results", "ansible_loop_var"].iter().any(|key| result.get(key).is_some());
        if is_looped || delegate.is_some() {
            if let Some(delegate) = delegate.flatten().filter(|_| gathers && !is_looped) {
                result.take("_ansible_delegated_vars");
                self.result(&delegate, Some("setup".into()), result, time);
            }
            return self.result(name, None, Node::default(), time);
        }
        let went_wrong = result.get("msg").is_some() && result.get("skipped").is_none();
        let snapshot = from_result(result);
        if snapshot.is_ok() || gathers && went_wrong || !self.hosts.contains_key(name) {
            // Another task's message may hold anything.
            let is_relevant = |cause: &String| gathers || cause.starts_with("unreachable");
            let snapshot = snapshot.map_err(|cause| {
                Some(cause).filter(is_relevant).unwrap_or_else(|| "its local facts were not gathered".into())
            });
            let mut host = Host::new(name, snapshot);
            host.observe(time);
            self.hosts.insert(name.into(), host);
        }
    }
}
