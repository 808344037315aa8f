//! Ticket exports: ServiceNow's and Jira's REST replies, and tables as spreadsheets save them.

use anyhow::{Result, bail};
use serde_json::Value;

use crate::freeze::ticket::{TicketState, Tickets};
use crate::parse::encoding;
use crate::parse::text::squeeze;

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

pub fn read(bytes: &[u8], tickets: &mut Tickets) -> Result<()> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        bail!("it is a workbook; save it as CSV");
    }
    // No id or state holds a NUL, and UTF-16 with no byte order mark has one beside each letter.
    let text = encoding::decode(bytes).replace('\0', "");
    if !text.trim_start().starts_with(['{', '[']) {
        return read_table(&text, tickets);
    }
    // The pages of a long reply may follow one another.
    for page in serde_json::Deserializer::from_str(&text).into_iter::<Value>() {
        read_reply(&page?, tickets)?;
    }
    Ok(())
}

fn read_reply(reply: &Value, tickets: &mut Tickets) -> Result<()> {
    if let Some(inner) = ["result", "issues", "records"].iter().find_map(|key| reply.get(key)) {
        return read_reply(inner, tickets);
    }
    match reply.as_array() {
        Some(records) => records.iter().try_for_each(|record| read_reply(record, tickets)),
        None => read_record(reply, tickets),
    }
}

fn read_record(record: &Value, tickets: &mut Tickets) -> Result<()> {
    let (Some(id), Some(status)) = (member(record, ID).and_then(text_of), member(record, STATE)) else {
        match record.pointer("/error/message").or_else(|| record.pointer("/errorMessages/0")) {
            Some(message) => bail!("it is an error reply: {message}"),
            None => bail!("a record has no `number` or `key`, or no `state` or `status`"),
        }
    };
    // The number is the same in every language, and the label is not.
    let by_number = status.get("value").and_then(text_of).map(|code| state(&id, &code, None, None));
    let state = match by_number {
        Some(known @ (TicketState::Open(_) | TicketState::Closed(_))) => known,
        _ => {
            let category = status.pointer("/statusCategory/key").and_then(text_of);
            state(&id, &text_of(status).unwrap_or_default(), category.as_deref(), None)
        }
    };
    tickets.insert(&id, state);
    Ok(())
}

/// The first of these members that the record has, at its top or, as in Jira, under `fields`.
fn member<'a>(record: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let members = || [record, &record["fields"]].into_iter().filter_map(Value::as_object).flatten();
    let (_, value) = names.iter().find_map(|name| members().find(|(key, _)| squeeze(key) == *name))?;
    Some(value)
}

/// A member is text, a number, or an object that wraps one.
fn text_of(value: &Value) -> Option<String> {
    match ["display_value", "name", "value"].iter().find_map(|key| value.get(key)).unwrap_or(value) {
        Value::String(text) => Some(text.clone()),
        other => other.as_i64().map(|number| number.to_string()),
    }
}

fn read_table(text: &str, tickets: &mut Tickets) -> Result<()> {
    const MOST_TITLE_ROWS: usize = 50;
    for separator in *b",;\t|" {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .from_reader(text.as_bytes());
        let mut rows = reader.records().flatten();
        let Some(columns) = rows.by_ref().take(MOST_TITLE_ROWS).find_map(|row| Columns::in_header(&row))
        else {
            continue;
        };
        for row in rows {
            columns.read_row(&row, tickets);
        }
        return Ok(());
    }
    bail!("no row has both a ticket's column (number, issue key, ticket, id) and a state's (state, status)")
}

struct Columns {
    id: usize,
    state: usize,
    category: Option<usize>,
    resolved: Option<usize>,
    count: usize,
}

impl Columns {
    fn in_header(row: &csv::StringRecord) -> Option<Self> {
        let titles: Vec<_> = row.iter().map(squeeze).collect();
        let column =
            |names: &[&str]| names.iter().find_map(|name| titles.iter().position(|title| title == name));
        Some(Self {
            id: column(ID)?,
            state: column(STATE).or(column(CATEGORY))?,
            category: column(CATEGORY),
            resolved: column(RESOLVED),
            count: row.len(),
        })
    }

    fn read_row(&self, row: &csv::StringRecord, tickets: &mut Tickets) {
        let cell =
            |column: usize| row.get(column).unwrap_or_default().trim().trim_matches(['"', '\'', '=']).trim();
        let id = cell(self.id);
        if !id.contains(char::is_alphanumeric) {
            return;
        }
        // A separator without quotes has moved the cells after it, perhaps the state too.
        let has_text_before_state = (0..self.state).any(|column| column != self.id);
        if has_text_before_state && !cell(self.count).is_empty() {
            tickets.insert(id, TicketState::Unclear("in a row with more cells than titles".into()));
            return;
        }
        tickets.insert(id, state(id, cell(self.state), self.category.map(cell), self.resolved.map(cell)));
    }
}

/// Jira's statuses are free text, so its category decides where there is one.
fn state(id: &str, label: &str, category: Option<&str>, resolved: Option<&str>) -> TicketState {
    let label = change_state_name(id, label).unwrap_or(label);
    let by_date = resolved.map(|when| !when.is_empty() && !when.eq_ignore_ascii_case("unresolved"));
    match category.and_then(says_closed).or_else(|| says_closed(label)).or(by_date) {
        Some(true) => TicketState::Closed(label.into()),
        Some(false) => TicketState::Open(label.into()),
        None => TicketState::Unclear(label.into()),
    }
}

fn says_closed(word: &str) -> Option<bool> {
    let word = squeeze(word);
    if CLOSED.iter().any(|known| word.starts_with(known)) {
        Some(true)
    } else if OPEN.iter().any(|known| word.starts_with(known)) {
        Some(false)
    } else {
        None
    }
}

/// ServiceNow's name for the number of a change's state. Incidents, problems, requests and tasks number
/// theirs differently.
fn change_state_name(id: &str, code: &str) -> Option<&'static str> {
    if id.to_uppercase().starts_with(['I', 'P', 'R', 'T']) && !id.contains('-') {
        return None;
    }
    // A spreadsheet may write `−1.0`.
    let code: f64 = code.replace('\u{2212}', "-").parse().ok()?;
    match code as i64 {
        -5 => Some("New"),
        -4 => Some("Assess"),
        -3 => Some("Authorize"),
        -2 => Some("Scheduled"),
        -1 => Some("Implement"),
        0 => Some("Review"),
        3 => Some("Closed"),
        4 => Some("Canceled"),
        _ => None,
    }
}
