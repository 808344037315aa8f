//! A seeded property: whatever the file and the commands, a freeze that a command does not name is as it was.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, day};

const FILES: u64 = 40;
const COMMANDS: usize = 6;

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// A record with any flag, any terms and any spelling of them.
fn record(random: &mut Rng, ticket: &str, flags: &[&str]) -> Value {
    let mut record =
        json!({pick(random, flags): pick(random, &[json!(true), json!("yes")]), "reason": ticket});
    record[pick(random, &["ticket", "change"])] = json!(ticket);
    let terms = [
        (&["expires", "until"][..], vec![day(30), day(-3), "soon".into()]),
        (&["since", "start_date"], vec![day(-300), day(-2), day(40), "last spring".into()]),
        (&["starts"], vec![day(-40), day(4)]),
        (&["timezone", "tz"], vec!["Asia/Tokyo".into(), "America/Los_Angeles".into()]),
        (&["during", "except"], vec!["09:00-17:00".into(), "Mon-Wed".into()]),
        (&["only"], vec!["reboot".into()]),
        (&["approver", "owner", "team"], vec!["cab".into()]),
    ];
    for (names, values) in terms {
        if random.u8(..3) == 0 {
            record[pick(random, names)] = json!(pick(random, &values));
        }
    }
    record
}

/// JSON or INI, with freezes in factsd's own places, beside them and among them.
fn file(random: &mut Rng) -> String {
    let any_flag = ["frozen", "patch_freeze", "do_not_patch", "no_reboot", "site_hold"];
    let first = match random.u8(..4) {
        0 => json!({"frozen": false, "timezone": "Asia/Tokyo", "only": "reboot", "team": "db"}),
        1 => record(random, "CHG0", &any_flag),
        _ => record(random, "CHG0", &["frozen", "Frozen"]),
    };
    let mut root = json!({"change_control": first, "db": record(random, "DB1", &any_flag)});
    if random.u8(..5) == 0 {
        let option =
            |(key, value): (&String, &Value)| format!("{key} = {}\n", value.to_string().trim_matches('"'));
        let options = |section: &Value| section.as_object().unwrap().iter().map(option).collect::<String>();
        return root
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, section)| format!("[{name}]\n{}", options(section)))
            .collect();
    }
    root["other_freezes"] =
        (1..random.u8(1..4)).map(|number| record(random, &format!("CHG{number}"), &["frozen"])).collect();
    root["apps"] = json!([{"name": "web", "locks": record(random, "APP1", &any_flag)}]);
    root["blackouts"] =
        json!([{"start": "22:00", "end": "04:00", "days": "Mon-Sat"}, {"start": day(-9), "end": day(5)}]);
    root["patch_exempt"] = json!(random.bool());
    root.to_string()
}

/// With the tickets that it names.
fn command(random: &mut Rng) -> (String, Vec<String>) {
    let [ticket, old] = [(); 2].map(|()| format!("CHG{}", random.u8(..4)));
    let starts = format!(" --starts {}", day(random.i64(-2..6)));
    let terms = pick(random, &["", "", &starts, &starts, " --only packages", " --during Sat", " --starts="]);
    let freeze = format!("freeze facts --ticket {ticket} --reason new --for {}d{terms}", random.u8(8..40));
    match random.u8(..3) {
        0 => (freeze, vec![ticket]),
        1 => (format!("{freeze} --replaces {old}"), vec![ticket, old]),
        _ => (format!("thaw facts --ticket {ticket}"), vec![ticket]),
    }
}

/// Each freeze's terms, age and state, now and at two later times. Its key may change, since it may move.
fn freezes(sandbox: &Sandbox) -> Vec<Value> {
    let mut rows = Vec::new();
    for (moment, as_of) in
        [format!("{}T23:00:00Z", day(0)), format!("{}T12:00:00Z", day(2)), day(9)].iter().enumerate()
    {
        for mut row in
            sandbox.json(&format!("guard facts --as-of {as_of}"))["exemptions"].as_array().unwrap().clone()
        {
            (row["key"], row["moment"]) = (Value::Null, json!(moment));
            rows.push(row);
        }
    }
    rows.sort_by_key(Value::to_string);
    rows
}

/// The tickets that these are about to take over from, whose end is part of these tickets' own terms.
fn awaited_by(sandbox: &Sandbox, named: &[String]) -> Vec<String> {
    let root: Value = serde_json::from_str(&sandbox.read("facts/exception.fact")).unwrap_or_default();
    let records = root["other_freezes"].as_array().into_iter().flatten().chain([&root["change_control"]]);
    let named_records = records.filter(|record| named.iter().any(|ticket| record["ticket"] == *ticket));
    named_records.filter_map(|record| Some(record["takes_over_from"].as_str()?.into())).collect()
}

#[test]
fn no_sequence_of_commands_changes_a_freeze_that_it_did_not_name() {
    let (mut writes, mut compared) = (0, 0);
    for seed in 0..FILES {
        let mut random = Rng::with_seed(seed);
        let sandbox = Sandbox::with("exception.fact", file(&mut random));
        sandbox.policy("max_age: 2y\nflags: [site_hold]").age("facts/exception.fact", 200);
        let mut before = freezes(&sandbox);
        for _ in 0..COMMANDS {
            let (line, mut named) = command(&mut random);
            named.extend(awaited_by(&sandbox, &named));
            let old_text = sandbox.read("facts/exception.fact");
            // Refusing would keep every freeze too, and be no use.
            sandbox.run(&line).omits("another ticket's freeze");
            let (new_text, after) = (sandbox.read("facts/exception.fact"), freezes(&sandbox));

            let unnamed = |rows: &[Value]| -> Vec<Value> {
                rows.iter()
                    .filter(|row| !named.iter().any(|ticket| row["ticket"] == *ticket))
                    .cloned()
                    .collect()
            };
            assert_eq!(unnamed(&before), unnamed(&after), "seed {seed}: {line}\n{old_text}\n{new_text}");
            if new_text != old_text {
                let root: Value = serde_json::from_str(&new_text).unwrap();
                let flag = root["change_control"].get("frozen").unwrap_or(&root["change_control"]["Frozen"]);
                assert!(
                    [json!(true), json!("yes"), json!("true")].contains(flag),
                    "seed {seed}: {line}\n{new_text}"
                );
                (writes, compared) = (writes + 1, compared + unnamed(&after).len());
            }
            before = after;
        }
    }
    assert!(writes > 100 && compared > 1000, "{writes} writes, {compared} rows");
}
