//! The policy's own freezes, which hold for every host that it covers.

use super::field::Field;
use super::shape::{Result, mapping};
use crate::parse::document::SyntaxError;
use crate::parse::value::Node;

/// Checks the names in an entry. Its dates and windows are judged as those of any freeze are.
pub(super) fn read_entry(node: &Node) -> Result<Node> {
    let mut has_reason = false;
    for entry in mapping(node, "an entry of `calendar`")?.iter().filter(|entry| entry.key != "frozen") {
        let field = Field::named(&entry.key, entry.key_span)?;
        has_reason |= field == Field::Reason && !entry.node.is_null();
    }
    if !has_reason {
        return Err(SyntaxError::new("an entry of `calendar` needs a `reason`", node.span));
    }
    Ok(node.clone())
}
