//! Tickets in rows, below a header that may itself lie below some title rows.

use anyhow::{Result, bail};

use super::columns::Titles;
use super::{Cells, Export};
use crate::freeze::judge::ticket::{Ticket, TicketState};
use crate::policy::tickets::{Column, TicketWords};

const MOST_TITLE_ROWS: usize = 50;
/// ServiceNow cuts an export here, and does not say so.
const ROWS_OF_A_CUT_EXPORT: usize = 10_000;
const NO_HEADER: &str = "no row has both a ticket's column (number, issue key, ticket, id) and a state's \
    (state, status); name your own under `ticket_columns` in the policy";

/// The cells that hold something, each with the number of its column.
pub type Row = Vec<(usize, String)>;

impl Export<'_> {
    pub(super) fn read_separated(&mut self, text: &str) -> Result<()> {
        for separator in *b",;\t|" {
            let mut reader = csv::ReaderBuilder::new()
                .has_headers(false)
                .flexible(true)
                .delimiter(separator)
                .from_reader(text.as_bytes());
            let rows =
                reader.records().flatten().map(|row| row.iter().map(String::from).enumerate().collect());
            if self.read_rows(rows, Overflow::MovesCells) {
                return Ok(());
            }
        }
        bail!(NO_HEADER)
    }

    /// Every sheet that has a header is read.
    pub(super) fn read_sheets(&mut self, sheets: Vec<Vec<Row>>) -> Result<()> {
        let mut has_header = false;
        for rows in sheets {
            has_header |= self.read_rows(rows.into_iter(), Overflow::IsANote);
        }
        if !has_header {
            bail!(NO_HEADER);
        }
        Ok(())
    }

    /// Returns whether there is a header.
    fn read_rows(&mut self, mut rows: impl Iterator<Item = Row>, overflow: Overflow) -> bool {
        let words = &self.policy.ticket_words;
        let Some(header) = rows.by_ref().take(MOST_TITLE_ROWS).find_map(|row| Header::of(&row, words)) else {
            return false;
        };
        let (mut count, mut is_unclosed) = (0, false);
        for row in rows {
            let cells = header.cells(&row);
            if !cells.id.contains(char::is_alphanumeric) {
                continue;
            }
            count += 1;
            is_unclosed =
                row.last().is_some_and(|(_, last)| last.ends_with('\n') && last.trim_end().contains('\n'));
            if overflow == Overflow::MovesCells && header.may_have_moved_the_state(&row) {
                self.tickets.insert(&cells.id, Ticket { state: TicketState::Unclear, ..Ticket::default() });
            } else {
                self.add(cells);
            }
        }
        if is_unclosed && overflow == Overflow::MovesCells {
            self.partial = Some("a quote is not closed, and takes in the rows after it".into());
        }
        if count == ROWS_OF_A_CUT_EXPORT {
            self.partial = Some("it has exactly 10,000 rows, where ServiceNow cuts an export".into());
        }
        true
    }
}

/// What a cell beyond the last title means.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Overflow {
    /// A separator without quotes has moved the cells after it.
    MovesCells,
    IsANote,
}

/// The number of each column.
struct Header {
    id: usize,
    state: usize,
    category: Option<usize>,
    resolutions: Vec<usize>,
    approval: Option<usize>,
    approved_at: Option<usize>,
    planned_end: Option<usize>,
    configuration_item: Option<usize>,
    count: usize,
}

impl Header {
    fn of(row: &Row, words: &TicketWords) -> Option<Self> {
        let titles = Titles::new(row.iter().map(|(_, title)| title.as_str()));
        let all = |column| titles.places(column, words).map(|place| row[place].0);
        let first = |column| all(column).next();
        Some(Self {
            id: first(Column::Id)?,
            state: first(Column::State).or(first(Column::Category))?,
            category: first(Column::Category),
            resolutions: all(Column::Resolution).collect(),
            approval: first(Column::Approval),
            approved_at: first(Column::ApprovedAt),
            planned_end: first(Column::PlannedEnd),
            configuration_item: first(Column::ConfigurationItem),
            count: row.len(),
        })
    }

    fn cells(&self, row: &Row) -> Cells {
        let text = |column: Option<usize>| column.map_or("", |column| cell(row, column)).to_owned();
        let is_filled =
            |column: &usize| !["", "unresolved"].contains(&cell(row, *column).to_lowercase().as_str());
        Cells {
            id: text(Some(self.id)),
            state: text(Some(self.state)),
            code: String::new(),
            category: text(self.category),
            is_resolved: self.resolutions.iter().any(is_filled),
            approval: text(self.approval),
            approved_at: text(self.approved_at),
            is_in_utc: false,
            planned_end: text(self.planned_end),
            configuration_item: text(self.configuration_item),
        }
    }

    fn may_have_moved_the_state(&self, row: &Row) -> bool {
        let has_text_before_state = (0..self.state).any(|column| column != self.id);
        has_text_before_state && !cell(row, self.count).is_empty()
    }
}

/// Without the marks by which spreadsheets keep a cell as text.
fn cell(row: &Row, column: usize) -> &str {
    let text = row.iter().find(|(number, _)| *number == column).map_or("", |(_, text)| text);
    text.trim().trim_matches(['"', '\'', '=']).trim()
}
