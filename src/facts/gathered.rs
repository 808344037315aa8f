//! What a play receives: the facts, the warnings, and the faults that fail the task.

use super::evidence::{Directory, Listing};
use super::fault::SetupResponse;
use super::snapshot::{Fact, Snapshot};
use super::value::FactValue;
use crate::parse::document::Mapping;
use crate::parse::value::{Entry, Node};

/// Starts the error string of a fact for which `setup` has none. Ansible stores it, so never reword it.
pub const REFUSAL: &str = "error loading fact ";

#[derive(Clone, Copy, Default, Eq, PartialEq, strum::EnumString, strum::VariantNames)]
#[cfg_attr(feature = "controller", derive(clap::ValueEnum))]
#[strum(serialize_all = "lowercase")]
pub enum OnError {
    /// Warn where `setup` warns, and fail where it fails or hangs
    #[default]
    Stock,
    /// Fail on both
    Fail,
    /// Warn on both
    Warn,
}

impl OnError {
    fn fails(self, setup_stops: bool) -> bool {
        match self {
            Self::Stock => setup_stops,
            Self::Fail => true,
            Self::Warn => false,
        }
    }
}

#[derive(Default)]
pub struct Gathered {
    pub facts: Node,
    pub warnings: Vec<String>,
    pub failures: Vec<String>,
}

impl Gathered {
    pub fn new(snapshot: Snapshot, on_error: OnError) -> Self {
        let mut gathered = Self::default();
        for directory in &snapshot.directories {
            let Some(message) = directory.problem() else { continue };
            if on_error.fails(directory.listing == Listing::TooManyFiles) {
                gathered.failures.push(message);
            } else {
                gathered.warnings.push(message);
            }
        }

        let mut facts = Mapping::default();
        for fact in snapshot.facts {
            let stand_in = gathered.report_fault(&fact, &snapshot.directories, on_error);
            let value = fact.value.map(FactValue::into_node);
            match fact.name {
                Some(name) => facts.extend(stand_in.or(value).map(|value| Entry::new(name, value))),
                // Facter uses even what a failed script printed.
                None => facts.extend(value.unwrap_or_default().into_entries()),
            }
        }
        gathered.facts = Node::map(facts.entries);
        gathered
    }

    /// Returns what a play gets in place of the fact, if it has a fault that `setup` does not accept.
    fn report_fault(&mut self, fact: &Fact, directories: &[Directory], on_error: OnError) -> Option<Node> {
        let fault = fact.fault.as_ref().filter(|fault| fault.setup_response != SetupResponse::Accepts)?;
        let message = format!("{}: {}", fact.file.path(directories), fault.cause);
        let warning = match &fault.setup_response {
            SetupResponse::Warns(words) => words.clone(),
            _ => format!("{REFUSAL}{message}"),
        };
        let stand_in =
            if fault.setup_response == SetupResponse::Hides { Node::map([]) } else { Node::text(&warning) };
        if on_error.fails(fault.setup_response == SetupResponse::Stops) {
            self.failures.push(message);
        } else {
            self.warnings.push(warning);
        }
        Some(stand_in)
    }
}
