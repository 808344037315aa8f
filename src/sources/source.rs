//! Tells what a path holds by looking at it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::events::Events;
use super::store::Store;
use crate::policy::level::Scope;
use crate::survey::reader::Survey;
use crate::survey::series::is_named_as_a_survey;
use crate::sys::clock::modified;
use crate::sys::directory::visible_names;
use crate::sys::{ansible, path, read};

/// What a user can say that a path holds.
#[derive(Clone, Copy, Eq, PartialEq, clap::ValueEnum)]
pub enum Kind {
    /// A facts directory
    #[value(alias = "dir", alias = "facts")]
    Directory,
    /// A survey, or a folder of them
    #[value(alias = "surveys")]
    Survey,
    /// Ansible's jsonfile or yaml fact cache; with no path, the one that Ansible is set to use
    #[value(alias = "jsonfile", alias = "yaml")]
    Cache,
    /// The output of `ansible --tree`
    Tree,
    /// The output of the ansible.posix json or jsonl callback
    #[value(alias = "json", alias = "jsonl")]
    Callback,
    /// ansible-runner's artifacts, or pages of a job's events from AWX
    Runner,
    /// Puppet's stored facts
    Puppet,
}

pub enum Source {
    Directory { name: String, paths: Vec<PathBuf>, scope: Scope },
    Survey(Arc<Survey>),
    Store(Store),
    Events(Events),
}

impl Source {
    /// This machine's own facts. Its hostname is its own to set, so it chooses no level of a policy.
    pub fn local(name: &str, paths: Vec<PathBuf>) -> Self {
        Self::Directory { name: name.into(), paths, scope: Scope::from([("host".into(), Vec::new())]) }
    }

    /// What Ansible or Puppet has stored.
    pub fn stored(path: &Path, kind: Kind) -> Result<Self> {
        match kind {
            Kind::Callback | Kind::Runner => Events::open(path).map(Self::Events),
            _ => Store::open(path, "").map(Self::Store),
        }
    }

    pub fn configured_cache() -> Result<Self> {
        let settings = ansible::configuration()?;
        let setting = |name: &str| settings.get(name).and_then(|value| value.as_str()).unwrap_or_default();
        let (plugin, directory) = (setting("CACHE_PLUGIN"), setting("CACHE_PLUGIN_CONNECTION"));
        let is_readable = plugin.ends_with("jsonfile") || plugin.ends_with("yaml");
        if !is_readable || directory.is_empty() {
            bail!(
                "Ansible's fact cache is `{plugin}`; factsd reads jsonfile and yaml, at `fact_caching_connection`"
            );
        }
        Store::open(path::expand(directory).as_ref(), setting("CACHE_PLUGIN_PREFIX")).map(Self::Store)
    }

    pub fn time(&self) -> Timestamp {
        match self {
            Self::Directory { .. } => Timestamp::MAX,
            Self::Survey(survey) => survey.header.started,
            Self::Store(store) => modified(&store.path),
            Self::Events(events) => modified(&events.path),
        }
    }

    /// What a report calls it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Directory { .. } => "directory",
            Self::Survey(_) => "survey",
            Self::Store(_) => "stored facts",
            Self::Events(_) => "job output",
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Directory { paths, .. } => paths.first().map_or(Path::new(""), PathBuf::as_path),
            Self::Survey(survey) => &survey.path,
            Self::Store(store) => &store.path,
            Self::Events(events) => &events.path,
        }
    }
}

/// For the commands whose answer has no room for a source that is not there.
pub fn must_exist<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    match paths.into_iter().find(|path| path.symlink_metadata().is_err() && !read::is_a_pipe(path)) {
        Some(path) => bail!("{} does not exist", path.display()),
        None => Ok(()),
    }
}

pub fn kind_of(path: &Path) -> Result<Kind> {
    if path.is_dir() {
        return Ok(kind_of_directory(path));
    }
    if read::is_a_pipe(path) {
        return Ok(Kind::Survey);
    }
    if path.exists() {
        return kind_of_file(path);
    }
    if is_named_as_a_survey(&path.to_string_lossy())
        || path.extension().is_some_and(|ending| ending == "json")
    {
        bail!("{} does not exist", path.display());
    }
    Ok(Kind::Directory)
}

fn kind_of_file(path: &Path) -> Result<Kind> {
    if !path.is_file() {
        bail!("{} is neither a file nor a directory", path.display());
    }
    if Survey::recognises(path) {
        Ok(Kind::Survey)
    } else if Store::recognises(path) {
        Ok(Kind::Cache)
    } else if Events::recognises(path)? {
        Ok(Kind::Callback)
    } else {
        bail!(
            "{} is not a survey, stored facts or a callback's output; for one fact, name its directory",
            path.display()
        )
    }
}

fn kind_of_directory(path: &Path) -> Kind {
    let names = visible_names(path).unwrap_or_default();
    let mut surveys = names.iter().filter(|name| is_named_as_a_survey(name)).peekable();
    let has_jsonl = surveys.peek().is_some();
    let is_stored = |name: &String| Store::recognises(&path.join(name));
    let is_a_page = |name: &String| path.join(name).is_file() && Events::holds_pages(&path.join(name));
    if surveys.take(200).any(|name| Survey::recognises(&path.join(name))) {
        Kind::Survey
    } else if names.iter().any(|name| name.ends_with(".fact")) {
        Kind::Directory
    } else if Events::runner_events(path).is_some() || names.first().is_some_and(is_a_page) {
        Kind::Runner
    } else if has_jsonl {
        Kind::Survey
    } else if names.iter().take(200).any(is_stored) || Store::below(path).is_some() {
        Kind::Cache
    } else {
        Kind::Directory
    }
}

/// Names each of several directories by the part of its path that differs: `hosts/db01/facts.d` is `db01`.
pub fn distinct_names<'a>(directories: impl Iterator<Item = &'a PathBuf>) -> Vec<String> {
    let parts_of =
        |path: &PathBuf| path.to_string_lossy().trim_end_matches('/').split('/').map(String::from).collect();
    let mut paths: Vec<VecDeque<String>> = directories.map(parts_of).collect();
    while paths.len() > 1 && paths.iter().all(|parts| parts.len() > 1) {
        let drop_shared = if paths.iter().all(|parts| parts.back() == paths[0].back()) {
            VecDeque::pop_back
        } else if paths.iter().all(|parts| parts.front() == paths[0].front()) {
            VecDeque::pop_front
        } else {
            break;
        };
        for parts in &mut paths {
            drop_shared(parts);
        }
    }
    paths.into_iter().map(|parts| Vec::from(parts).join("/")).collect()
}
