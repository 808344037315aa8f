//! Hostile files and scripts, under a memory cap.

use std::time::Duration;

use crate::sandbox::{FACTSD, Sandbox};

fn is_running(sandbox: &Sandbox, pid_file: &str) -> bool {
    let status = || std::fs::read_to_string(format!("/proc/{}/stat", sandbox.read(pid_file).trim()));
    (0..200).all(|_| {
        std::thread::sleep(Duration::from_millis(25));
        status().is_ok_and(|status| !status.contains(") Z "))
    })
}

#[test]
fn each_is_refused_by_name_and_the_other_facts_are_kept() {
    let sandbox = Sandbox::with("good.fact", "1");
    sandbox.script("facts/stdout.fact", "yes").script("facts/stderr.fact", "yes >&2");
    sandbox.script("facts/stubborn.fact", "trap '' TERM; sleep 600 & echo $! >child; wait");
    sandbox.script("facts/chatty.fact", "(while sleep 0.1; do echo; done) & echo $! >chatter");
    sandbox
        .link("facts/device.fact", "/dev/zero")
        .link("facts/loop.fact", "loop.fact")
        .write("facts/deep.fact", "[".repeat(100_000));
    std::fs::File::create(sandbox.path("facts/huge.fact")).unwrap().set_len(1 << 32).unwrap();
    let steps: String =
        (1..10).map(|step| format!("k{step} = {}\n", format!("%(k{})s", step - 1).repeat(30))).collect();
    sandbox.write("facts/references.fact", format!("[s]\nk0 = {}\n{steps}", "x".repeat(99)));
    let many = |line: fn(u32) -> String| (0..20_000).map(line).collect::<String>();
    sandbox.write(
        "facts/defaults.fact",
        format!("[DEFAULT]\n{}{}", many(|n| format!("k{n} =\n")), many(|n| format!("[s{n}]\n"))),
    );

    let run = sandbox.shell("ulimit -v 1048576; $FACTSD collect facts --timeout 3");
    assert_eq!(run.exits(1).json()["good"], 1);
    for name in
        ["stdout", "stderr", "stubborn", "chatty", "device", "loop", "deep", "huge", "references", "defaults"]
    {
        assert!(run.stderr.contains(&format!("facts/{name}.fact")), "{name}: {}", run.stderr);
    }
    assert!(!is_running(&sandbox, "child") && !is_running(&sandbox, "chatter"));
}

#[test]
fn yaml_that_multiplies_or_nests_is_refused() {
    let steps: String = (1..12)
        .map(|step| format!("k{step}: &k{step} [{}]\n", format!("*k{}, ", step - 1).repeat(9)))
        .collect();
    let sandbox = Sandbox::with("bomb.yaml", format!("k0: &k0 x\n{steps}"));
    sandbox.write("facts/deep.yaml", "[".repeat(100_000)).write("facts/good.txt", "k=1");
    sandbox.write("facts/keys.yaml", "? ".repeat(60) + "a");
    let run = sandbox.shell("ulimit -v 1048576; $FACTSD collect facts --dialect facter");
    assert_eq!(
        run.on_stderr("bomb.yaml: its YAML aliases or keys expand")
            .on_stderr("deep.yaml")
            .on_stderr("keys.yaml: its YAML")
            .json()["k"],
        "1"
    );
    sandbox.run("guard facts --config facts/bomb.yaml").exits(2).on_stderr("expand beyond");
}

#[test]
fn limits_can_be_changed() {
    let sandbox = Sandbox::with("a.fact", "[[[1]]]");
    sandbox.write("facts/b.fact", "1").run("guard facts").exits(0);
    for limit in ["--max-depth 2", "--max-size 4", "--max-files 1"] {
        sandbox.run(&format!("collect facts {limit}")).exits(1).on_stderr("limit");
        sandbox.run(&format!("guard facts {limit}")).exits(3);
    }
}

#[test]
fn no_script_outlives_a_killed_factsd() {
    let sandbox = Sandbox::new();
    let mut factsd = sandbox
        .script("facts/a.fact", "trap '' TERM HUP; sleep 600 & echo $! >new; mv new child; wait")
        .start(FACTSD, &["collect", "facts"]);
    while !sandbox.path("child").exists() {
        std::thread::sleep(Duration::from_millis(10));
    }
    factsd.kill().and_then(|()| factsd.wait()).unwrap();
    assert!(!is_running(&sandbox, "child"));
}

#[test]
fn a_file_that_is_being_replaced_is_read_as_one_version() {
    let versions = ["a", "b"].map(|letter| format!("\"{}\"", letter.repeat(300_000)));
    let sandbox = Sandbox::with("a.fact", &versions[0]);
    std::thread::scope(|scope| {
        let reader =
            scope.spawn(|| (0..15).map(|_| sandbox.run("collect facts --get a").stdout).collect::<Vec<_>>());
        for version in versions.iter().cycle().take_while(|_| !reader.is_finished()) {
            std::fs::write(sandbox.path("next"), version)
                .and_then(|()| std::fs::rename(sandbox.path("next"), sandbox.path("facts/a.fact")))
                .unwrap();
        }
        assert!(reader.join().unwrap().iter().all(|read| versions.contains(&read.trim().into())));
    });
}
