//! Tells what a path holds by looking at it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use rayon::slice::ParallelSliceMut;

use super::events::Events;
use super::history::Folder;
use super::store::Store;
use super::survey::Survey;
use crate::policy::hierarchy::Scope;
use crate::sys::ansible;
use crate::time;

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

    pub fn open(path: &Path, kind: Option<Kind>) -> Result<Self> {
        let directory = || Self::Directory {
            name: path.display().to_string(),
            paths: vec![path.into()],
            scope: Scope::new(),
        };
        let looks_like_a_survey =
            || path.extension().is_some_and(|ending| ending == "jsonl" || ending == "json");
        Ok(match kind {
            Some(Kind::Directory) => directory(),
            Some(Kind::Survey) if path.is_dir() => Self::Folder(Folder::open(path)?),
            Some(Kind::Survey) => Self::Survey(Survey::open(path)?),
            Some(Kind::Cache | Kind::Tree | Kind::Puppet) => Self::Store(Store::open(path, "")?),
            Some(Kind::Callback | Kind::Runner) => Self::Events(Events::open(path)?),
            None if !path.exists() && looks_like_a_survey() => bail!("{} does not exist", path.display()),
            None if !path.exists() => directory(),
            None => {
                return Self::open(
                    path,
                    Some(if path.is_dir() { kind_of_directory(path) } else { kind_of_file(path)? }),
                );
            }
        })
    }

    pub fn configured_cache() -> Result<Self> {
        let settings = ansible::configuration()?;
        let setting = |name: &str| settings.get(name).and_then(|value| value.as_str()).unwrap_or_default();
        let (plugin, path) = (setting("CACHE_PLUGIN"), setting("CACHE_PLUGIN_CONNECTION"));
        if !(plugin.ends_with("jsonfile") || plugin.ends_with("yaml")) || path.is_empty() {
            bail!(
                "Ansible's fact cache is `{plugin}`; factsd reads jsonfile and yaml, at `fact_caching_connection`"
            );
        }
        Store::open(crate::sys::expand(path).as_ref(), setting("CACHE_PLUGIN_PREFIX")).map(Self::Store)
    }

    pub fn time(&self) -> Timestamp {
        match self {
            Self::Directory { .. } => Timestamp::MAX,
            Self::Survey(survey) => survey.header.started,
            Self::Folder(folder) => folder.newest().header.started,
            Self::Store(store) => modified(&store.path),
            Self::Events(events) => modified(&events.path),
        }
    }

    /// What it is, and where.
    pub fn describe(&self) -> (&'static str, &Path) {
        match self {
            Self::Directory { paths, .. } => ("directory", paths.first().map_or(Path::new(""), |path| path)),
            Self::Survey(survey) => ("survey", &survey.path),
            Self::Folder(folder) => ("survey", &folder.newest().path),
            Self::Store(store) => ("stored facts", &store.path),
            Self::Events(events) => ("job output", &events.path),
        }
    }
}

pub(super) fn modified(path: &Path) -> Timestamp {
    use std::os::unix::fs::MetadataExt;
    time::from_second(path.metadata().map_or(0, |seen| seen.mtime()))
}

/// A directory's entries, sorted, without the hidden ones.
pub(super) fn entries(directory: &Path) -> Result<Vec<String>> {
    let names = std::fs::read_dir(directory).and_then(|entries| {
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    });
    let mut names: Vec<String> = names.with_context(|| format!("cannot list {}", directory.display()))?;
    names.retain(|name| !name.starts_with('.'));
    names.par_sort_unstable();
    Ok(names)
}

fn kind_of_file(path: &Path) -> Result<Kind> {
    Ok(match () {
        () if !path.is_file() => bail!("{} is neither a file nor a directory", path.display()),
        () if Survey::recognises(path) => Kind::Survey,
        () if Store::recognises(path) => Kind::Cache,
        () if Events::recognises(path)? => Kind::Callback,
        () => bail!(
            "{} is not a survey, stored facts or a callback's output; for one fact, name its directory",
            path.display()
        ),
    })
}

fn kind_of_directory(path: &Path) -> Kind {
    let listed = std::fs::read_dir(path).into_iter().flatten().flatten();
    let sample: Vec<PathBuf> = listed.take(200).map(|entry| entry.path()).collect();
    let has =
        |ending: &str| sample.iter().any(|entry| entry.extension().is_some_and(|found| found == ending));
    match () {
        () if has("fact") => Kind::Directory,
        () if Events::runner_events(path).is_some() => Kind::Runner,
        () if has("jsonl") => Kind::Survey,
        () if sample.iter().any(|entry| Store::recognises(entry)) || Store::below(path).is_some() => {
            Kind::Cache
        }
        () => Kind::Directory,
    }
}

/// Names each of several directories by the part of its path that differs: `hosts/db01/facts.d` is `db01`.
pub fn name_directories(sources: &mut [Source]) {
    let mut names: Vec<&mut String> = sources
        .iter_mut()
        .filter_map(|source| if let Source::Directory { name, .. } = source { Some(name) } else { None })
        .collect();
    let split = |name: &str| {
        name.trim_end_matches('/').split('/').map(String::from).collect::<std::collections::VecDeque<_>>()
    };
    let mut parts: Vec<_> = names.iter().map(|name| split(name)).collect();
    while parts.len() > 1 && parts.iter().all(|each| each.len() > 1) {
        if parts.iter().all(|each| each.back() == parts[0].back()) {
            parts.iter_mut().for_each(|each| _ = each.pop_back());
        } else if parts.iter().all(|each| each.front() == parts[0].front()) {
            parts.iter_mut().for_each(|each| _ = each.pop_front());
        } else {
            break;
        }
    }
    names.iter_mut().zip(parts).for_each(|(name, parts)| **name = Vec::from(parts).join("/"));
}
