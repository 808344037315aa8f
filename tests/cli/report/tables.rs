//! Users' text in tables.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::surveyor::{frozen, terms};

#[test]
fn a_hostile_reason_stays_text_in_every_format() {
    let fact = |reason: &str| {
        json!({"e": {"frozen": true, "reason": reason, "ticket": reason, "expires": "2001-01-01"}})
            .to_string()
    };
    let sandbox = Sandbox::with_cache(&[
        ("a", &fact("=1+1")),
        ("b", &fact("<script>x|y</script>")),
        ("c", &fact("\x1b[2J\"\n")),
    ]);
    sandbox.run("exemptions cache --format csv").on_stdout(",'=1+1,").omits(",=1").omits("\x1b");
    sandbox.run("exemptions cache --format markdown").on_stdout("&lt;script&gt;x\\|y").omits("\x1b");
    sandbox.run("audit cache --format html").omits("<script>x").omits("\x1b");
    sandbox
        .run("audit cache --format prometheus")
        .on_stdout(r#"ticket="\\u{1b}[2J\"""#)
        .on_stdout(r#"factsd_exemptions{state="expired"} 3"#);
    for format in ["text", "json", "sarif", "junit", "github", "gitlab"] {
        sandbox.run(&format!("audit cache --format {format}")).exits(1).omits("\x1b");
    }
}

#[test]
fn a_long_reason_is_cut_in_a_table_and_whole_in_data() {
    let sandbox = Sandbox::new();
    let mut long = terms("CHG1", -3, 9);
    long["reason"] = "x".repeat(50_000).into();
    sandbox.survey(0, &[frozen("a", long), frozen("b", terms("CHG2", -3, 9))]);
    for command in ["exemptions", "history"] {
        for (format, is_cut) in [("text", true), ("markdown", true), ("csv", false), ("json", false)] {
            let output = sandbox.run(&format!("{command} surveys --format {format}")).stdout;
            assert_eq!(output.len() < 12_000, is_cut, "{command} as {format}");
        }
    }
}
