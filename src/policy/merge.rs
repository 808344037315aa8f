//! How the values that several levels give for one key become one.

use super::read::{one_of, text};
use crate::parse::SyntaxError;
use crate::value::{Node, Value};

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, clap::ValueEnum)]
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
    const NAMES: [&str; 4] = ["first", "unique", "hash", "deep"];

    /// `{merge: deep}`, `{merge: {strategy: deep}}` or just `deep`.
    pub(super) fn read(options: &Node) -> Result<Self, SyntaxError> {
        let node = options.dig("merge.strategy").or_else(|| options.get("merge")).unwrap_or(options);
        Ok([Self::First, Self::Unique, Self::Hash, Self::Deep]
            [one_of(&text(node)?, node.span, "merge", &Self::NAMES)?])
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// `found` is most specific first.
    pub fn apply(self, found: &[&Node]) -> Result<Option<Node>, String> {
        let refusal = |node: &&Node| format!("a {} merge cannot take {}", self.name(), node.kind());
        let unfit = |node: &&&Node| match self {
            Self::Unique => node.is_map(),
            Self::Hash => !node.is_map(),
            Self::First | Self::Deep => false,
        };
        if let Some(node) = found.iter().find(unfit) {
            return Err(refusal(node));
        }
        let least_first = found.iter().rev().map(|node| (*node).clone());
        Ok(match self {
            Self::First => found.first().map(|node| (*node).clone()),
            Self::Unique => (!found.is_empty()).then(|| {
                let mut items = Vec::new();
                found.iter().for_each(|node| flatten_into(&mut items, node));
                Value::List(items).into()
            }),
            Self::Hash => least_first.reduce(|mut low, high| {
                high.entries().iter().for_each(|entry| low.set(&entry.key, entry.node.clone()));
                low
            }),
            Self::Deep => least_first.reduce(|low, high| deep(low, &high)),
        })
    }
}

fn flatten_into(items: &mut Vec<Node>, node: &Node) {
    if node.is_list() {
        node.items().iter().for_each(|item| flatten_into(items, item));
    } else if !items.contains(node) {
        items.push(node.clone());
    }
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
