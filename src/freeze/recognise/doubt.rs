//! What looks like an attempt at a freeze, and cannot be read as one.

use super::layout;
use super::record::Source;
use crate::parse::secret;
use crate::parse::text::brief;
use crate::parse::value::Span;
use crate::policy::action::Action;
use crate::policy::field::Field;

/// Calling factsd's own records plain data would turn the guard off for every host.
pub fn can_be_plain_data(source: Source, key: &str) -> bool {
    match source {
        Source::Host(_) => key != layout::STEM && !layout::is_managed(key),
        Source::Inventory => !key.starts_with("factsd_"),
        Source::Calendar => false,
    }
}

#[derive(Clone, Debug)]
pub struct Doubt {
    pub source: Source,
    pub key: String,
    pub span: Span,
    pub kind: DoubtKind,
    /// What the freeze would block, if it is one. With no action, that is every change.
    pub only: &'static [Action],
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum DoubtKind {
    /// With the flag that it is near.
    Misspelt(String),
    /// With the value, as JSON.
    Unclear(String),
    NoFlag,
    /// A true `maintenance` or `locked`, which may or may not be meant to stop changes.
    Lock,
    /// With the flag, which is inside a value or on a line that is dropped.
    Buried(String),
    Unrendered,
    NotARecord,
    /// A field that says when the freeze is in force, or for what.
    Unreadable {
        field: Field,
        why: String,
    },
    Repeated,
    /// With the file that wins.
    Overridden(String),
    /// A store's `{}`, which is also what `setup` makes of a file that it cannot read.
    EmptyInStore,
    /// The variables beside one folder's playbooks. The key is that folder.
    UnreadableFolder,
}

impl DoubtKind {
    /// Whether the key's value is not the only one that was written for it.
    pub fn hides_a_value(&self) -> bool {
        matches!(self, Self::Repeated | Self::Overridden(_))
    }
}

impl Doubt {
    /// Whether the key may be no freeze at all, so that `not_flags` is a way out.
    pub fn may_be_plain_data(&self) -> bool {
        let is_in_a_record = matches!(
            self.kind,
            DoubtKind::Unreadable { .. }
                | DoubtKind::NotARecord
                | DoubtKind::EmptyInStore
                | DoubtKind::UnreadableFolder
        );
        can_be_plain_data(self.source, &self.key) && !is_in_a_record && !self.kind.hides_a_value()
    }
    pub fn message(&self) -> String {
        let key = &self.key;
        match &self.kind {
            DoubtKind::Misspelt(flag) => format!("`{key}` looks like a misspelt `{flag}`"),
            DoubtKind::Unclear(value) => {
                format!("the flag `{key}` is neither true nor false: {}", brief(&secret::masked_prose(value)))
            }
            DoubtKind::NoFlag => format!("`{key}` looks like a freeze, but has no flag"),
            DoubtKind::Lock => format!("`{key}` is true, which may mean that the host must not change"),
            DoubtKind::Buried(flag) => format!("`{flag}` is written in `{key}`, but is not read as a key"),
            DoubtKind::Unrendered => format!("`{key}` holds a template that was never rendered"),
            DoubtKind::NotARecord => format!("`{key}` is not a mapping of a freeze's fields"),
            DoubtKind::Unreadable { field, why } => {
                format!("the `{}` of the freeze `{key}` cannot be read: {why}", field.name())
            }
            DoubtKind::Repeated => format!("`{key}` is written twice, and the later one hides a flag"),
            DoubtKind::Overridden(by) => format!("the freeze `{key}` is overridden by {by}"),
            DoubtKind::UnreadableFolder => {
                format!(
                    "the variables beside the playbooks in `{key}` may declare a freeze, and could not be read"
                )
            }
            DoubtKind::EmptyInStore => {
                format!("`{key}` is `{{}}`, which may stand for an empty or unreadable file")
            }
        }
    }
}
