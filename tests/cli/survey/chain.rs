//! The chain of hashes, as `verify` and every reader of surveys check it.

use crate::sandbox::{Sandbox, column, day};
use crate::surveyor::{clear, frozen, sha256, terms, three_weeks};

#[test]
fn verify_names_what_was_edited_or_removed() {
    let (sandbox, [first, second, newest]) = three_weeks();
    let (as_written, newest_hash) = (sandbox.read(&second), sha256(sandbox.read(&newest)));
    sandbox.run("verify").exits(0).on_stdout(&newest_hash).omits("Not chained");

    sandbox.write(&second, as_written.replace("fleet", "other"));
    assert_eq!(column(&sandbox.run("verify --format json").exits(1).json()["problems"], "path"), [&*second]);
    sandbox.write(&second, &as_written).shell(&format!("mv {second} surveys/renamed.jsonl"));
    sandbox.run("verify").exits(0);
    sandbox.shell(&format!("mv {first} ."));
    sandbox.run("verify").exits(1).on_stdout(&format!("{first}: it was removed")).on_stdout("--since");
}

#[test]
fn the_newest_survey_is_proved_only_by_a_hash_that_was_kept() {
    let (sandbox, [.., newest]) = three_weeks();
    let as_written = sandbox.read(&newest);
    let expect = format!("verify --expect {}", sha256(&as_written));
    sandbox.run(&expect).exits(0);
    sandbox.write("surveys/slipped-in.jsonl", as_written.replace(&day(0), &day(-3)));
    sandbox.run(&expect).exits(3).on_stdout("Not chained");
    sandbox.shell("rm surveys/slipped-in.jsonl");

    sandbox.write(&newest, as_written.replace("migration", "something"));
    sandbox.run("verify").exits(1).on_stdout("db: exception.fact was edited");
    sandbox.write(&newest, as_written.rsplit_once("{\"host\":\"web\"").unwrap().0);
    sandbox.run("verify").exits(1).on_stdout("web: its line is damaged or removed");
    sandbox.shell(&format!("rm {newest}"));
    sandbox.run("verify").exits(0).on_stdout("whoever can write to the folder");
    sandbox.run(&expect).exits(1).on_stdout("edited or removed");
}

#[test]
fn the_stored_chain_still_verifies() {
    let run = Sandbox::new().shell("$FACTSD verify $FORMATS/chain-2 --format json");
    assert_eq!(column(&run.exits(0).json()["surveys"], "is_vouched_for"), ["true", "true", "false"]);
    let line = "$FACTSD exemptions $FORMATS/chain-2 --format json";
    let register = Sandbox::for_samples().shell(line).json();
    assert_eq!(column(&register["unknown"][0]["last_exemptions"], "ticket"), ["CHG0004417"]);
}

#[test]
fn an_edited_survey_is_unknown_or_a_gap() {
    for (place, from, to) in [
        (2, "true", "false"),
        (1, "true", "false"),
        (1, "fleet", "other"),
        (0, "fleet", "other"),
        (1, "{\"factsd", ""),
    ] {
        let sandbox = Sandbox::new();
        let paths = [-14, -7, 0].map(|offset| sandbox.survey(offset, &[frozen("db", terms("CHG1", -20, 9))]));
        let edit = |text: &str| {
            if text == "true" || text == "false" { format!("frozen\\\":{text}") } else { text.into() }
        };
        sandbox.write(&paths[place], sandbox.read(&paths[place]).replace(&edit(from), &edit(to)));
        if from.starts_with('{') {
            sandbox.age(&paths[place], 7);
        }
        for command in ["history", "exemptions", "audit"] {
            sandbox.run(&format!("{command} surveys")).exits(3).on_stdout(&paths[place]);
        }
        assert_eq!(column(&sandbox.json("history")["periods"], "ended"), ["null"]);
    }
}

#[test]
fn every_command_allows_for_archived_surveys_but_only_before_its_period() {
    for (removed, since, is_whole) in
        [(0, -10, true), (0, -14, true), (0, -15, false), (0, -30, false), (1, -14, false)]
    {
        let sandbox = Sandbox::new();
        let paths = [-15, -10, -5, 0].map(|offset| sandbox.survey(offset, &[clear("db")]));
        sandbox.shell(&format!("rm {}", paths[removed]));
        sandbox.run("audit surveys").exits(if removed == 0 { 0 } else { 3 });
        sandbox.run(&format!("history --since {}", day(since))).exits(if is_whole { 0 } else { 3 });
        sandbox.run(&format!("verify --since {}", day(since))).exits(if is_whole { 0 } else { 1 });
        let page = sandbox.run(&format!("audit surveys --since {} --format html", day(since)));
        page.on_stdout(if is_whole { "are not here" } else { "Broken" });
    }
}

#[test]
fn an_edit_is_found_in_the_folder_that_a_survey_was_archived_to() {
    let (sandbox, [first, ..]) = three_weeks();
    sandbox.shell(&format!(
        "mkdir archive; sed s/fleet/other/ {first} >archive/$(basename {first}); rm {first}"
    ));
    sandbox.run(&format!("verify archive surveys --since {}", day(-1))).exits(1).on_stdout("it was edited");
    assert_eq!(column(&sandbox.json("history archive surveys")["gaps"], "kind")[0], "broken-chain");
}
