//! What a module needs the rules for. The agent has no rules, so it leaves these steps to the controller.

use anyhow::Result;

use super::arguments::Arguments;
use crate::facts::evidence::Evidence;
use crate::freeze::write::writer::Draft;
use crate::parse::value::Node;

/// Not a trait: the optimiser would see its one implementation, and link every rule into the agent.
pub struct Auditor {
    /// The list that `local_facts` returns as `findings`.
    pub findings: fn(Evidence, &Arguments) -> Result<Node>,
    /// Refuses the new text of `exception.fact`, if the audit would flag the freeze in it.
    pub vet_freeze: fn(&Draft, &Arguments) -> Result<()>,
}
