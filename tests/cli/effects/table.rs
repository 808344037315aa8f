//! What enforcement and lint take a task to do.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day, freeze};

/// Each row of the table, in which `\n` stands for a new line.
fn command_lines() -> impl Iterator<Item = (&'static str, String)> {
    let rows = include_str!("../../cases/commands.tsv").lines().skip(1);
    rows.map(|row| row.split_once('\t').unwrap()).map(|(does, line)| (does, line.replace("\\n", "\n")))
}

/// In the words of the table of command lines.
fn effect(sandbox: &Sandbox, module: &str, arguments: &Value) -> String {
    sandbox.write("task.json", json!({"module": module, "arguments": arguments}).to_string());
    let effect = sandbox.shell("$FACTSD internal effect <task.json").json();
    let list = |name: &str| {
        let actions = effect[name].as_array().unwrap().iter().map(|action| action.as_str().unwrap());
        actions.collect::<Vec<_>>().join(",")
    };
    match (list("actions"), list("remote_actions"), effect["changes"].as_str().unwrap()) {
        (actions, ..) if !actions.is_empty() => actions,
        (_, remote, _) if !remote.is_empty() => format!("remote {remote}"),
        (.., "nothing") => "reads".into(),
        (.., "files") => "writes".into(),
        _ => "changes".into(),
    }
}

#[test]
fn a_command_line_does_what_it_plainly_says() {
    let sandbox = Sandbox::new();
    let wrong: Vec<_> = command_lines()
        .map(|(does, line)| (does, effect(&sandbox, "ansible.builtin.shell", &json!({"cmd": line})), line))
        .filter(|(does, found, _)| does != found)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn lint_reports_the_command_lines_that_enforcement_takes_for_packages_or_a_reboot() {
    let sandbox = Sandbox::with("exception.fact", freeze("CHG1", &day(5)));
    let mut expected = Vec::new();
    for (index, (does, line)) in command_lines().enumerate() {
        let play = json!([{"hosts": "all", "tasks": [{"shell": {"cmd": line}}]}]);
        sandbox.write(&format!("play{index:03}.yml"), play.to_string());
        if does.starts_with("packages") || does == "reboot" {
            expected.push(format!("play{index:03}.yml"));
        }
    }
    let findings = sandbox.json("lint")["findings"].clone();
    let unguarded =
        findings.as_array().unwrap().iter().filter(|finding| finding["rule"] == "unguarded-change");
    assert_eq!(column(&unguarded.cloned().collect(), "path"), expected);
}

#[test]
fn a_module_is_known_by_its_resolved_name_and_its_arguments() {
    let mut rows = vec![
        ("reads", "ansible.builtin.setup", json!({})),
        ("changes", "ansible.legacy.setup", json!({})),
        ("changes", "acme.tools.find", json!({})),
        ("changes", "acme.tools.freeze", json!({})),
        ("changes", "acme.tools.command", json!({"cmd": "cat /a"})),
        ("packages", "acme.tools.package", json!({"refresh": true})),
        ("changes", "ansible.builtin.command", json!({"cmd": "echo a >/a", "_uses_shell": true})),
        ("reboot", "cisco.ios.ios_command", json!({"commands": ["show clock\nreload"]})),
        ("packages", "ansible.windows.win_shell", json!({"cmd": "Get-WindowsUpdate -Install -AcceptAll"})),
        ("reads", "factsd.core.freeze", json!({})),
        ("reads", "acme.tools.disk_info", json!({})),
        ("changes", "ansible.legacy.disk_info", json!({})),
        ("reads", "community.general.slack", json!({})),
        ("reads", "ansible.builtin.uri", json!({"url": "http://a"})),
        ("changes", "ansible.builtin.uri", json!({"method": "POST", "dest": "/a"})),
        ("writes", "ansible.builtin.uri", json!({"method": "GET", "dest": "/a"})),
        ("writes", "ansible.builtin.template", json!({})),
        ("reads", "ansible.builtin.command", json!({"cmd": "echo a; reboot > b"})),
        ("reboot", "ansible.builtin.command", json!({"argv": ["sudo", "reboot"]})),
        ("reboot", "ansible.builtin.command", json!({"cmd": "bash", "stdin": "reboot"})),
        ("changes", "ansible.builtin.shell", json!({"cmd": "true", "executable": "/usr/bin/perl"})),
        ("reboot", "ansible.builtin.systemd", json!({"name": "reboot.target"})),
        ("reads", "ansible.builtin.apt", json!({"update_cache": true, "cache_valid_time": 3600})),
        ("reads", "ansible.builtin.apt", json!({"update_cache": "yes", "upgrade": "no"})),
        ("packages", "ansible.builtin.apt", json!({"update_cache": true, "upgrade": "dist"})),
        ("packages", "ansible.builtin.apt", json!({"update_cache": true, "autoremove": true})),
        ("packages", "ansible.builtin.apt", json!({"update_cache": true, "pkg": ["vim"]})),
        ("packages", "community.general.apk", json!({"update_cache": true, "upgrade": true})),
        ("reads", "ansible.builtin.dnf", json!({"list": "updates"})),
        ("changes", "ansible.builtin.dnf", json!({"name": "*", "download_only": true})),
        ("reads", "ansible.windows.win_updates", json!({"state": "searched"})),
        ("packages,reboot", "ansible.windows.win_updates", json!({"reboot": "yes"})),
        ("reboot", "ansible.windows.win_powershell", json!({"script": "if ($a) {Restart-Computer -Force}"})),
        ("reboot", "ansible.windows.win_command", json!({"cmd": "C:\\Windows\\shutdown.exe -r -c why"})),
        ("reads", "ansible.windows.win_shell", json!({"cmd": "Get-Service | Select-Object Name"})),
        ("changes", "ansible.windows.win_shell", json!({"cmd": "Get-Item $a.Delete()"})),
        ("reboot", "cisco.nxos.nxos_reboot", json!({})),
        ("packages,reboot", "cisco.nxos.nxos_install_os", json!({})),
        ("reads", "cisco.ios.ios_command", json!({"commands": ["show version", "show reload"]})),
        ("reboot", "cisco.ios.ios_command", json!({"commands": ["show clock", {"command": "reload"}]})),
        ("changes", "cisco.ios.ios_command", json!({"commands": "show run | redirect flash:a"})),
        ("remote reboot", "amazon.aws.ec2_instance", json!({"state": "rebooted"})),
        ("changes", "amazon.aws.ec2_instance", json!({"state": "running"})),
        ("remote reboot", "community.general.redfish_command", json!({"command": "PowerForceRestart"})),
        ("remote reboot", "community.general.ipmi_power", json!({"state": false})),
    ];
    let packages = "win_feature bootc_manage aur composer cpanm yarn pkgin swupd syspatch homebrew_cask";
    rows.extend(packages.split(' ').map(|module| ("packages", module, json!({"name": "a"}))));

    let sandbox = Sandbox::new();
    rows.retain(|(does, module, arguments)| effect(&sandbox, module, arguments) != *does);
    assert!(rows.is_empty(), "{rows:#?}");
}

#[test]
fn a_line_that_nests_without_end_counts_as_a_change() {
    let line = format!("{}true{}", "echo $(".repeat(20_000), ")".repeat(20_000));
    assert_eq!(effect(&Sandbox::new(), "ansible.builtin.shell", &json!({"cmd": line})), "changes");
}
