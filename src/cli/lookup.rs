use anyhow::{Result, anyhow};

use super::options::PolicyFlags;
use super::output::{say, tell};
use crate::audit::Exit;
use crate::policy::hierarchy::{Level, LevelState, Scope, configured_merge};
use crate::policy::{self, Merge};
use crate::value::Node;

/// Print a value of the policy as it is written, in JSON; exit 1 if it has none
#[derive(clap::Args)]
#[command(after_help = "Example:\n  factsd lookup max_age --scope host=db01 --scope groups=db,eu --explain")]
pub struct Lookup {
    /// A setting, or a dotted path into one
    key: String,
    /// Show each level that is tried
    #[arg(long)]
    explain: bool,
    /// How to combine the levels [default: as `lookup_options` says, or first]
    #[arg(long, value_enum)]
    merge: Option<Merge>,
    /// JSON is the only format
    #[arg(long, hide = true, value_parser = ["json"])]
    format: Option<String>,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Lookup {
    pub fn run(self) -> Result<Exit> {
        let levels = self.policy.load()?.levels(&Scope::new())?;
        let layers: Vec<_> = levels.iter().filter_map(Level::layer).cloned().collect();
        // A dotted key digs into the value that wins, unless it is a key as it stands.
        let is_literal = layers.iter().any(|layer| layer.root.get(&self.key).is_some());
        let (key, inner) = self
            .key
            .split_once('.')
            .filter(|_| !is_literal)
            .map_or((&*self.key, None), |(key, inner)| (key, Some(inner)));
        let merge = self.merge.map_or_else(|| configured_merge(&layers, key), Ok)?;
        let found: Vec<&Node> = layers.iter().filter_map(|layer| layer.root.get(key)).collect();
        let merged = merge
            .apply(&found)
            .map_err(|why| anyhow!("cannot merge `{key}`: {why}"))?
            .or_else(|| policy::default_value(key));
        let value = merged.as_ref().and_then(|value| inner.map_or(Some(value), |inner| value.dig(inner)));

        let mut lines = Vec::new();
        if self.explain {
            lines.push(format!("Looking up `{key}`, with merge `{}`:", merge.name()));
            let mut is_decided = false;
            for level in &levels {
                lines.push(format!("  {}", describe(level, key, is_decided)));
                is_decided |=
                    merge == Merge::First && level.layer().is_some_and(|layer| layer.root.get(key).is_some());
            }
            lines.extend(
                merged
                    .iter()
                    .filter(|_| found.is_empty())
                    .map(|default| format!("  the default: {}", default.to_json())),
            );
        }
        say(lines.into_iter().chain(value.map(Node::to_json)))?;
        if value.is_none() {
            tell(format!("the policy has no value for `{}`", self.key));
        }
        Ok(if value.is_some() { Exit::Clean } else { Exit::Findings })
    }
}

fn describe(Level { template, state }: &Level, key: &str, is_decided: bool) -> String {
    match state {
        LevelState::Skipped(why) => format!("{template}: skipped, since {why}"),
        LevelState::NoFile(path) => format!("{template}: no file {}", path.display()),
        LevelState::Found(layer) => {
            let path = layer.path.display().to_string();
            let place = if path == *template { path } else { format!("{template}: {path}") };
            match layer.root.get(key) {
                Some(value) => format!(
                    "{place} has {}{}",
                    value.to_json(),
                    if is_decided { ", which is overridden" } else { "" }
                ),
                None => format!("{place} has no such key"),
            }
        }
    }
}
