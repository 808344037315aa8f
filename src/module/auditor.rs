//! What a module needs the rules for. The agent has no rules, so it leaves these steps to the controller.

use anyhow::Result;

use super::arguments::Arguments;
use crate::facts::evidence::Evidence;
use crate::parse::value::Node;

pub trait Auditor {
    /// The list that `local_facts` returns as `findings`.
    fn findings(&self, evidence: Evidence, arguments: &Arguments) -> Result<Node>;

    /// Refuses the new text of `exception.fact`, if the audit would flag the freeze in it.
    fn vet_freeze(&self, text: &str, arguments: &Arguments) -> Result<()>;
}
