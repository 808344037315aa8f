//! The change to a fact's file that would mend a finding.

use crate::parse::value::Span;

#[derive(Clone, Debug, PartialEq)]
pub enum Fix {
    RemoveByteOrderMark,
    RemoveExecuteBit,
    AddExecuteBit,
    /// With LF line ends and no byte order mark.
    SaveScriptPlainly,
    RewriteAsJson,
    Edit(Vec<Edit>),
    /// With underscores for its hyphens.
    RenameFile,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// The dotted path of the key that it changes.
    pub key: String,
    pub span: Span,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    ToBoolean(bool),
    Rename(String),
    /// The key cannot have this name, because another key has it.
    NameIsTaken(String),
}

impl Fix {
    /// Whether it neither makes code run nor changes what plays see.
    pub fn is_safe(&self) -> bool {
        matches!(self, Self::RemoveByteOrderMark | Self::RemoveExecuteBit)
    }
}
