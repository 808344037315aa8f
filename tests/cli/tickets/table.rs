//! Ticket exports, and the rules that use them.

use serde_json::json;

use crate::sandbox::{Sandbox, column, day, freeze};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/tickets");

fn frozen_under(ticket: &str) -> Sandbox {
    Sandbox::with("a.fact", freeze(ticket, &day(30)))
}

fn state_in(sandbox: &Sandbox, export: &str) -> String {
    let register = sandbox.run_with(&["exemptions", "facts", "--tickets", export, "--format", "json"]).json();
    column(&register["exemptions"], "ticket_state").concat()
}

#[test]
fn tickets_are_read_as_their_systems_and_spreadsheets_save_them() {
    let utf16: Vec<u8> =
        "\u{feff}Number\tState\r\nCHG0004417\tClosed\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let jira = |name: &str, category: &str| json!({"issues": [{"id": "1", "key": "CHG-4417", "fields": {"status": {"name": name, "statusCategory": {"key": category}}}}]});
    for (export, state) in [
        (br#"{"result": [{"number": "CHG0004417", "state": "3"}]}"#.to_vec(), "closed"),
        (br#"{"result": []} {"result": [{"number": {"value": "CHG0004417"}, "state": {"display_value": "Umsetzen", "value": "-1"}}]}"#.to_vec(), "open"),
        (jira("Rejected by CAB", "indeterminate").to_string().into(), "unknown"),
        (jira("Peer review / Manager approval", "new").to_string().into(), "unknown"),
        (jira("Fertig", "done").to_string().into(), "closed"),
        (jira("Done with QA", "indeterminate").to_string().into(), "open"),
        (b"Changes for M\xe4rz\n\nNUMBER;Owner;STATE\nCHG0004417;J\xf6rg;Canceled\n".to_vec(), "closed"),
        (b"\xef\xbb\xbfSummary,Issue key,Issue id,Status,Labels,Labels,Resolved\n\"a,\nb\",CHG-4417,9,Shipped,,,12/Sep/26\n".to_vec(), "closed"),
        (utf16, "closed"),
        (b"id,state\nCHG4417,Implement\n".to_vec(), "open"),
        (b"id,title,state\nCHG4417,move disk, new,Closed\n".to_vec(), "unknown"),
        (b"id,state,title\nCHG4417,Closed,move disk, new\n".to_vec(), "closed"),
        (b"id,state\nCHG4417,Purple\n".to_vec(), "unknown"),
        (b"id,state\nCHG44170,Closed\n".to_vec(), "unknown"),
    ] {
        let sandbox = Sandbox::with("a.fact", freeze("chg-004417", &day(30)));
        let row = &sandbox.write("t", &export).shell("$FACTSD exemptions facts --tickets - --format json <t").json()["exemptions"][0];
        let expected = [state, if state == "closed" { "stale" } else { "active" }];
        assert_eq!([&row["ticket_state"], &row["state"]], expected, "{}", String::from_utf8_lossy(&export));
    }
    Sandbox::new()
        .write("t", "a,b\n1,2\n")
        .run("audit facts --tickets t")
        .exits(2)
        .on_stderr("cannot read tickets from t");
}

#[test]
fn each_form_of_a_reply_gives_its_state_and_says_if_it_is_partial() {
    let mut wrong = Vec::new();
    for (case, ticket, state, is_partial) in [
        ("change-api-list.json", "CHG0000001", "closed", false),
        ("change-api-float.json", "CHG0000001", "closed", false),
        ("other-tables.json", "INC0000007", "closed", false),
        ("other-tables.json", "RITM0000003", "closed", false),
        ("other-tables.json", "PRB0000107", "closed", false),
        ("other-tables.json", "CTASK0000001", "open", false),
        ("jira-dc-approved.csv", "OPS-1", "closed", false),
        ("jira-page1.json", "OPS-2", "open", true),
        ("sn-truncated.json", "CHG0000002", "open", true),
        ("rejected.csv", "CHG0005009", "unapproved", false),
    ] {
        let (sandbox, export) = (frozen_under(ticket), format!("{CASES}/{case}"));
        let warnings = sandbox.run_with(&["exemptions", "facts", "--tickets", &export]).stderr;
        let found = (state_in(&sandbox, &export), warnings.contains("is partial"));
        if found != (state.into(), is_partial) {
            wrong.push((case, ticket, found));
        }
    }
    assert_eq!(wrong, []);
    frozen_under("OPS-1")
        .run_with(&["audit", "facts", "--tickets", &format!("{CASES}/jira-ids-only.json")])
        .exits(2)
        .on_stderr("fields=key,status");
}

#[test]
fn only_the_last_page_says_whether_more_follow() {
    let page = |is_last: bool| json!({"issues": [], "isLast": is_last}).to_string();
    let sandbox = frozen_under("OPS-1");
    sandbox.write("t", page(false) + &page(true)).run("audit facts --tickets t").omits("is partial");
    for export in [
        r#"{"issues": [], "startAt": 0, "total": 70}"#,
        r#"{"result": [{}]}"#,
        "id,state,title\nA-1,Open,\"a\nOPS-1,Closed,b\n",
    ] {
        sandbox.write("t", export).run("audit facts --tickets t").on_stderr("is partial");
    }
}

#[test]
fn a_change_is_unapproved_only_where_the_export_says_so() {
    let mut wrong = Vec::new();
    for (ticket, state, approval, expected) in [
        ("CHG1", "Draft", "", "unapproved"),
        ("CHG1", "Rejected", "", "unapproved"),
        ("CHG1", "Canceled", "Rejected", "unapproved"),
        ("CHG1", "Authorize", "requested", "unapproved"),
        ("CHG1", "-5", "Not Yet Requested", "unapproved"),
        ("CHG1", "Authorize", "", "unapproved"),
        ("CHG1", "-4", "", "unapproved"),
        ("CHG1", "Authorize", "Approved", "open"),
        ("CHG1", "Authorization Rejected", "", "unapproved"),
        ("CHG1", "Awaiting CAB approval", "", "unapproved"),
        ("CHG1", "Implementation Cancelled", "", "closed"),
        ("CHG1", "Approved - Withdrawn", "", "closed"),
        ("CHG1", "Closed - Rolled back", "", "closed"),
        ("CHG1", "Scheduled for deletion", "", "unknown"),
        ("CHG1", "Opened in error", "", "unknown"),
        ("CHG1", "Implement", "Abgelehnt", "unknown"),
        ("CHG1", "New", "", "open"),
        ("CHG1", "Implement", "not requested", "open"),
        ("CHG1", "Implement", "approved", "open"),
        ("CHG1", "Closed", "requested", "closed"),
        ("INC1", "New", "not requested", "open"),
        ("PRB1", "102", "", "open"),
        ("INC1", "3", "", "open"),
    ] {
        let sandbox = frozen_under(ticket);
        sandbox.write(
            "t",
            format!("change_request.number,change_request.state,approval\n{ticket},{state},{approval}\n"),
        );
        let found = state_in(&sandbox, "t");
        if found != expected {
            wrong.push((ticket, state, approval, found));
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn the_planned_end_and_the_configuration_item_are_checked_against_the_freeze() {
    let rules = |end: &str, item: &str| {
        let sandbox = frozen_under("CHG1");
        sandbox.write(
            "t",
            format!("Number;State;Planned end date;Configuration item\nCHG1;Implement;{end};{item}\n"),
        );
        sandbox.rules("audit facts --tickets t --scope host=db01.example.com --scope groups=pci")
    };
    assert_eq!(rules(&day(29), "db010"), ["ticket-ends-earlier", "ticket-wrong-host"]);
    for item in ["DB01", "web01, db01.example.com", "PCI", "", "0123456789abcdef0123456789abcdef"] {
        assert_eq!(rules(&format!("{} 09:00:00", day(30)), item), [""; 0], "{item}");
    }
    assert_eq!(rules("12/Sep/26 10:30 AM", ""), ["ticket-ends-earlier"]);

    let sandbox = frozen_under("CHG1");
    sandbox.write("t", "number,state,end_date\nCHG1,Implement,01/02/2026\n");
    sandbox.run("audit facts --tickets t").on_stderr("`01/02/2026` is no clear date; set `date_order`");
    sandbox.policy("date_order: dmy").run("audit facts --tickets t").on_stdout("planned end is 2026-02-01");
}

#[test]
fn a_site_names_its_own_states_and_columns() {
    let sandbox = frozen_under("CHG1");
    sandbox.policy(
        "ticket_columns: {id: Nummer, state: [Zustand]}\n\
         ticket_states: {open: [Läuft, Draft], closed: [Erledigt, -9], unapproved: Prüfung}",
    );
    for (label, state) in [
        ("LÄUFT", "open"),
        ("draft", "open"),
        ("Erledigt", "closed"),
        ("-9", "closed"),
        ("9", "unknown"),
        ("Prüfung", "unapproved"),
    ] {
        sandbox.write("t", format!("ID,Nummer,Zustand\n7,CHG1,{label}\n"));
        assert_eq!(state_in(&sandbox, "t"), state, "{label}");
    }
    sandbox.policy("ticket_states: {opne: x}").run("audit facts").exits(2).on_stderr("unknown state `opne`");
}

#[test]
fn an_unknown_state_is_never_open_and_its_finding_has_the_line_for_the_policy() {
    let sandbox = frozen_under("OPS-1");
    sandbox.write("t", "Issue key,Status,Resolution\nOPS-1,\"Review: \"\"failed\"\", again\",\n");
    assert_eq!(state_in(&sandbox, "t"), "unknown");
    let help = column(&sandbox.json("audit facts --tickets t")["findings"], "help").concat();
    sandbox.policy(help.split('`').nth(1).unwrap());
    assert_eq!(state_in(&sandbox, "t"), "open");
}
