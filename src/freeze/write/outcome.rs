//! What came of a request to freeze or to thaw.

use super::journal_entry::Entry;

pub enum Outcome {
    /// With the index of the record that now holds the freeze.
    Frozen(usize),
    /// The module has applied this length before, so the expiry stays.
    StillFrozen(usize),
    /// Each with the freezes, in words.
    Lifted(Vec<String>),
    Several(Vec<String>),
    NoneToLift,
}

pub struct Done {
    pub outcome: Outcome,
    /// The tickets of the records that it changed.
    pub named: Vec<Option<String>>,
    pub events: Vec<Entry>,
    pub warnings: Vec<String>,
}

impl From<Outcome> for Done {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, named: Vec::new(), events: Vec::new(), warnings: Vec::new() }
    }
}
