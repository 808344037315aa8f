//! What must hold for every input of a kind. Many directories are judged as one fleet, to keep this quick.

use serde_json::Value;

use crate::sandbox::{Sandbox, column, day, freeze};

fn freezes() -> [String; 3] {
    let rest = format!("ticket = CHG1\nexpires = {}\n", day(30));
    [
        freeze("CHG1", &day(30)),
        format!("[change_control]\nfrozen = true\n{rest}"),
        format!("[change_control]\nowner = db\n{rest}frozen = yes\n"),
    ]
}

fn judge_all(command: &str, texts: &[Vec<u8>]) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    texts
        .iter()
        .enumerate()
        .for_each(|(number, text)| _ = sandbox.write(&format!("hosts/{number}/exception.fact"), text));
    let judged = sandbox.shell(&format!("$FACTSD {command} hosts/* --format json")).json();
    (sandbox, judged)
}

fn damaged(count: usize) -> Vec<Vec<u8>> {
    let (mut random, freezes) = (fastrand::Rng::with_seed(4417), freezes());
    let damage = |number: usize| {
        let mut bytes = freezes[number % 3].clone().into_bytes();
        let at = random.usize(..bytes.len());
        bytes[at] = if random.bool() { random.u8(..) } else { *random.choice(b"\"{}[]:,=%#; \n-").unwrap() };
        bytes
    };
    (0..count).map(damage).collect()
}

#[test]
fn no_truncation_of_a_freeze_is_clear() {
    let texts: Vec<Vec<u8>> =
        freezes().iter().flat_map(|text| (0..text.len()).map(|end| text.as_bytes()[..end].into())).collect();
    let (_, register) = judge_all("exemptions", &texts);
    assert_eq!(
        (&register["summary"]["hosts"], &register["clear"]),
        (&texts.len().into(), &Value::Array(Vec::new()))
    );
}

#[test]
fn damage_that_ansible_cannot_parse_is_never_clear() {
    let (sandbox, register) = judge_all("exemptions", &damaged(1500));
    let clear = register["clear"].as_array().unwrap();
    assert!(register["unknown"].as_array().unwrap().len() > 300 && clear.len() < 300);
    for host in clear {
        let run = sandbox.run(&format!("collect hosts/{}", host.as_str().unwrap()));
        assert!(
            run.stderr.is_empty()
                && run.json()["exception"].as_object().is_some_and(|value| !value.is_empty()),
            "{host}"
        );
    }
}

#[test]
fn the_guard_and_the_register_agree() {
    let (sandbox, register) = judge_all("exemptions", &damaged(150));
    let rows: Vec<_> = column(&register["exemptions"], "host")
        .into_iter()
        .zip(column(&register["exemptions"], "state"))
        .collect();
    for host in (0..150).map(|number| number.to_string()) {
        let expected = if rows.contains(&(host.clone(), "active".into())) {
            "frozen"
        } else if column(&register["unknown"], "host").contains(&host) {
            "unknown"
        } else if rows.iter().any(|(name, _)| *name == host) {
            "stale"
        } else {
            "clear"
        };
        assert_eq!(sandbox.json(&format!("guard hosts/{host}"))["verdict"], expected, "{host}");
    }
}

#[test]
fn a_second_run_of_the_fixes_changes_nothing() {
    let (sandbox, _) = judge_all("lint", &damaged(400));
    sandbox.run("lint hosts --unsafe-fixes").on_stderr("rewrote the INI");
    assert_eq!(sandbox.run("lint hosts --unsafe-fixes --diff").exits(0).stdout, "");
}
