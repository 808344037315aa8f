//! What the words and numbers in an export mean.

use super::Cells;
use crate::freeze::judge::ticket::TicketState;
use crate::policy::tickets::{Standing, TicketWords, fold};

/// How each label starts, squeezed.
const UNAPPROVED: &[&str] = &["rejected", "declined", "denied", "draft", "unapproved", "notapproved"];
const CLOSED: &[&str] = &[
    "closed",
    "done",
    "cancel",
    "resolved",
    "complete",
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
    "selectedfordevelopment",
    "rootcauseanalysis",
    "fixinprogress",
];

/// The state, and the label that shows it.
pub(super) fn state(cells: &Cells, words: &TicketWords) -> (TicketState, String) {
    let numbered = [&cells.code, &cells.state].into_iter().find_map(|code| name_of_number(&cells.id, code));
    let label = numbered.unwrap_or(&cells.state);
    let own = [&cells.state, &cells.code, label].into_iter().find_map(|word| words.standing_of(word));
    let standing = own.or_else(|| standing(cells, label));
    if withholds_approval(cells, standing, words) {
        return (TicketState::Unapproved, format!("{label}, with its approval {}", cells.approval));
    }
    let state = match standing {
        Some(Standing::Open) => TicketState::Open,
        Some(Standing::Closed) => TicketState::Closed,
        Some(Standing::Unapproved) => TicketState::Unapproved,
        None => TicketState::Unclear,
    };
    (state, label.into())
}

/// Jira's statuses are free text, so its category or its resolution decides where there is one.
fn standing(cells: &Cells, label: &str) -> Option<Standing> {
    let by_label = standing_of_word(label);
    if by_label == Some(Standing::Unapproved) {
        return by_label;
    }
    if let Some(by_category) = standing_of_word(&cells.category) {
        return Some(by_category);
    }
    match cells.is_resolved {
        Some(true) => Some(Standing::Closed),
        Some(false) => by_label.or(Some(Standing::Open)),
        None => by_label,
    }
}

fn withholds_approval(cells: &Cells, standing: Option<Standing>, words: &TicketWords) -> bool {
    if let Some(own) = words.standing_of(&cells.approval) {
        return own == Standing::Unapproved;
    }
    let is_running = standing != Some(Standing::Closed);
    match fold(&cells.approval).as_str() {
        "requested" | "pending" => is_running,
        // Every incident has this, and so has a standard change that is under way.
        "notrequested" | "notyetrequested" => table_of(&cells.id) == "CHG" && is_being_drafted(cells),
        other => standing_of_word(other) == Some(Standing::Unapproved),
    }
}

fn is_being_drafted(cells: &Cells) -> bool {
    [&cells.code, &cells.state].into_iter().any(|state| {
        let label = name_of_number(&cells.id, state).unwrap_or(state);
        ["new", "assess", "authorize"].contains(&fold(label).as_str())
    })
}

fn standing_of_word(word: &str) -> Option<Standing> {
    let word = fold(word);
    let lists = [(Standing::Unapproved, UNAPPROVED), (Standing::Closed, CLOSED), (Standing::Open, OPEN)];
    let (standing, _) =
        lists.into_iter().find(|(_, starts)| starts.iter().any(|start| word.starts_with(start)))?;
    Some(standing)
}

/// `CHG` for `chg0004417`.
fn table_of(id: &str) -> String {
    id.chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_uppercase()
}

/// ServiceNow's name for the number of a state. Each of its tables numbers them differently.
fn name_of_number(id: &str, code: &str) -> Option<&'static str> {
    // A spreadsheet may write `−1.0`.
    let code = code.replace('\u{2212}', "-").parse::<f64>().ok().filter(|code| code.fract() == 0.0)? as i64;
    let names: &[(i64, &str)] = match table_of(id).as_str() {
        "INC" => {
            &[(1, "New"), (2, "In Progress"), (3, "On Hold"), (6, "Resolved"), (7, "Closed"), (8, "Canceled")]
        }
        "PRB" => &[
            (101, "New"),
            (102, "Assess"),
            (103, "Root Cause Analysis"),
            (104, "Fix in Progress"),
            (106, "Resolved"),
            (107, "Closed"),
        ],
        "RITM" | "SCTASK" | "TASK" | "REQ" => &[
            (-5, "Pending"),
            (1, "Open"),
            (2, "Work in Progress"),
            (3, "Closed Complete"),
            (4, "Closed Incomplete"),
            (7, "Closed Skipped"),
        ],
        "CTASK" => &[(-5, "Pending"), (1, "Open"), (2, "In Progress"), (3, "Closed"), (4, "Canceled")],
        other if other.starts_with(['I', 'P', 'R', 'T']) && !id.contains('-') => &[],
        _ => &[
            (-5, "New"),
            (-4, "Assess"),
            (-3, "Authorize"),
            (-2, "Scheduled"),
            (-1, "Implement"),
            (0, "Review"),
            (3, "Closed"),
            (4, "Canceled"),
        ],
    };
    names.iter().find(|(number, _)| *number == code).map(|(_, name)| *name)
}
