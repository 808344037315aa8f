//! Ticket exports: ServiceNow's and Jira's REST replies, and tables as spreadsheets save them.

use anyhow::{Result, bail};
use serde_json::Value;

use super::ticket::{TicketState, Tickets};
use crate::parse::encoding;
use crate::policy::squeeze;

/// Squeezed, the likeliest first.
const ID: &[&str] = &[
    "number",
    "issuekey",
    "key",
    "ticket",
    "ticketid",
    "ticketnumber",
    "ticketno",
    "changenumber",
    "changeid",
    "change",
    "changerequest",
    "reference",
    "id",
    "issue",
    "issueid",
];
const STATE: &[&str] = &["state", "status", "ticketstate", "ticketstatus", "changestate", "changestatus"];
const CATEGORY: &[&str] = &["statuscategory"];
const RESOLVED: &[&str] = &["resolved", "resolutiondate", "closedat", "resolution"];

const CLOSED: &[&str] = &[
    "closed",
    "done",
    "cancel",
    "resolved",
    "complete",
    "rejected",
    "declined",
    "withdrawn",
    "abandoned",
    "wontdo",
    "wontfix",
    "duplicate",
    "implemented",
    "finished",
];
const OPEN: &[&str] = &[
    "new",
    "open",
    "reopened",
    "assess",
    "authori",
    "scheduled",
    "implement",
    "review",
    "inreview",
    "todo",
    "inprogress",
    "indeterminate",
    "workinprogress",
    "pending",
    "onhold",
    "approved",
    "active",
    "backlog",
    "blocked",
    "waiting",
    "awaiting",
    "planning",
    "planned",
    "draft",
    "selectedfordevelopment",
];

pub fn read(bytes: Vec<u8>, tickets: &mut Tickets) -> Result<()> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        bail!("it is a workbook; save it as CSV");
    }
    let text = encoding::decode(bytes);
    if !text.trim_start().starts_with(['{', '[']) {
        return table(&text, tickets);
    }
    // The pages of a long reply may follow one another.
    for page in serde_json::Deserializer::from_str(&text).into_iter::<Value>() {
        reply(&page?, tickets)?;
    }
    Ok(())
}

fn reply(page: &Value, tickets: &mut Tickets) -> Result<()> {
    if let Some(inner) = ["result", "issues", "records"].iter().find_map(|key| page.get(key)) {
        return reply(inner, tickets);
    } else if let Some(items) = page.as_array() {
        return items.iter().try_for_each(|item| reply(item, tickets));
    }
    let text = |value: &Value| {
        let inner = ["display_value", "name", "value"].iter().find_map(|key| value.get(key)).unwrap_or(value);
        inner.as_str().map(String::from).or_else(|| inner.as_i64().map(|number| number.to_string()))
    };
    let field = |names: &[&str]| {
        let members = || [page, &page["fields"]].into_iter().filter_map(Value::as_object).flatten();
        names.iter().find_map(|name| members().find(|(key, _)| squeeze(key) == *name)).map(|(_, value)| value)
    };
    let Some((id, status)) = field(ID).and_then(text).zip(field(STATE)) else {
        match page.pointer("/error/message").or_else(|| page.pointer("/errorMessages/0")) {
            Some(message) => bail!("it is an error reply: {message}"),
            None => bail!("a record has no `number` or `key`, or no `state` or `status`"),
        }
    };
    let category = status.pointer("/statusCategory/key").and_then(text);
    // The number is the same in every language, and the label is not.
    let by_number = status.get("value").and_then(text).map(|code| state(&id, &code, None, None));
    let by_label = || state(&id, &text(status).unwrap_or_default(), category.as_deref(), None);
    tickets.insert(
        &id,
        by_number.filter(|state| !matches!(state, TicketState::Unclear(_))).unwrap_or_else(by_label),
    );
    Ok(())
}

fn table(text: &str, tickets: &mut Tickets) -> Result<()> {
    for separator in *b",;\t|" {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .from_reader(text.as_bytes());
        let mut rows = reader.records().flatten();
        let columns = rows.by_ref().take(50).find_map(|row| {
            let titles: Vec<_> = row.iter().map(squeeze).collect();
            let column =
                |names: &[&str]| names.iter().find_map(|name| titles.iter().position(|title| title == name));
            Some((
                column(ID)?,
                column(STATE).or(column(CATEGORY))?,
                column(CATEGORY),
                column(RESOLVED),
                row.len(),
            ))
        });
        let Some((id, status, category, resolved, width)) = columns else { continue };
        for row in rows {
            let cell = |column: usize| {
                row.get(column).unwrap_or_default().trim().trim_matches(['"', '\'', '=']).trim()
            };
            if cell(id).contains(char::is_alphanumeric) {
                // A separator without quotes has moved the cells after it, perhaps the state too.
                let is_shifted = !cell(width).is_empty() && (0..status).any(|column| column != id);
                let state = match is_shifted {
                    true => TicketState::Unclear("in a row with more cells than titles".into()),
                    false => state(cell(id), cell(status), category.map(cell), resolved.map(cell)),
                };
                tickets.insert(cell(id), state);
            }
        }
        return Ok(());
    }
    bail!("no row has both a ticket's column (number, issue key, ticket, id) and a state's (state, status)")
}

/// Jira's statuses are free text, so its category decides where there is one.
fn state(id: &str, label: &str, category: Option<&str>, resolved: Option<&str>) -> TicketState {
    let is_change = !id.to_uppercase().starts_with(['I', 'P', 'R', 'T']) || id.contains('-');
    let label = match label
        .replace('\u{2212}', "-")
        .parse::<f64>()
        .ok()
        .filter(|_| is_change)
        .map(|code| code as i64)
    {
        Some(code @ (-5..=0 | 3 | 4)) => {
            ["New", "Assess", "Authorize", "Scheduled", "Implement", "Review", "", "", "Closed", "Canceled"]
                [(code + 5) as usize]
        }
        _ => label,
    };
    let is_closed = |word: &str| {
        let starts = |words: &[&str]| words.iter().any(|known| squeeze(word).starts_with(known));
        if starts(CLOSED) { Some(true) } else { starts(OPEN).then_some(false) }
    };
    let by_date = resolved.map(|when| !when.is_empty() && !when.eq_ignore_ascii_case("unresolved"));
    match category.and_then(is_closed).or_else(|| is_closed(label)).or(by_date) {
        Some(true) => TicketState::Closed(label.into()),
        Some(false) => TicketState::Open(label.into()),
        None => TicketState::Unclear(label.into()),
    }
}
