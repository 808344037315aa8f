//! The register with one row a ticket.

use serde_json::json;

use crate::sandbox::{Sandbox, day, rows};
use crate::surveyor::{frozen, midnight, terms, unreachable, with_text};

#[test]
fn a_ticket_has_one_row_however_it_is_spelt_with_its_holds_and_its_unknown_hosts() {
    let sandbox = Sandbox::new();
    let hold = json!({"package": "toy", "kind": "apt-pin", "path": "/p", "comment": "CHG-4417", "written": midnight(-3)});
    let mut hosts = vec![
        frozen("a", terms("CHG0004417", -20, -1)),
        frozen("b", terms("https://tickets.example/CHG4417", -9, 30)),
        frozen("c", terms("OPS-1", -5, 30)).with_packages(json!({"holds": [hold]})),
        with_text("d", r#"{"frozen": true}"#),
        frozen("down", terms("CHG0004417", -20, 9)),
    ];
    sandbox.survey(-2, &hosts);
    hosts[4] = unreachable("down");
    sandbox.survey(0, &hosts);
    let register = sandbox.run("exemptions surveys --by ticket --format json").exits(1).json();
    assert_eq!(
        rows(&register["tickets"], &["ticket", "hosts", "unknown_hosts", "states", "expires"]),
        json!([
            [
                "CHG0004417",
                ["a", "b", "down", "c"],
                ["down"],
                ["1 expired", "1 active", "1 unknown", "1 active-hold"],
                day(30)
            ],
            ["OPS-1", ["c"], [], ["1 active"], day(30)],
            [null, ["d"], [], ["1 active"], null],
        ])
    );
    sandbox.run("exemptions surveys --by ticket").on_stdout("a; b; down; c").omits("https");
}
