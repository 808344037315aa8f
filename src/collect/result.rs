//! What a play receives: the facts, the warnings, and the faults that fail the task.

use crate::evidence::Listing;
use crate::parse::Mapping;
use crate::snapshot::{Snapshot, Stock};
use crate::value::{Entry, Node, Value};

#[derive(Clone, Copy, Default, Eq, PartialEq, clap::ValueEnum)]
pub enum OnError {
    /// Warn where `setup` warns, and fail where it fails or hangs
    #[default]
    Stock,
    /// Fail on both
    Fail,
    /// Warn on both
    Warn,
}

pub struct Gathered {
    pub facts: Node,
    pub warnings: Vec<String>,
    pub failures: Vec<String>,
}

impl Gathered {
    pub fn new(snapshot: Snapshot, on_error: OnError) -> Self {
        let (mut facts, mut warnings, mut failures) = (Mapping::default(), Vec::new(), Vec::new());
        let mut report = |stops: bool, warning: String, failure: String| match (on_error, stops) {
            (OnError::Fail, _) | (OnError::Stock, true) => failures.push(failure),
            _ => warnings.push(warning),
        };
        for directory in &snapshot.directories {
            if let Some(message) = directory.problem() {
                report(directory.listing == Listing::TooManyFiles, message.clone(), message);
            }
        }
        for fact in snapshot.facts {
            let Some(fault) = fact.fault.as_ref().filter(|fault| fault.stock != Stock::Accepts) else {
                match (fact.name, fact.value) {
                    (Some(name), Some(value)) => _ = facts.insert(Entry::new(name, value)),
                    (None, Some(Node { value: Value::Map(entries), .. })) => {
                        entries.into_iter().for_each(|entry| _ = facts.insert(entry))
                    }
                    _ => {}
                }
                continue;
            };
            let message = format!("{}: {}", fact.file.path(&snapshot.directories), fault.cause);
            let warning = match &fault.stock {
                Stock::Warns(words) => words.clone(),
                _ => format!("{REFUSAL}{message}"),
            };
            // Facter uses what a failed script printed.
            fact.value
                .iter()
                .filter(|_| fact.name.is_none())
                .flat_map(Node::entries)
                .for_each(|entry| _ = facts.insert(entry.clone()));
            if let Some(name) = &fact.name {
                let value = if fault.stock == Stock::Hides { Node::map([]) } else { Node::text(&warning) };
                facts.insert(Entry::new(name.clone(), value));
            }
            report(fault.stock == Stock::Stops, warning, message);
        }
        Self { facts: Node::map(facts.entries), warnings, failures }
    }
}

/// Starts the error string of a fact for which `setup` has none.
pub const REFUSAL: &str = "error loading fact ";
