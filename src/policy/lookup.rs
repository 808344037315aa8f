//! One setting as it is written, with the levels that were tried on the way to it.

use anyhow::Result;

use super::hierarchy::{Level, Policies};
use super::level::Scope;
use super::merge::Merge;
use super::settings::default_value;
use crate::parse::value::Node;

pub struct Lookup {
    pub setting: String,
    pub merge: Merge,
    pub levels: Vec<Level>,
    /// The setting's default, if no level has it.
    pub default: Option<Node>,
    pub value: Option<Node>,
}

impl Lookup {
    /// A dotted key digs into the value that wins, unless it is a key as it stands.
    pub fn new(policies: &Policies, key: &str, merge: Option<Merge>) -> Result<Self> {
        let levels = policies.levels(&Scope::new())?;
        let layers: Vec<_> = levels.iter().filter_map(Level::layer).cloned().collect();
        let is_literal = layers.iter().any(|layer| layer.root.get(key).is_some());
        let (setting, inner) = match key.split_once('.') {
            Some((setting, inner)) if !is_literal => (setting, Some(inner)),
            _ => (key, None),
        };
        let merge = match merge {
            Some(merge) => merge,
            None => Merge::configured(&layers, setting)?,
        };

        let found: Vec<&Node> = layers.iter().filter_map(|layer| layer.root.get(setting)).collect();
        let default = default_value(setting).filter(|_| found.is_empty());
        let mut value = merge.apply(setting, &found)?.or_else(|| default.clone());
        if let Some(inner) = inner {
            value = value.and_then(|whole| whole.dig(inner).cloned());
        }
        Ok(Self { setting: setting.into(), merge, levels, default, value })
    }
}
