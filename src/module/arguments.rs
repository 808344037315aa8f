//! A module's arguments. Ansible converts none for a binary module, so each may be typed or text.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail};
use strum::VariantNames;

use crate::facts::evidence::Dialect;
use crate::facts::options::{Options, Scripts};
use crate::freeze::recognise::flag;
use crate::freeze::recognise::inventory::Variables;
use crate::freeze::write::directory::Effect;
use crate::parse::document::{Limits, SyntaxError};
use crate::parse::text::suggestion;
use crate::parse::value::Node;
use crate::parse::{json, quantity};
use crate::policy::settings::Policy;
use crate::sys::{accounts, path};

/// What every module that collects facts takes.
pub const COLLECTING: &[&str] = &[
    "fact_path",
    "dialect",
    "custom_dir",
    "timeout",
    "jobs",
    "max_size",
    "max_total",
    "max_depth",
    "max_files",
];
pub const JUDGING: &[&str] = &["policy", "max_age"];

pub struct Arguments(Node);

#[derive(strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum State {
    Present,
    Absent,
}

impl Arguments {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).context("the module's arguments are not UTF-8")?;
        let document = json::parse(text, Limits::default().depth)
            .map_err(|error| SyntaxError::from(error).in_file("the module's arguments", text))?;
        let mut root = document.root;
        let root = root.take("ANSIBLE_MODULE_ARGS").unwrap_or(root);
        if !root.is_map() {
            bail!("the module's arguments are {}, not a JSON object", root.kind());
        }
        Ok(Self(root))
    }

    pub fn refuse_unknown(&self, module: &str, known: &[&[&str]]) -> Result<()> {
        let known = known.concat();
        let is_unknown = |key: &&str| !key.starts_with("_ansible_") && !known.contains(key);
        let unknown: Vec<&str> =
            self.0.entries().iter().map(|entry| entry.key.as_str()).filter(is_unknown).collect();
        if let Some(first) = unknown.first() {
            bail!(
                "Unsupported parameters for ({module}) module: {}; {}",
                unknown.join(", "),
                suggestion(first, &known)
            );
        }
        Ok(())
    }

    pub fn node(&self, name: &str) -> Option<&Node> {
        self.0.get(name).filter(|node| !node.is_null())
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.node(name).map(|node| scalar(name, node)).transpose()
    }

    pub fn parsed<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>> {
        self.text(name)?.map(|text| parse(&text).map_err(|why| anyhow!("bad `{name}`: {why}"))).transpose()
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        match self.node(name) {
            Some(node) => {
                flag::truth(node).with_context(|| format!("`{name}` must be true or false, not {node}"))
            }
            None => Ok(false),
        }
    }

    pub fn choice<T: FromStr + VariantNames>(&self, name: &str) -> Result<Option<T>> {
        self.parsed(name, |text| {
            text.parse().map_err(|_| format!("`{text}` is none of {}", T::VARIANTS.join(", ")))
        })
    }

    /// A list, also in the JSON text that `key=value` makes of one. `split` divides any other text.
    fn items(&self, name: &str, split: fn(&str) -> Vec<String>) -> Result<Option<Vec<String>>> {
        let Some(node) = self.node(name) else { return Ok(None) };
        let as_json = node.as_str().and_then(|text| json::parse(text, 1).ok());
        let list = as_json.as_ref().map_or(node, |document| &document.root);
        if !list.is_list() {
            return Ok(Some(split(&scalar(name, node)?)));
        }
        let items: Result<Vec<String>> = list.items().iter().map(|item| scalar(name, item)).collect();
        Ok(Some(items?))
    }

    pub fn list(&self, name: &str) -> Result<Option<Vec<String>>> {
        self.items(name, |text| text.split(',').map(String::from).collect())
    }

    /// A window may hold a comma, so it is never split.
    pub fn windows(&self, name: &str) -> Result<Option<Vec<String>>> {
        self.items(name, |text| vec![text.into()])
    }

    /// One of an argument's two names.
    pub fn either(&self, name: &str, alias: &str) -> Result<Option<String>> {
        match (self.text(name)?, self.text(alias)?) {
            (Some(_), Some(_)) => bail!("`{name}` and `{alias}` are the same argument; give one"),
            (one, other) => Ok(one.or(other)),
        }
    }

    pub fn wants_absent(&self) -> Result<bool> {
        Ok(matches!(self.choice("state")?, Some(State::Absent)))
    }

    pub fn effect(&self) -> Result<Effect> {
        Ok(if self.flag("_ansible_check_mode")? { Effect::Preview } else { Effect::Write })
    }

    /// The variables and the groups that the action plugins take from the inventory.
    pub fn inventory(&self) -> Result<(Option<Variables>, Vec<String>)> {
        let variables = self.node("_ansible_factsd_variables").cloned().map(Variables::Asked);
        Ok((variables, self.list("_ansible_factsd_groups")?.unwrap_or_default()))
    }

    /// A path may hold a comma, so it is never split. An empty one names nothing, as in `setup`.
    fn paths(&self, name: &str) -> Result<Option<Vec<PathBuf>>> {
        let Some(given) = self.items(name, |text| vec![text.into()])? else { return Ok(None) };
        Ok(Some(given.iter().filter(|text| !text.is_empty()).map(|text| path::expand(text).into()).collect()))
    }

    pub fn fact_paths(&self, dialect: Dialect) -> Result<Vec<PathBuf>> {
        Ok(self.paths("fact_path")?.unwrap_or_else(dialect.descriptor().default_directories))
    }

    /// The inventory's name for the host, which the action plugins pass.
    pub fn host_name(&self) -> Result<String> {
        Ok(self.text("_ansible_factsd_host")?.unwrap_or_else(accounts::host_name))
    }

    /// Whether an action plugin is calling, and will run the rules on what the module hands back.
    pub fn controller_audits(&self) -> Result<bool> {
        self.flag("_ansible_factsd_controller_audits")
    }

    pub fn collecting(&self, scripts: Scripts) -> Result<Options> {
        let defaults = Options::default();
        Ok(Options {
            dialect: self.choice("dialect")?.unwrap_or_default(),
            scripts,
            only: Vec::new(),
            custom_directories: self.paths("custom_dir")?.unwrap_or_default(),
            timeout: self.parsed("timeout", quantity::timeout)?.unwrap_or(defaults.timeout),
            jobs: self.parsed("jobs", quantity::positive)?.unwrap_or(defaults.jobs),
            max_total: self.parsed("max_total", quantity::size)?,
            limits: Limits {
                size: self.parsed("max_size", quantity::size)?.unwrap_or(defaults.limits.size),
                depth: self.parsed("max_depth", quantity::depth)?.unwrap_or(defaults.limits.depth),
                files: self.parsed("max_files", quantity::positive)?.unwrap_or(defaults.limits.files),
            },
        })
    }

    /// From the controller only: a file on the host would let it choose its own rules.
    pub fn policy(&self) -> Result<Policy> {
        self.policy_read_by(Policy::read_for_verdicts)
    }

    pub fn policy_read_by(&self, read: impl Fn(&Node) -> Result<Policy, SyntaxError>) -> Result<Policy> {
        let mut policy = match self.node("policy") {
            Some(settings) => read(settings).map_err(|error| anyhow!("bad `policy`: {}", error.message))?,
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
