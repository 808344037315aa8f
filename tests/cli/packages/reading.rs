//! When the patch state is read, and what a package manager that fails costs.

use serde_json::json;

use crate::sandbox::{Sandbox, column, day, freeze, rows};

fn debian() -> Sandbox {
    let sandbox = Sandbox::new();
    let status = "Package: toy\nStatus: hold ok installed\nArchitecture: all\n\nPackage: gone\nStatus: hold ok not-installed\n";
    sandbox
        .write("root/var/lib/dpkg/status", status)
        .write("root/etc/ansible/facts.d/exception.fact", freeze("CHG1", &day(30)));
    sandbox
}

#[test]
fn a_tool_that_hangs_or_prints_nonsense_costs_only_its_own_part() {
    for (body, cause) in [
        ("exec /bin/sleep 30", "did not answer in time"),
        ("echo 42", "not understood"),
        ("echo 'E: password=hunter2' >&2; exit 100", "exited with status 100"),
        (
            "printf 'Package files:\\n 500 a ./ Packages\\n release a=stable-security\\n'",
            "does not list every",
        ),
    ] {
        let sandbox = debian();
        let run = sandbox
            .script("bin/apt-cache", body)
            .shell("PATH=$PWD/bin $FACTSD exemptions --root root --timeout 2s --format json");
        let register = run.exits(0).on_stdout(cause).omits("hunter2").json();
        assert_eq!(
            rows(&register["exemptions"], &["ticket", "state", "pending_security"]),
            json!([["CHG1", "active", null]])
        );
        assert_eq!(rows(&register["holds"], &["package", "pending_security"]), json!([["toy", null]]));
        assert_eq!(register["summary"]["not_checked"], json!(["unpatched-host"]));
    }
}

#[test]
fn only_a_root_has_a_patch_state_and_the_guard_never_reads_it() {
    let (sandbox, facts) = (debian(), "root/etc/ansible/facts.d");
    sandbox.script("bin/apt-cache", ": >asked");
    for line in [
        format!("exemptions {facts}"),
        format!("guard {facts}"),
        format!("collect {facts}"),
        "query @host:* --root root".into(),
    ] {
        sandbox.shell(&format!("PATH=$PWD/bin $FACTSD {line}")).omits("toy");
        assert!(!sandbox.path("asked").exists(), "{line}");
    }
    assert_eq!(
        column(&sandbox.json(&format!("exemptions {facts} --root root"))["holds"], "package"),
        ["toy"]
    );
    sandbox.run("query @held:toy --root root").exits(0);
    sandbox.run("audit --root nowhere").exits(2).on_stderr("is no directory");
    sandbox.run(&format!("audit {facts} facts --root root")).exits(2).on_stderr("for one host");
}

#[test]
fn a_reboot_is_pending_by_a_flag_or_a_newer_kernel() {
    let running = ("proc/sys/kernel/osrelease", "6.1.0-9-amd64\n");
    for (files, expected) in [
        (&[][..], json!(false)),
        (&[("run/reboot-required", "")], json!(true)),
        (&[("boot/vmlinuz-6.1.0-9-amd64", ""), ("boot/vmlinuz-6.1.0-8-amd64", ""), running], json!(false)),
        (&[("boot/vmlinuz-6.1.0-10-amd64", ""), running], json!(true)),
        (&[("boot/vmlinuz-6.1.0-10-rt-amd64", ""), running], json!(false)),
        (&[("boot/vmlinuz-6.1.0-10-amd64", "")], json!(null)),
    ] {
        let sandbox = debian();
        files.iter().for_each(|(path, text)| _ = sandbox.write(&format!("root/{path}"), text));
        assert_eq!(
            sandbox.json("exemptions --root root")["patching"][0]["reboot_pending"],
            expected,
            "{files:?}"
        );
    }
}
