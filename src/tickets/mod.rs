//! Ticket exports: ServiceNow's and Jira's REST replies, and tables as spreadsheets save them.

mod columns;
mod reply;
mod states;
mod table;
mod workbook;

use anyhow::{Result, bail};
use jiff::SignedDuration;

use crate::freeze::judge::ticket::{Approved, Detail, Ticket, Tickets};
use crate::parse::date::{self, Moment};
use crate::parse::text::{brief, count};
use crate::parse::{encoding, time};
use crate::policy::settings::Policy;

const MOST_AHEAD_OF_UTC: SignedDuration = SignedDuration::from_hours(14);

/// One ticket's cells, as text. A cell that the export lacks is empty.
#[derive(Default)]
struct Cells {
    id: String,
    state: String,
    /// The state's number, where a reply has it beside the label. It is the same in every language.
    code: String,
    category: String,
    is_resolved: bool,
    approval: String,
    approved_at: String,
    /// Otherwise its times are in the zone of whoever saved it.
    is_in_utc: bool,
    planned_end: String,
    configuration_item: String,
}

/// The reading of one export.
struct Export<'a> {
    policy: &'a Policy,
    tickets: &'a mut Tickets,
    /// Why it may lack tickets.
    partial: Option<String>,
    unclear_dates: Vec<String>,
}

/// Returns warnings about what the export does not show.
pub fn read(bytes: &[u8], policy: &Policy, tickets: &mut Tickets) -> Result<Vec<String>> {
    let mut export = Export { policy, tickets, partial: None, unclear_dates: Vec::new() };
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
        let planned_end = self.moment(&cells.planned_end, Detail::PlannedEnd);
        let may_be_ahead = !cells.is_in_utc && date::lacks_a_zone(&cells.approved_at);
        let doubt = if may_be_ahead { MOST_AHEAD_OF_UTC } else { SignedDuration::ZERO };
        let approved = self
            .moment(&cells.approved_at, Detail::ApprovalTime)
            .map(|at| Approved { at, earliest: time::after(at.start(), -doubt) });
        // Without display values, ServiceNow gives the item's internal id, which names nothing.
        let item = cells.configuration_item;
        let is_internal_id = item.len() == 32 && item.bytes().all(|byte| byte.is_ascii_hexdigit());
        let configuration_item = Some(item).filter(|item| !item.is_empty() && !is_internal_id);
        self.tickets.insert(
            &cells.id,
            Ticket { state, label: Some(label), approved, planned_end, configuration_item },
        );
    }

    fn moment(&mut self, text: &str, detail: Detail) -> Option<Moment> {
        let moment = date::parse(text, self.policy.date_order).ok();
        if moment.is_none() && !text.is_empty() {
            self.unclear_dates.push(text.into());
            self.tickets.unreadable.insert(detail);
        }
        moment
    }

    fn warnings(self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(why) = self.partial {
            warnings.push(format!("the export is partial, since {why}; a ticket that it lacks is unknown"));
        }
        if let Some(example) = self.unclear_dates.first() {
            warnings.push(format!(
                "{} not checked, since `{}` is no clear date; set `date_order` in the policy, or export YYYY-MM-DD",
                count(self.unclear_dates.len(), "date"),
                brief(example)
            ));
        }
        warnings
    }
}
