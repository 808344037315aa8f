//! What the inventory's variables and groups block. `tests/real/test_inventory.py` has Ansible hand them over.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day};

const EVERYTHING: &str = "other,packages,reboot";

fn guard(sandbox: &Sandbox, variables: &Value, group: &str, more: Value) -> Value {
    let mut arguments = json!({
        "_ansible_module_name": "freeze_guard", "fact_path": "facts",
        "_ansible_factsd_variables": variables, "_ansible_factsd_groups": [group],
    });
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    sandbox.write("arguments", arguments.to_string()).run("arguments").json()
}

/// The actions that are not clear, with a `?` after each that is unknown.
fn blocked(sandbox: &Sandbox, variables: &Value, group: &str) -> String {
    let answer = |action: &str| match guard(sandbox, variables, group, json!({"action": action}))["verdict"]
        .as_str()
    {
        Some("clear") => None,
        Some("unknown") => Some(format!("{action}?")),
        _ => Some(action.to_owned()),
    };
    EVERYTHING.split(',').filter_map(answer).collect::<Vec<_>>().join(",")
}

#[test]
fn a_variable_blocks_what_its_name_says() {
    let in_three_days = day(3).parse::<jiff::civil::Date>().unwrap().strftime("%A").to_string();
    let period = |start, end| json!({"start": start, "end": end});
    let (sandbox, mut wrong) = (Sandbox::new(), Vec::new());
    for (variables, expected) in [
        (json!({"ChangeFreeze": "yes"}), EVERYTHING),
        (json!({"release_freeze": true}), EVERYTHING),
        (json!({"host_frozen": true}), EVERYTHING),
        (json!({"change_freeze_active": true}), EVERYTHING),
        (json!({"minion_blackout": true}), EVERYTHING),
        (json!({"change_freeze": {"enabled": true}}), EVERYTHING),
        (json!({"change_freeze": {"ticket": "CHG1"}}), EVERYTHING),
        (json!({"change_freeze": {"enabled": false, "ticket": "CHG1"}}), ""),
        (json!({"change_freeze": "ask the DBA"}), "other?,packages?,reboot?"),
        (json!({"change_freeze": true, "change_freeze_only": "reboot"}), "reboot"),
        (json!({"change_freeze": true, "only": "reboot", "starts": "2999-01-01"}), EVERYTHING),
        (json!({"custom_fields": {"do_not_patch": true}}), EVERYTHING),
        (json!({"patching": {"enabled": false}}), "packages,reboot"),
        (json!({"exempt_from_patching": true}), "packages,reboot"),
        (json!({"skip_patching": "{{ undefined }}"}), "packages?,reboot?"),
        (json!({"skip_patching": ["kernel"], "no_patch": []}), ""),
        (json!({"reboot_freeze": true}), "reboot"),
        (json!({"frozen": true, "freeze_ticket": "CHG1"}), EVERYTHING),
        (json!({"total_freeze": true, "reason": "audit"}), EVERYTHING),
        (json!({"patch_status": "exempt", "expires": "2999-01-01"}), EVERYTHING),
        (json!({"frozen": true, "owner": "ops"}), ""),
        (json!({"billing_tax_exempt": true, "ticket": "PROV-12"}), ""),
        (json!({"freezes": true, "deploy_frozen": true, "InfraFrozen": false, "ticket_prefix": "CHG"}), ""),
        (json!({"mysql_no_reboot": true, "auto_reboot": false, "live_patching_enabled": false}), ""),
        (
            json!({"blackout_windows": [period("2020-01-01", "2020-02-01"), period("2020-01-01", "2999-01-01")]}),
            EVERYTHING,
        ),
        (json!({"change_freeze": period("2020-01-01", "2020-02-01")}), ""),
        (json!({"patching": {"freeze_periods": [period("2020-01-01", "2999-01-01")]}}), EVERYTHING),
        (json!({"blackouts": {"Summer change freeze": period("2998-01-01", "2999-01-01")}}), ""),
        (json!({"blackouts": [{"start": "2020-01-01", "until": "2999-01-01"}]}), EVERYTHING),
        (json!({"blackouts": [{"start": "2020-01-01", "end": "2999-01-01", "frozen": true}]}), EVERYTHING),
        (json!({"blackouts": [{"start": "2020-01-01", "end": "2999-01-01", "frozen": false}]}), ""),
        (json!({"change_freeze": {"enabled": true, "start": "2020-01-01", "end": "2020-02-01"}}), ""),
        (json!({"change_freeze": {"enabled": true, "start": "2020-01-01", "end": "2999-01-01"}}), EVERYTHING),
        (json!({"blackouts": [{"days": [in_three_days], "start": "00:00", "end": "24:00"}]}), ""),
        (json!({"blackouts": [{"day": "weekdays, weekend", "start": "00:00", "end": "24:00"}]}), EVERYTHING),
        (json!({"blackouts": "{{ site_dates }}"}), "other?,packages?,reboot?"),
        (json!({"tags": ["web", "nopatch"]}), EVERYTHING),
        (
            json!({"ec2_tags": [{"Key": "NoReboot", "Value": "true"}, {"Key": "DoNotPatch", "Value": "false"}]}),
            "reboot",
        ),
        (json!({"tags": {"DoNotPatch": ""}}), EVERYTHING),
        (json!({"tags": ["patching", "frozen"], "skip_tags": ["nopatch"], "no_patch": ""}), ""),
        (json!({"alert_blackouts": [period("2020-01-01", "2999-01-01")]}), ""),
    ] {
        let found = blocked(&sandbox, &variables, "web");
        if found != expected {
            wrong.push(format!("{variables} blocks `{found}`, not `{expected}`"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_group_blocks_what_its_name_says() {
    let (sandbox, mut wrong) = (Sandbox::new(), Vec::new());
    for (expected, groups) in [
        (
            EVERYTHING,
            "change_freeze do-not-patch nopatch_hosts db_nopatch nopatch_0 tag_PatchGroup_nopatch no_patch_True",
        ),
        (EVERYTHING, "db_change_freeze prod_patch_exempt aws_tag_ChangeFreeze_true"),
        ("", "aws_tag_DoNotPatch_0 label_nopatch_0 es_host_frozen pre_change_freeze"),
        ("packages,reboot", "skip_patching patching_disabled aws_tag_PatchingEnabled_false"),
        ("reboot", "no_reboot prod_no_reboot"),
        (
            "",
            "frozen es_frozen patching_enabled tag_NoReboot_0 no_patch_False no_change_freeze patch_wave_1 no hosts",
        ),
    ] {
        for group in groups.split(' ') {
            let found = blocked(&sandbox, &json!({}), group);
            if found != expected {
                wrong.push(format!("{group} blocks `{found}`, not `{expected}`"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_tag_that_is_both_a_variable_and_a_group_is_one_freeze() {
    let result =
        guard(&Sandbox::new(), &json!({"tags": {"DoNotPatch": "true"}}), "tag_DoNotPatch_true", json!({}));
    assert_eq!(column(&result["exemptions"], "key"), ["tags.DoNotPatch"]);
}

#[test]
fn only_its_very_name_sets_a_variable_aside() {
    let (sandbox, variables) = (Sandbox::new(), json!({"skip_patching": true}));
    let under =
        |not_flag: &str| guard(&sandbox, &variables, "web", json!({"policy": {"not_flags": [not_flag]}}));
    assert!(under("*")["msg"].as_str().unwrap().contains(r#"not_flags: ["skip_patching"]"#));
    assert_eq!(under("skip_patching")["verdict"], "clear");
}
