//! Tells what a path holds by looking at it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::events::Events;
use super::store::Store;
use crate::policy::level::Scope;
use crate::survey::as_of::AsOf;
use crate::survey::format::Survey;
use crate::survey::series::Folder;
use crate::sys::clock::modified;
use crate::sys::{ansible, path};
use anyhow::{Result, bail};
use jiff::Timestamp;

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
    /// ansible-runner's artifacts
    Runner,
    /// Puppet's stored facts
    Puppet,
}

/// What a report calls a source.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum SourceKind {
    Directory,
    Survey,
    #[strum(to_string = "stored facts")]
    StoredFacts,
    #[strum(to_string = "job output")]
    JobOutput,
}

pub enum Source {
    Directory { name: String, paths: Vec<PathBuf>, scope: Scope },
    Survey(Survey),
    Folder(Folder),
    Store(Store),
    Events(Events),
}

impl Source {
    /// This machine's own facts. Its hostname is its own to set, so it chooses no level of a policy.
    pub fn local(name: String, paths: Vec<PathBuf>) -> Self {
        Self::Directory { name, paths, scope: Scope::from([("host".into(), Vec::new())]) }
    }

    pub fn open(path: &Path, kind: Option<Kind>, as_of: AsOf) -> Result<Self> {
        let kind = match kind {
            Some(kind) => kind,
            None => kind_of(path)?,
        };
        Ok(match kind {
            Kind::Directory => Self::Directory {
                name: path.display().to_string(),
                paths: vec![path.into()],
                scope: Scope::new(),
            },
            Kind::Survey if path.is_dir() => Self::Folder(Folder::open(path, as_of)?),
            Kind::Survey => Self::Survey(Survey::open(path)?),
            Kind::Cache | Kind::Tree | Kind::Puppet => Self::Store(Store::open(path, "")?),
            Kind::Callback | Kind::Runner => Self::Events(Events::open(path)?),
        })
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
            Self::Folder(folder) => folder.newest.header.started,
            Self::Store(store) => modified(&store.path),
            Self::Events(events) => modified(&events.path),
        }
    }

    pub fn kind(&self) -> SourceKind {
        match self {
            Self::Directory { .. } => SourceKind::Directory,
            Self::Survey(_) | Self::Folder(_) => SourceKind::Survey,
            Self::Store(_) => SourceKind::StoredFacts,
            Self::Events(_) => SourceKind::JobOutput,
        }
    }

    pub fn folder(&self) -> Option<&Folder> {
        match self {
            Self::Folder(folder) => Some(folder),
            _ => None,
        }
    }

    /// The survey that it is, or stands for.
    pub fn survey(&self) -> Option<&Survey> {
        match self {
            Self::Survey(survey) => Some(survey),
            _ => self.folder().map(|folder| &folder.newest),
        }
    }

    /// Oldest first.
    pub fn earlier_surveys(&self) -> &[Survey] {
        self.folder().map_or(&[], |folder| &folder.earlier)
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Directory { paths, .. } => paths.first().map_or(Path::new(""), PathBuf::as_path),
            Self::Survey(survey) => &survey.path,
            Self::Folder(folder) => &folder.newest.path,
            Self::Store(store) => &store.path,
            Self::Events(events) => &events.path,
        }
    }
}

/// For the commands whose answer has no room for a source that is not there.
pub fn must_exist<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    match paths.into_iter().find(|path| path.symlink_metadata().is_err()) {
        Some(path) => bail!("{} does not exist", path.display()),
        None => Ok(()),
    }
}

fn kind_of(path: &Path) -> Result<Kind> {
    if path.is_dir() {
        return Ok(kind_of_directory(path));
    }
    if path.exists() {
        return kind_of_file(path);
    }
    if has_ending(path, "jsonl") || has_ending(path, "json") {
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
    let listed = std::fs::read_dir(path).into_iter().flatten().flatten();
    let sample: Vec<PathBuf> = listed.take(200).map(|entry| entry.path()).collect();
    if sample.iter().any(|entry| has_ending(entry, "fact")) {
        Kind::Directory
    } else if Events::runner_events(path).is_some() {
        Kind::Runner
    } else if sample.iter().any(|entry| has_ending(entry, "jsonl")) {
        Kind::Survey
    } else if sample.iter().any(|entry| Store::recognises(entry)) || Store::below(path).is_some() {
        Kind::Cache
    } else {
        Kind::Directory
    }
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found == ending)
}

/// Names each of several directories by the part of its path that differs: `hosts/db01/facts.d` is `db01`.
pub fn name_directories(sources: &mut [Source]) {
    let mut names = Vec::new();
    for source in sources {
        if let Source::Directory { name, .. } = source {
            names.push(name);
        }
    }
    let shortened =
        distinct_parts(names.iter().map(|name| name.trim_end_matches('/').split('/').collect()).collect());
    for (name, short) in names.into_iter().zip(shortened) {
        *name = short;
    }
}

/// Drops the parts that all the paths end in or start with, and leaves each at least one.
fn distinct_parts(mut paths: Vec<VecDeque<&str>>) -> Vec<String> {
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
