//! The holds of dnf 5 and yum 3, from samples. `tests/real` compares those of dnf 4 with what it does.

use serde_json::json;

use crate::sandbox::{Sandbox, rows};

fn holds_in(path: &str, text: &str) -> serde_json::Value {
    let sandbox = Sandbox::with("a.fact", "{}");
    sandbox.write(&format!("root/{path}"), text);
    let holds = &sandbox.json("exemptions facts --root root")["holds"];
    let is_dated = |since: &serde_json::Value| since.as_str().unwrap().starts_with("2025-03-04T05:06:07");
    let mut rows = rows(holds, &["package", "ticket", "since"]);
    rows.as_array_mut().unwrap().iter_mut().for_each(|row| row[2] = is_dated(&row[2]).into());
    rows
}

/// As editors on other systems save it.
fn ways_to_save(text: &str) -> [String; 4] {
    [
        text.into(),
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        format!("\n\n{}", text.trim_end().replace('\n', "  \n")),
    ]
}

#[test]
fn dnf_5s_locks_are_read_however_their_toml_is_written() {
    let tables = r#"version = "1.0"

[[packages]]
name = "toy"
comment = "Added by 'versionlock add' command on 2025-03-04 05:06:07"
[[packages.conditions]]
key = "evr"
comparator = "="
value = "1.0-1"

# Vendor's build, see OPS-12
[[ packages ]]
name='kernel*'
conditions = [ { key = "evr", comparator = "<", value = "6.9" } ]

[[packages]]
name = "barred"
conditions = [
    { key = "evr", comparator = "!=", value = "1.1-1" },
]
# [[packages]]
# name = "released"
"#;
    for text in ways_to_save(tables) {
        assert_eq!(
            holds_in("etc/dnf/versionlock.toml", &text),
            json!([["toy", null, true], ["kernel*", "OPS-12", false]])
        );
    }
}

#[test]
fn yum_3s_locks_and_excludes_are_read() {
    let list = "# Added locks on Tue Mar  4 05:06:07 2025\n0:toy-1.0-1.*\n1:java-1.8.0-openjdk-1.8.0.402-1.el7.*\n\n# chg0004417\nraw-2.*\n!0:barred-1.1-1.*\n";
    for text in ways_to_save(list) {
        let expected =
            json!([["toy", null, true], ["java-1.8.0-openjdk", null, true], ["raw", "chg0004417", false]]);
        assert_eq!(holds_in("etc/yum/pluginconf.d/versionlock.list", &text), expected);
    }
    for text in ways_to_save(
        "[main]\n# CVE-2024-3094 broke python3, see INC0000912\nexclude = kernel*, xz\n  toy\n;exclude=old\n",
    ) {
        let expected = json!([
            ["kernel*", "INC0000912", false],
            ["xz", "INC0000912", false],
            ["toy", "INC0000912", false]
        ]);
        assert_eq!(holds_in("etc/yum.conf", &text), expected);
    }
}
