//! Ticket exports: ServiceNow's and Jira's REST replies, and tables as spreadsheets save them.

mod columns;
mod reply;
mod states;
mod table;
mod workbook;

use anyhow::{Result, bail};

use crate::freeze::judge::ticket::{Ticket, Tickets};
use crate::parse::text::{brief, count};
use crate::parse::{date, encoding};
use crate::policy::settings::Policy;

/// One ticket's cells, as text. A cell that the export lacks is empty.
#[derive(Default)]
struct Cells {
    id: String,
    state: String,
    /// The state's number, where a reply has it beside the label. It is the same in every language.
    code: String,
    category: String,
    /// None where the export has no such column.
    is_resolved: Option<bool>,
    approval: String,
    planned_end: String,
    configuration_item: String,
}

/// The reading of one export.
struct Export<'a> {
    policy: &'a Policy,
    tickets: &'a mut Tickets,
    /// Why it may lack tickets.
    partial: Option<String>,
    unclear_ends: Vec<String>,
}

/// Returns warnings about what the export does not show.
pub fn read(bytes: &[u8], policy: &Policy, tickets: &mut Tickets) -> Result<Vec<String>> {
    let mut export = Export { policy, tickets, partial: None, unclear_ends: Vec::new() };
    if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        bail!("it is an old or encrypted workbook; save it as .xlsx or CSV");
    }
    if bytes.starts_with(b"PK\x03\x04") {
        export.read_sheets(workbook::sheets(bytes)?)?;
        return Ok(export.warnings());
    }
    // No id or state holds a NUL, and UTF-16 with no byte order mark has one beside each letter.
    let text = encoding::decode(bytes).replace('\0', "");
    if text.trim_start().starts_with(['{', '[']) {
        export.read_replies(&text)?;
    } else {
        export.read_separated(&text)?;
    }
    Ok(export.warnings())
}

impl Export<'_> {
    fn add(&mut self, cells: Cells) {
        let (state, label) = states::state(&cells, &self.policy.ticket_words);
        let planned_end = date::parse(&cells.planned_end, self.policy.date_order).ok();
        if planned_end.is_none() && !cells.planned_end.is_empty() {
            self.unclear_ends.push(cells.planned_end);
        }
        // Without display values, ServiceNow gives the item's internal id, which names nothing.
        let item = cells.configuration_item;
        let is_internal_id = item.len() == 32 && item.bytes().all(|byte| byte.is_ascii_hexdigit());
        let configuration_item = Some(item).filter(|item| !item.is_empty() && !is_internal_id);
        self.tickets.insert(&cells.id, Ticket { state, label: Some(label), planned_end, configuration_item });
    }

    fn warnings(self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(why) = self.partial {
            warnings.push(format!("the export is partial, since {why}; a ticket that it lacks is unknown"));
        }
        if let Some(example) = self.unclear_ends.first() {
            warnings.push(format!(
                "{} not checked, since `{}` is no clear date; set `date_order` in the policy, or export YYYY-MM-DD",
                count(self.unclear_ends.len(), "planned end"),
                brief(example)
            ));
        }
        warnings
    }
}
