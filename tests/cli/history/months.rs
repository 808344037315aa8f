//! The summary of each month.

use serde_json::json;

use crate::sandbox::{Sandbox, rows};
use crate::surveyor::clear;

#[test]
fn each_month_counts_what_began_and_ended_in_it_and_carries_the_rest_forward() {
    let sandbox = Sandbox::new();
    let line = |day: &str, event: &str, ticket: &str, more: &str| {
        let line = format!(
            r#"{{"factsd_journal": 1, "time": "2026-{day}T12:00:00Z", "user": "ops", "event": "{event}", "ticket": "{ticket}"{more}}}"#
        );
        serde_json::from_str(&line).unwrap()
    };
    let journal = vec![
        line("01-10", "freeze", "CHG1", r#", "expires": "2026-02-05""#),
        line("02-20", "renew", "CHG2", r#", "replaces": "CHG1", "expires": "2026-04-30""#),
        line("02-25", "override", "INC1", r#", "expires": "2026-02-25T14:00:00Z""#),
        line("04-01", "thaw", "CHG2", ""),
    ];
    let time = || "2026-04-02T00:00:00Z".to_owned();
    sandbox.survey_of("hosts", [time(), time()], &[clear("db").with_journal(Some(journal))], &[]);
    let fields = ["month", "opened", "lifted", "renewed", "late", "overridden", "standing", "surveys"];
    assert_eq!(
        rows(&sandbox.json("history --since 2026-02-01 --until 2026-04-02")["months"], &fields),
        json!([["2026-02", 1, 0, 1, 1, 1, 1, 0], ["2026-04", 0, 1, 0, 0, 0, 0, 1]])
    );
}
