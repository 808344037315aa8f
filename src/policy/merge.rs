//! How the values that several levels give for one key become one.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::layer::{ADDED_UP, Layer};
use super::shape::{choice, text};
use crate::parse::document::SyntaxError;
use crate::parse::value::{Node, Value};

#[derive(
    Clone, Copy, Debug, Default, Eq, PartialEq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[cfg_attr(feature = "controller", derive(clap::ValueEnum))]
#[strum(serialize_all = "lowercase")]
pub enum Merge {
    /// The most specific level that has the key
    #[default]
    First,
    /// One list of every level's items, most specific first
    Unique,
    /// One mapping of every level's top keys; the more specific wins
    Hash,
    /// Mappings merged at every depth, and lists joined; the more specific wins
    Deep,
}

impl Merge {
    /// `{merge: deep}`, `{merge: {strategy: deep}}` or just `deep`.
    pub(super) fn read(options: &Node) -> Result<Self, SyntaxError> {
        let node = options.dig("merge.strategy").or_else(|| options.get("merge")).unwrap_or(options);
        choice(&text(node)?, node.span, "merge")
    }

    /// What the most specific `lookup_options` says about the setting.
    pub(super) fn configured(layers: &[Arc<Layer>], setting: &str) -> Result<Self> {
        for layer in layers {
            if let Some(options) = layer.root.get("lookup_options").and_then(|all| all.get(setting)) {
                return Self::read(options).map_err(|error| layer.mistake(&error));
            }
        }
        Ok(if ADDED_UP.contains(&setting) { Self::Unique } else { Self::First })
    }

    /// `found` is most specific first.
    pub(super) fn apply(self, setting: &str, found: &[&Node]) -> Result<Option<Node>> {
        if let Some(unfit) = found.iter().find(|node| !self.takes(node)) {
            bail!("cannot merge `{setting}`: a {self} merge cannot take {}", unfit.kind());
        }
        let Some((least_specific, others)) = found.split_last() else { return Ok(None) };
        let fold = |merge: fn(Node, &Node) -> Node| {
            others.iter().rev().copied().fold((*least_specific).clone(), merge)
        };
        Ok(Some(match self {
            Self::First => found[0].clone(),
            Self::Unique => unique(found),
            Self::Hash => fold(hash),
            Self::Deep => fold(deep),
        }))
    }

    fn takes(self, node: &Node) -> bool {
        match self {
            Self::Unique => !node.is_map(),
            Self::Hash => node.is_map(),
            Self::First | Self::Deep => true,
        }
    }
}

fn unique(found: &[&Node]) -> Node {
    let mut items = Vec::new();
    for node in found {
        flatten_into(&mut items, node);
    }
    Value::List(items).into()
}

fn flatten_into(items: &mut Vec<Node>, node: &Node) {
    for item in node.items() {
        flatten_into(items, item);
    }
    if !node.is_list() && !items.contains(node) {
        items.push(node.clone());
    }
}

fn hash(mut low: Node, high: &Node) -> Node {
    for entry in high.entries() {
        low.set(&entry.key, entry.node.clone());
    }
    low
}

fn deep(mut low: Node, high: &Node) -> Node {
    match (&mut low.value, &high.value) {
        (_, Value::Null) => {}
        (Value::Map(_), Value::Map(entries)) => {
            for entry in entries {
                let merged = low
                    .get(&entry.key)
                    .map_or_else(|| entry.node.clone(), |below| deep(below.clone(), &entry.node));
                low.set(&entry.key, merged);
            }
        }
        (Value::List(items), Value::List(more)) => {
            for item in std::mem::take(items).iter().chain(more) {
                if !items.contains(item) {
                    items.push(item.clone());
                }
            }
        }
        _ => return high.clone(),
    }
    low
}
