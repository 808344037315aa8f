//! When a host was last patched, by each package manager's log.

use crate::sandbox::{Sandbox, day};

fn last_patched(sandbox: &Sandbox) -> String {
    sandbox.json("exemptions facts --root root")["patching"][0]["last_patched"]
        .as_str()
        .unwrap_or("null")
        .into()
}

#[test]
fn only_an_upgrade_that_finished_counts() {
    let dnf5 = |time: &str, process: u8, action: &str, package: &str| {
        format!(
            "2026-03-0{time}+0900 [{process}] INFO RPM callback {action} stop \"{package}.noarch\" amount 1 total 1\n"
        )
    };
    let mut wrong = Vec::new();
    for (log, text, expected) in [
        (
            "dpkg.log",
            "2026-03-04 05:06:07 upgrade toy:all 1.0 1.1\n2026-03-04 05:06:07 status unpacked toy:all 1.1\n\
             2026-03-04 05:06:08 status installed toy:all 1.1\n2026-03-05 00:00:00 install new:all <none> 1.0\n\
             2026-03-06 00:00:00 upgrade toy:all 1.1 1.1\n2026-03-06 00:00:01 upgrade toy:all 1.1 1.0\n\
             2026-03-07 00:00:00 upgrade new:all 1.0 1.1\n\
             2026-03-07 00:00:00 status half-installed new:all 1.0\n\u{0}\u{0}nonsense é upgrade\n"
                .into(),
            "2026-03-04T05:06:07Z",
        ),
        (
            "dnf.rpm.log",
            "2026-03-04T14:06:07+0900 SUBDEBUG Upgrade: toy-1.1-1.noarch\n2026-03-05T00:00:00Z SUBDEBUG Upgraded: toy-1.0-1.noarch\n\
             2026-03-06T00:00:00Z SUBDEBUG Installed: new-1.0-1.noarch\n"
                .into(),
            "2026-03-04T05:06:07Z",
        ),
        (
            "dnf5.log",
            dnf5("4T14:06:07", 1, "install", "toy-0:1.1-1")
                + &dnf5("4T14:06:08", 1, "uninstall", "toy-0:1.0-1")
                + &dnf5("5T00:00:00", 2, "install", "new-0:1.0-1")
                + &dnf5("6T00:00:00", 3, "uninstall", "new-0:1.0-1"),
            "2026-03-04T05:06:07Z",
        ),
        ("yum.log", "Nov 30 05:06:07 Updated: 1:toy-1.1-1.noarch\nFeb 02 00:00:00 Installed: new-1.0-1.noarch\n".into(), "2025-11-30T05:06:07Z"),
        (
            "zypp/history",
            "2026-03-04 05:06:00|command|root@db|'zypper' 'up'|\n2026-03-04 05:06:07|install|toy|1.1-1|noarch||updates|\n\
             2026-03-05 00:00:00|command|root@db|'zypper' 'in' 'new'|\n2026-03-05 00:00:01|install|new|1.0-1|noarch||updates|\n\
             2026-03-06 00:00:00|install|toy|1.0-1|noarch||updates|\n"
                .into(),
            "2026-03-04T05:06:07Z",
        ),
        ("dpkg.log", "2026-03-05 00:00:00 install new:all <none> 1.0\n".into(), "null"),
    ] {
        for rotate in ["true", "mv LOG LOG.1; : >LOG", "mv LOG LOG-20260401; gzip LOG-20260401", "mv LOG LOG.2; xz LOG.2", "sed -i 's/$/\\r/' LOG"] {
            let (sandbox, path) = (Sandbox::with("a.fact", "{}"), format!("root/var/log/{log}"));
            sandbox.write(&path, &text).shell(&(rotate.replace("LOG", &path) + &format!("; touch -d 2026-04-01 {path}*"))).exits(0);
            let found = last_patched(&sandbox);
            wrong.extend((found != expected).then_some((log, rotate, found)));
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn a_file_of_the_log_that_cannot_be_read_leaves_the_last_upgrade_unknown() {
    let sandbox = Sandbox::with("a.fact", "{}");
    sandbox
        .write("root/var/log/dpkg.log.1", "2026-03-04 05:06:07 upgrade toy:all 1.0 1.1\n")
        .write("root/var/log/dpkg.log.2.gz", "not packed");
    assert_eq!(last_patched(&sandbox), "null");
    sandbox.run("exemptions facts --root root").exits(0).on_stdout("dpkg.log.2.gz cannot be unpacked");
}

#[test]
fn the_packages_that_a_host_was_built_with_are_no_change_under_the_calendars_freeze() {
    let install =
        |offset, package: &str| format!("{} 12:00:00 install {package}:all <none> 1.0\n", day(offset));
    for (first, expected) in [("base-files", 1), ("toy", 2)] {
        let sandbox = Sandbox::with("a.fact", "{}");
        sandbox.policy(&format!("calendar: [{{reason: launch, starts: {}, expires: {}}}]", day(-20), day(5)));
        sandbox.write("root/var/log/dpkg.log", install(-10, first) + &install(-5, "later"));
        assert_eq!(sandbox.rules("audit facts --root root"), vec!["changed-while-frozen"; expected]);
    }
}
