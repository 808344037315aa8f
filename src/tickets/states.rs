//! What the words and numbers in an export mean.

use super::Cells;
use crate::freeze::judge::ticket::TicketState;
use crate::policy::tickets::{Standing, TicketWords, fold};

/// Whole labels, in any case and with any punctuation. ServiceNow asks for approval in Assess and in Authorize.
const UNAPPROVED: &str = "assess, authorize, authorise, declined, denied, draft, not approved, rejected, unapproved, \
    approval denied, approval rejected, approval requested, authorization rejected, awaiting approval, \
    awaiting authorization, awaiting cab approval, pending approval, pending authorization, pending cab approval, \
    request for authorization, scheduled for approval, waiting for approval";
const CLOSED: &str = "abandoned, cancel, canceled, cancelled, closed, complete, completed, done, duplicate, finished, \
    implemented, resolved, withdrawn, won't do, won't fix, approved - withdrawn, implementation canceled, \
    implementation cancelled, implementation complete, implementation completed";
const OPEN: &str = "active, approved, authorised, authorized, backlog, blocked, implement, implementing, indeterminate, \
    in progress, in review, new, on hold, open, pending, planned, planning, reopened, review, scheduled, to do, waiting, \
    awaiting implementation, fix in progress, implementation in progress, root cause analysis, \
    selected for development, waiting for customer, waiting for support, work in progress";

/// What a column of approvals says, beyond the labels above.
const APPROVAL_GIVEN: &str = "approved, authorised, authorized, granted, yes, true";
const APPROVAL_NOT_NEEDED: &str = "none, n/a, not required, no longer required";
const APPROVAL_NOT_ASKED: &str = "not requested, not yet requested";
const APPROVAL_AWAITED: &str = "requested, pending, waiting, no, false";

/// A label that is not known and has one of these words is not open, whatever its category says.
const WORDS_OF_DOUBT: &str = "abandoned, approval, authorisation, authorization, canceled, cancelled, declined, denied, \
    draft, rejected, unapproved, withdrawn";

enum Approval {
    Given,
    Withheld,
    /// The export says nothing that counts for or against the ticket.
    Silent,
    Unclear,
}

/// The state, and the label that shows it.
pub(super) fn state(cells: &Cells, words: &TicketWords) -> (TicketState, String) {
    let numbered = [&cells.code, &cells.state].into_iter().find_map(|code| name_of_number(&cells.id, code));
    let label = numbered.unwrap_or(&cells.state);
    let own = [&cells.state, &cells.code, label].into_iter().find_map(|word| words.standing_of(word));
    let standing = own.or_else(|| standing(cells, label));
    let state = match (standing, approval(cells, standing, words)) {
        (_, Approval::Withheld) => {
            return (TicketState::Unapproved, format!("{label}, with its approval {}", cells.approval));
        }
        (Some(Standing::Open), Approval::Unclear) => return (TicketState::Unclear, cells.approval.clone()),
        (Some(Standing::Unapproved), Approval::Given) if own.is_none() && is_being_drafted(cells) => {
            TicketState::Open
        }
        (Some(Standing::Open), _) => TicketState::Open,
        (Some(Standing::Closed), _) => TicketState::Closed,
        (Some(Standing::Unapproved), _) => TicketState::Unapproved,
        (None, _) => TicketState::Unclear,
    };
    (state, label.into())
}

/// Jira's statuses are free text, so its category or its resolution decides unless the label speaks against that.
fn standing(cells: &Cells, label: &str) -> Option<Standing> {
    let is_triage = table_of(&cells.id) == "PRB" && fold(label) == "assess";
    let by_label = if is_triage { Some(Standing::Open) } else { standing_of_label(label) };
    let mut words = label.split(|character: char| !character.is_alphabetic());
    let is_doubtful = words.any(|word| is_among(&fold(word), WORDS_OF_DOUBT));
    let by_category =
        standing_of_label(&cells.category).filter(|standing| *standing != Standing::Open || !is_doubtful);
    let void = by_label.filter(|standing| *standing != Standing::Open);
    void.or(by_category).or(cells.is_resolved.then_some(Standing::Closed)).or(by_label)
}

fn approval(cells: &Cells, standing: Option<Standing>, words: &TicketWords) -> Approval {
    let (label, is_running) = (fold(&cells.approval), standing != Some(Standing::Closed));
    let withheld_if = |is_withheld| if is_withheld { Approval::Withheld } else { Approval::Silent };
    match words.standing_of(&label) {
        Some(Standing::Open) => Approval::Given,
        Some(own) => withheld_if(own == Standing::Unapproved),
        None if is_among(&label, APPROVAL_GIVEN) => Approval::Given,
        None if label.is_empty() || is_among(&label, APPROVAL_NOT_NEEDED) => Approval::Silent,
        None if is_among(&label, APPROVAL_AWAITED) => withheld_if(is_running),
        // Every incident has this, and so has a standard change that is under way.
        None if is_among(&label, APPROVAL_NOT_ASKED) => {
            withheld_if(table_of(&cells.id) == "CHG" && is_being_drafted(cells))
        }
        None if is_among(&label, UNAPPROVED) => Approval::Withheld,
        None => Approval::Unclear,
    }
}

fn is_being_drafted(cells: &Cells) -> bool {
    [&cells.code, &cells.state].into_iter().any(|state| {
        let label = name_of_number(&cells.id, state).unwrap_or(state);
        is_among(&fold(label), "new, assess, authorize, authorise")
    })
}

fn standing_of_label(label: &str) -> Option<Standing> {
    // Sites add the outcome, as in `Closed Complete` or `Closed - Rolled back`.
    let first_word = label.split(|character: char| !character.is_alphabetic()).next().unwrap_or_default();
    let label = fold(if first_word.eq_ignore_ascii_case("closed") { first_word } else { label });
    let lists = [(Standing::Unapproved, UNAPPROVED), (Standing::Closed, CLOSED), (Standing::Open, OPEN)];
    lists.into_iter().find(|(_, labels)| is_among(&label, labels)).map(|(standing, _)| standing)
}

fn is_among(folded: &str, labels: &str) -> bool {
    labels.split(',').any(|label| label.chars().filter(char::is_ascii_alphabetic).eq(folded.chars()))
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
