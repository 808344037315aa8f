//! A report that is filed as a whole: a cover, and tables with their titles.

use super::table::Table;

pub struct Cover {
    pub title: String,
    /// What a reader must know before any count, such as the period and the scope.
    pub terms: Vec<(&'static str, String)>,
    pub counts: Vec<Tally>,
    /// What was read and what could not be, and what it was all judged by.
    pub coverage: Vec<String>,
    pub judged_by: Vec<String>,
}

/// How many things of one kind are in each state.
pub struct Tally {
    pub title: &'static str,
    pub by_state: Vec<(&'static str, usize)>,
}

pub struct Section {
    pub id: &'static str,
    /// It also names its sheet, so it has at most 31 characters.
    pub title: &'static str,
    pub about: &'static str,
    pub table: Table,
    /// What stands in place of an empty table.
    pub if_empty: &'static str,
    pub kind: SectionKind,
}

#[derive(Clone, Copy, Eq, PartialEq, serde::Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SectionKind {
    /// Each row is about a host, or about whatever could not be seen.
    Records,
    /// The same, but so many that a page shows them only in a search, and otherwise their summary.
    Details,
    /// Each row stands for those of another section that have the same values in these columns.
    Summary { of: &'static str, by: &'static [&'static str] },
    /// Each row is about the whole fleet.
    Figures,
}

impl Tally {
    pub fn total(&self) -> usize {
        self.by_state.iter().map(|(_, number)| number).sum()
    }
}
