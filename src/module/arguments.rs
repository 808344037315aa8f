//! A module's arguments. Ansible converts none for a binary module, so each may be typed or text.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;

use crate::collect::{self, Options, Scripts};
use crate::evidence::Dialect;
use crate::exemption::flag;
use crate::parse::{Limits, json, quantity};
use crate::policy::Policy;
use crate::policy::schema::References;
use crate::rules;
use crate::sys::expand;
use crate::text::suggestion;
use crate::value::Node;

/// What every module that collects facts takes.
pub const COLLECTING: &[&str] =
    &["fact_path", "dialect", "custom_dir", "timeout", "jobs", "max_size", "max_depth", "max_files"];
pub const JUDGING: &[&str] = &["policy", "max_age"];

pub struct Arguments<'a>(&'a Node);

impl<'a> Arguments<'a> {
    pub fn new(module: &str, root: &'a Node, known: &[&[&str]]) -> Result<Self> {
        let known = known.concat();
        let is_unknown = |key: &&str| !key.starts_with("_ansible_") && !known.contains(key);
        let unknown: Vec<&str> =
            root.entries().iter().map(|entry| entry.key.as_str()).filter(is_unknown).collect();
        if let Some(first) = unknown.first() {
            bail!(
                "Unsupported parameters for ({module}) module: {}; {}",
                unknown.join(", "),
                suggestion(first, &known)
            );
        }
        Ok(Self(root))
    }

    fn node(&self, name: &str) -> Option<&Node> {
        self.0.get(name).filter(|node| !node.is_null())
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.node(name).map(|node| scalar(name, node)).transpose()
    }

    pub fn parsed<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>> {
        self.text(name)?.map(|text| parse(&text).map_err(|why| anyhow!("bad `{name}`: {why}"))).transpose()
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        let truth = self.node(name).map(|node| {
            flag::truth(node).with_context(|| format!("`{name}` must be true or false, not {node}"))
        });
        Ok(truth.transpose()?.unwrap_or(false))
    }

    pub fn choice<T: ValueEnum>(&self, name: &str) -> Result<Option<T>> {
        self.parsed(name, |text| {
            let choices: Vec<_> = T::value_variants().iter().filter_map(T::to_possible_value).collect();
            let names: Vec<&str> = choices.iter().map(|choice| choice.get_name()).collect();
            T::from_str(text, false).map_err(|_| format!("`{text}` is none of {}", names.join(", ")))
        })
    }

    /// A list, also in the JSON text that `key=value` makes of one. `split` divides any other text.
    fn items(&self, name: &str, split: fn(&str) -> Vec<String>) -> Result<Option<Vec<String>>> {
        let Some(node) = self.node(name) else { return Ok(None) };
        let quoted = node
            .as_str()
            .and_then(|text| json::parse(text, 1).ok())
            .map(|read| read.root)
            .filter(Node::is_list);
        match quoted.as_ref().unwrap_or(node) {
            list if list.is_list() => list.items().iter().map(|item| scalar(name, item)).collect(),
            other => scalar(name, other).map(|text| split(&text)),
        }
        .map(Some)
    }

    pub fn list(&self, name: &str) -> Result<Option<Vec<String>>> {
        self.items(name, |text| text.split(',').map(String::from).collect())
    }

    /// A path may hold a comma, so it is never split. An empty one names nothing, as in `setup`.
    pub fn fact_paths(&self, dialect: Dialect) -> Result<Vec<PathBuf>> {
        Ok(match self.items("fact_path", |text| vec![text.into()])? {
            Some(paths) => {
                paths.iter().filter(|path| !path.is_empty()).map(|path| expand(path).into()).collect()
            }
            None => collect::default_directories(dialect),
        })
    }

    /// The inventory's name for the host, which the action plugins pass.
    pub fn host_name(&self) -> Result<String> {
        Ok(self.text("_ansible_factsd_host")?.unwrap_or_else(crate::host::local_name))
    }

    pub fn collecting(&self, scripts: Scripts) -> Result<Options> {
        let (defaults, limits) = (Options::default(), Limits::default());
        Ok(Options {
            dialect: self.choice("dialect")?.unwrap_or_default(),
            scripts,
            only: Vec::new(),
            custom_directories: self
                .items("custom_dir", |text| vec![text.into()])?
                .iter()
                .flatten()
                .map(|path| expand(path).into())
                .collect(),
            timeout: self.parsed("timeout", quantity::timeout)?.unwrap_or(defaults.timeout),
            jobs: self.parsed("jobs", quantity::positive)?.unwrap_or(defaults.jobs),
            limits: Limits {
                size: self.parsed("max_size", quantity::size)?.unwrap_or(limits.size),
                depth: self.parsed("max_depth", quantity::depth)?.unwrap_or(limits.depth),
                files: self.parsed("max_files", quantity::positive)?.unwrap_or(limits.files),
            },
        })
    }

    /// From the controller only: a file on the host would let it choose its own rules.
    pub fn policy(&self) -> Result<Policy> {
        let mut policy = match self.node("policy") {
            Some(settings) => Policy::read(settings, &rules::names(), References::None)
                .map_err(|error| anyhow!("bad `policy`: {}", error.message))?,
            None => Policy::default(),
        };
        policy.max_age = self.parsed("max_age", quantity::duration)?.unwrap_or(policy.max_age);
        Ok(policy)
    }
}

fn scalar(name: &str, node: &Node) -> Result<String> {
    if !node.is_scalar() {
        bail!("`{name}` cannot take {}", node.kind());
    }
    Ok(node.to_string())
}
