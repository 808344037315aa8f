//! Several freezes on one host. No command loses one that it did not name.

use serde_json::{Value, json};

use crate::sandbox::{FACTSD, Run, Sandbox, column, day};

fn written(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("facts/exception.fact")).unwrap()
}

fn tickets(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.json("guard facts")["exemptions"], "ticket")
}

fn freeze(sandbox: &Sandbox, ticket: &str, more: &str) -> Run {
    sandbox.run(&format!("freeze facts --ticket {ticket} --reason move {more}"))
}

#[test]
fn thaw_lifts_only_what_it_is_told_to() {
    let sandbox = Sandbox::new();
    for ticket in ["CHG-001", "CHG2", "CHG3"] {
        freeze(&sandbox, ticket, "--for 30d").exits(0);
    }
    sandbox
        .run("thaw facts")
        .exits(1)
        .on_stdout("CHG-001 (move)")
        .on_stdout("CHG3 (move)")
        .on_stderr("--all");
    sandbox.run("thaw facts --ticket CHG9").exits(1).on_stdout("no freeze under CHG9");
    assert_eq!(tickets(&sandbox), ["CHG-001", "CHG2", "CHG3"]);

    sandbox.run("thaw facts --ticket chg1").exits(1).on_stdout("lifted the freeze");
    assert_eq!(written(&sandbox)["change_control"]["ticket"], "CHG2");
    sandbox.run("thaw facts --all").exits(0);
    assert_eq!(written(&sandbox), json!({"change_control": {"frozen": false}}));
}

#[test]
fn a_new_freeze_stands_beside_a_forgotten_one_which_keeps_its_age() {
    let sandbox = Sandbox::with("exception.fact", r#"{"change_control": {"frozen": true}}"#);
    freeze(sandbox.age("facts/exception.fact", 207), "CHG2", "--for 3d").exits(0);
    let register = sandbox.json("exemptions facts");
    assert_eq!(column(&register["exemptions"], "state"), ["stale", "active"]);
    assert_eq!(column(&register["exemptions"], "age_days"), ["207", "0"]);
    sandbox.run("thaw facts --ticket none");
    assert_eq!(tickets(&sandbox), ["CHG2"]);
}

#[test]
fn extending_and_renewing_keep_the_age_and_the_terms() {
    let sandbox = Sandbox::with(
        "exception.fact",
        json!({"change_control": {"frozen": true, "ticket": "CHG1", "since": day(-30)}}).to_string(),
    );
    freeze(&sandbox, "CHG1", "--for 9d --only reboot --during Sat --during Sun").exits(0);
    sandbox
        .run("freeze facts --ticket CHG2 --replaces CHG9 --for 20d")
        .exits(2)
        .on_stderr("no freeze under CHG9");
    let renew = "freeze facts --ticket CHG2 --replaces CHG1 --for 20d";
    sandbox.run(renew).exits(0).on_stdout("only reboot");
    sandbox.run(renew).exits(0).on_stdout("already frozen");
    let record = &written(&sandbox)["change_control"];
    assert_eq!(
        ["ticket", "since", "only", "during"].map(|field| &record[field]),
        [&json!("CHG2"), &json!(day(-30)), &json!(["reboot"]), &json!(["Sat", "Sun"])]
    );
    freeze(&sandbox, "CHG2", "--for 2d --only= --during=").exits(0).on_stderr("this shortens");
    assert_eq!(sandbox.verdict_with("--action packages"), "frozen");
}

#[test]
fn terms_that_cannot_be_read_or_met_are_refused() {
    let sandbox = Sandbox::new();
    for (flags, cause) in [
        ("--for 1d --only kernel", "`packages` and `reboot`"),
        ("--for 1d --during Caturday", "no day"),
        ("--for 9d --during Sat --except Sat", "never be in force"),
        ("--for 9d --during Sat,Sun --except weekend", "never be in force"),
        ("--for 9d --except 00:00-12:00 --except 12:00-24:00", "never be in force"),
        ("--for 1d --starts soon", "not a clear date"),
        ("--until 2998-01-01 --starts 2999-01-01", "before it starts"),
    ] {
        freeze(&sandbox, "CHG1", flags).exits(2).on_stderr(cause);
    }
    freeze(&sandbox, "CHG1", &format!("--starts {} --for 3d", day(200))).exits(0).on_stdout(&day(203));
}

#[test]
fn a_freeze_that_is_unclear_or_has_another_flag_is_not_overwritten() {
    for (record, verdict) in [
        (json!({"frozen": "maybe", "ticket": "CHG1"}), "unknown"),
        (json!({"ticket": "CHG1", "expires": "2999-01-01"}), "unknown"),
        (json!({"frozen": false, "patch_exempt": true, "ticket": "CHG1"}), "frozen"),
    ] {
        let sandbox = Sandbox::with("exception.fact", json!({"change_control": record}).to_string());
        freeze(&sandbox, "CHG2", "--for 3d --only reboot").exits(0);
        assert_eq!(written(&sandbox)["change_control"]["ticket"], "CHG2");
        sandbox.run("thaw facts --ticket CHG2").exits(1);
        assert_eq!(sandbox.verdict(), verdict, "{record}");
    }
}

#[test]
fn change_control_stays_true_while_the_file_holds_a_freeze_that_no_command_can_lift() {
    for (rest, verdict_for_packages) in [
        (json!({"db": {"frozen": true, "ticket": "CHG1"}}), "frozen"),
        (json!({"other_freezes": [{"ticket": "CHG1", "reason": "r"}]}), "unknown"),
        (json!({"change_control": {"frozen": false, "no_reboot": true}}), "clear"),
    ] {
        let sandbox = Sandbox::with("exception.fact", rest.to_string());
        freeze(&sandbox, "CHG2", "--for 3d").exits(0);
        sandbox.run("thaw facts --ticket CHG2").exits(1);
        assert_eq!(written(&sandbox)["change_control"], json!({"frozen": true, "stands_in": true}), "{rest}");
        assert_eq!(sandbox.verdict_with("--action packages"), verdict_for_packages, "{rest}");
    }
    let alone = Sandbox::with("exception.fact", r#"{"change_control": {"frozen": true, "stands_in": true}}"#);
    alone.run("guard facts").exits(1).omits("not_flags");
    alone.run("thaw facts").exits(0);
}

#[test]
fn a_command_that_weakens_a_freeze_says_so_and_never_touches_anothers() {
    let sandbox = Sandbox::new();
    freeze(&sandbox, "CHG1", "--for 30d");
    freeze(&sandbox, "CHG2", "--for 2d --only reboot");
    freeze(&sandbox, "CHG2", "--for 2d --replaces CHG1")
        .on_stderr("shortens the freeze under CHG1")
        .on_stderr("CHG1 is now narrowed to `only: reboot`");
    let shared =
        json!({"frozen": true, "ticket": "CHG1", "patch_freeze": true, "patch_freeze_ticket": "CHG3"});
    sandbox.write("facts/exception.fact", json!({"change_control": shared}).to_string());
    freeze(&sandbox, "CHG1", "--for 2d").exits(2).on_stderr("another ticket's freeze");
}

#[test]
fn a_private_file_stays_private_and_a_full_one_is_not_grown() {
    let sandbox = Sandbox::with("exception.fact", r#"{"password": "hunter2"}"#);
    freeze(sandbox.chmod("facts/exception.fact", 0o600), "CHG1", "--for 3d")
        .exits(0)
        .on_stderr("cannot read it");
    sandbox.run("thaw facts").exits(0);
    assert_eq!(
        ["exception.fact", ".factsd/journal.jsonl"].map(|name| sandbox.mode(&format!("facts/{name}"))),
        [0o600; 2]
    );

    let full = Sandbox::with("exception.fact", json!({"bulk": "x".repeat((16 << 20) - 50)}).to_string());
    freeze(&full, "CHG1", "--for 3d").exits(2).on_stderr("size limit");
    assert_eq!(full.verdict(), "clear");
}

#[test]
fn a_hosts_name_or_the_parent_of_facts_is_no_place_for_a_freeze() {
    let sandbox = Sandbox::new();
    for command in
        ["freeze db07 --ticket A1 --reason r --for 1d", "guard db07", "thaw db07", "override db07 --end"]
    {
        sandbox.run(command).exits(2).on_stderr("ansible db07 --become -m factsd.core.");
    }
    assert!(!sandbox.path("db07").exists());
    sandbox.run("guard facts.d").exits(0);
    sandbox.run("freeze etc/facts.d --ticket A1 --reason r --for 1d").exits(0);
    sandbox.run("freeze etc --ticket A1 --reason r --for 1d").exits(2).on_stderr("above a facts.d");
}

fn standing_by_the_journal(sandbox: &Sandbox) -> Vec<String> {
    let mut standing = Vec::new();
    for line in sandbox.read("facts/.factsd/journal.jsonl").lines() {
        let entry: Value = serde_json::from_str(line).unwrap();
        match entry["event"].as_str().unwrap() {
            "thaw" => standing.retain(|ticket| *ticket != entry["ticket"]),
            _ => standing.push(entry["ticket"].as_str().unwrap().to_owned()),
        }
    }
    standing.sort();
    standing
}

#[test]
fn the_next_command_journals_a_change_that_was_made_and_none_that_was_not() {
    for next in ["guard facts", "thaw facts --ticket CHG9", "override facts --end"] {
        let sandbox = Sandbox::new();
        // With a directory in its place, the journal takes no line, as if the command had died there.
        sandbox.shell("mkdir -p facts/.factsd/journal.jsonl").exits(0);
        freeze(&sandbox, "CHG1", "--for 9d").exits(0).on_stderr("not in the journal");
        sandbox.shell("cp facts/.factsd/announcement.json kept; rmdir facts/.factsd/journal.jsonl").exits(0);
        sandbox.run(next);
        assert_eq!(standing_by_the_journal(&sandbox), ["CHG1"], "{next}");

        // The command died after it wrote the line, and then before it wrote the fact.
        for step in ["true", "rm facts/exception.fact; : >facts/.factsd/journal.jsonl"] {
            sandbox.shell(&format!("cp kept facts/.factsd/announcement.json; {step}")).exits(0);
            sandbox.run(next);
            assert_eq!(standing_by_the_journal(&sandbox), tickets(&sandbox), "{next}; {step}");
        }
    }
}

#[test]
fn concurrent_and_killed_commands_lose_no_freeze() {
    let sandbox = Sandbox::with("exception.fact", json!({"kept": "x".repeat(100_000)}).to_string());
    let start = |line: String| sandbox.start(FACTSD, &line.split(' ').collect::<Vec<_>>());
    let add = |ticket: String| start(format!("freeze facts --reason move --for 9d --ticket {ticket}"));
    for child in (0..8).map(|number| add(format!("KEEP{number}"))).collect::<Vec<_>>() {
        Run::of(child).exits(0);
    }
    let mut random = fastrand::Rng::with_seed(4417);
    for number in 0..30 {
        let children =
            [add(format!("CHG{number}")), start(format!("thaw facts --ticket CHG{}", random.u8(..=number)))];
        std::thread::sleep(std::time::Duration::from_millis(random.u64(..90)));
        for mut child in children {
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        assert_eq!(written(&sandbox)["kept"].as_str().unwrap().len(), 100_000);
        let mut standing = tickets(&sandbox);
        standing.sort();
        assert_eq!(standing.iter().filter(|ticket| ticket.starts_with("KEEP")).count(), 8);
        assert_eq!(standing_by_the_journal(&sandbox), standing);
    }
}

#[test]
fn diff_follows_a_freeze_that_a_thaw_has_moved() {
    let sandbox = Sandbox::new();
    freeze(&sandbox, "CHG1", "--for 9d");
    freeze(&sandbox, "CHG2", "--for 20d");
    sandbox.shell("cp -a facts old").exits(0);
    sandbox.run("thaw facts --ticket CHG1");
    freeze(&sandbox, "CHG2", "--for 20d --only reboot");
    let changes = column(&sandbox.json("diff old facts")["changes"], "change");
    let of_freezes: Vec<_> = changes.iter().filter(|change| *change != "content-changed").collect();
    assert_eq!(of_freezes, ["freeze-lifted", "freeze-rescoped"]);
}
