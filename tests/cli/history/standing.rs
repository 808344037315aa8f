//! For one host at one instant, every command gives the same freezes, ages and states.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day};
use crate::surveyor::{Host, midnight, noon, unreachable, with_text};

const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
const POLICY: &str = "max_age: 20d";

/// A pretend host, which people freeze and thaw with commands and by hand.
#[derive(Default)]
struct Machine {
    freezes: Vec<Value>,
    journal: Vec<Value>,
    in_inventory: Option<String>,
    has_left: bool,
}

impl Machine {
    fn live_a_day(&mut self, today: i64, random: &mut Rng) {
        let (ticket, expires) = (format!("CHG{}", random.u32(..)), day(today + random.i64(1..25)));
        let mut new = json!({"frozen": true, "ticket": ticket, "reason": "r", "since": noon(today), "expires": expires});
        let line = |event: &str, freeze: &Value| {
            json!({"factsd_journal": 1, "time": noon(today), "user": "u", "event": event, "reason": "r",
                "ticket": freeze["ticket"], "expires": freeze["expires"], "starts": freeze["starts"]})
        };
        let (old, is_by_hand) = (random.usize(..self.freezes.len().max(1)), random.u8(..3) == 0);
        let logged = match random.u8(..40) {
            0..3 if self.freezes.len() < 3 => {
                match random.u8(..5) {
                    0 if is_by_hand => drop(new.as_object_mut().unwrap().remove("since")),
                    1 => (new["starts"], new["expires"]) = (day(today + 4).into(), day(today + 12).into()),
                    _ => {}
                }
                self.freezes.push(new.clone());
                line("freeze", &new)
            }
            3..5 if !self.freezes.is_empty() => line("thaw", &self.freezes.remove(old)),
            5 if !self.freezes.is_empty() => {
                self.freezes[old]["expires"] = day(today + 30).into();
                line("extend", &self.freezes[old])
            }
            6..8 if !self.freezes.is_empty() => {
                let mut renewal = line("renew", &new);
                renewal["replaces"] = std::mem::replace(&mut self.freezes[old], new)["ticket"].clone();
                renewal
            }
            8 => return self.in_inventory = self.in_inventory.take().xor(Some(ticket)),
            9 if is_by_hand => return self.journal.clear(),
            10 if is_by_hand || self.has_left => return self.has_left ^= true,
            _ => return,
        };
        self.journal.extend(Some(logged).filter(|_| !is_by_hand));
    }

    fn answer(&self, name: &'static str, random: &mut Rng) -> Host {
        let fact = match self.freezes.split_first() {
            Some((first, others)) => json!({"change_control": first, "other_freezes": others}),
            None => json!({"change_control": {"frozen": false}}),
        };
        let host = match random.u8(..12) {
            0 => unreachable(name),
            1 => with_text(name, "{,}"),
            _ => with_text(name, &fact.to_string()),
        };
        let listed: Value =
            self.in_inventory.iter().map(|ticket| json!({"ticket": ticket, "reason": "r"})).collect();
        host.with_journal(Some(self.journal.clone())).with_variables(json!({"factsd_freezes": listed}))
    }
}

/// Two months of surveys. Returns the day of each, and whether it has the whole inventory.
fn survey_a_fleet(sandbox: &Sandbox, random: &mut Rng) -> Vec<(i64, bool)> {
    let (mut machines, mut days) = (NAMES.map(|_| Machine::default()), Vec::new());
    for today in -60..0 {
        if today == -55 || today > -55 && random.u8(..6) == 0 {
            let is_limited = random.u8(..6) == 0;
            let (mut hosts, mut left_out) = (Vec::new(), Vec::new());
            for (name, machine) in
                NAMES.into_iter().zip(&machines).filter(|(name, machine)| !machine.has_left || *name == "a")
            {
                match is_limited && name != "a" && random.bool() {
                    true => left_out.push(name),
                    false => hosts.push(machine.answer(name, random)),
                }
            }
            sandbox.survey_part(today, &hosts, &left_out);
            days.push((today, left_out.is_empty()));
        }
        machines.iter_mut().for_each(|machine| machine.live_a_day(today, random));
    }
    days
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn described(rows: impl IntoIterator<Item = Value>, fields: &[&str]) -> BTreeSet<String> {
    rows.into_iter()
        .map(|row| fields.iter().map(|field| row[*field].to_string()).collect::<Vec<_>>().join(" "))
        .collect()
}

/// The register's freezes as a history gives them: one that is out of sight is unknown, and one that has not
/// started is no period yet.
fn standing_in(register: &Value, today: i64) -> Vec<Value> {
    let mut rows = list(&register["exemptions"]).to_vec();
    for mut row in
        list(&register["unknown"]).iter().flat_map(|unknown| list(&unknown["last_exemptions"])).cloned()
    {
        if !rows.contains(&row) {
            row["state"] = "unknown".into();
            rows.push(row);
        }
    }
    let outdated = list(&register["unknown"])
        .iter()
        .filter(|unknown| unknown["cause"].to_string().contains("max_data_age"));
    for host in outdated.map(|unknown| &unknown["host"]) {
        rows.iter_mut().filter(|row| row["host"] == *host).for_each(|row| row["state"] = "unknown".into());
    }
    rows.retain(|row| row["starts"].as_str().is_none_or(|starts| *starts <= *day(today)));
    rows
}

fn disagreements_on(sandbox: &Sandbox, today: i64, time: &str) -> Vec<String> {
    let register = sandbox.policy(POLICY).json(&format!("exemptions surveys --as-of {time}"));
    let audit = sandbox.json(&format!("audit surveys --as-of {time}"));
    let history = sandbox.json(&format!("history --until {time}"));
    let mut wrong = Vec::new();
    let mut compare = |what: &str, one: BTreeSet<String>, other: BTreeSet<String>| {
        wrong.extend(
            (one != other)
                .then(|| format!("{what} at {time}: {:?} against {:?}", &one - &other, &other - &one)),
        );
    };

    // The register stops listing a host that was removed more than `max_age` ago.
    let unknown = column(&register["unknown"], "host");
    let is_listed =
        |period: &Value| period["state"] != "unknown" || unknown.iter().any(|host| period["host"] == **host);
    let open =
        list(&history["periods"]).iter().filter(|period| period["ended"].is_null() && is_listed(period));
    let fields = ["host", "ticket", "since", "expires", "state"];
    compare("history", described(standing_in(&register, today), &fields), described(open.cloned(), &fields));

    for (state, rule) in [("expired", "expired-freeze"), ("stale", "stale-freeze")] {
        let rows = list(&register["exemptions"]).iter().filter(|row| row["state"] == state);
        let findings = list(&audit["findings"]).iter().filter(|finding| finding["rule"] == rule);
        compare(
            rule,
            described(rows.cloned(), &["host", "key"]),
            described(findings.cloned(), &["host", "key"]),
        );
    }
    let verdicts = |report: &Value| described([report["summary"].clone()], &["verdicts"]);
    compare("verdicts", verdicts(&register), verdicts(&audit));

    // A flag that no host has changes no freeze, but makes every survey be read again.
    sandbox.policy(&format!("{POLICY}\nflags: [unused_flag]"));
    for (command, mut carried) in [("exemptions", register), ("audit", audit)] {
        let mut folded = sandbox.json(&format!("{command} surveys --as-of {time}"));
        let [carried, folded] = [&mut carried, &mut folded].map(|report| {
            report["summary"]["judged_by"].take();
            let lists = report.as_object().unwrap().values().chain([&report["summary"]["unknown"]]);
            lists.flat_map(|list| list.as_array().into_iter().flatten()).map(Value::to_string).collect()
        });
        compare(&format!("what {command} carries"), carried, folded);
    }
    wrong
}

fn disagreements_of_surveys(sandbox: &Sandbox, days: &[(i64, bool)]) -> Vec<String> {
    let history = sandbox.policy(POLICY).json("history");
    let (mut wrong, mut earlier) = (Vec::new(), Vec::<(Value, bool)>::new());
    for ((today, is_full), counts) in days.iter().zip(list(&history["counts"])) {
        let register = sandbox.json(&format!("exemptions surveys --as-of {}", midnight(*today)));
        let (verdicts, states) = (&register["summary"]["verdicts"], column(&register["exemptions"], "state"));
        let overdue = states.iter().filter(|state| ["stale", "expired"].contains(&state.as_str())).count();
        let is_same = ["clear", "frozen", "stale", "unknown"]
            .iter()
            .all(|verdict| counts[verdict] == verdicts[verdict]);
        if !is_same || counts["exemptions"] != states.len() || counts["overdue"] != overdue {
            wrong.push(format!("the trend on {today}: {counts} against {verdicts} and {states:?}"));
        }
        let compared_with = earlier.iter().rfind(|(_, was_full)| *was_full && *is_full).or(earlier.last());
        if let Some((before, _)) = compared_with {
            let diff = sandbox.json(&format!("diff surveys --as-of {}", midnight(*today)));
            wrong.extend(
                mistakes_in(&diff, before, &register)
                    .into_iter()
                    .map(|what| format!("diff on {today}: {what}")),
            );
        }
        earlier.push((register, *is_full));
    }
    wrong
}

/// Each change must be in the registers, and a host whose freezes differ between them must have a change.
fn mistakes_in(diff: &Value, before: &Value, after: &Value) -> Vec<String> {
    let [old, new] = [before, after].map(|register| standing_in(register, 99));
    let mut wrong = Vec::new();
    for change in list(&diff["changes"]) {
        let is_it = |row: &&Value| row["host"] == change["host"] && row["key"] == change["key"];
        let is_right = match change["change"].as_str().unwrap() {
            "freeze-stale" => new.iter().filter(is_it).any(|row| row["state"] == "stale"),
            "freeze-expired" => new.iter().filter(is_it).any(|row| row["state"] == "expired"),
            "freeze-started" | "freeze-seen" => new.iter().any(|row| is_it(&row)),
            // A lift is told when it is first seen, although the journal may show that it came earlier.
            "freeze-lifted"
                if list(&before["unknown"]).iter().any(|unknown| unknown["host"] == change["host"]) =>
            {
                true
            }
            "freeze-lifted" | "freeze-unknown" => old.iter().any(|row| is_it(&row)),
            _ => true,
        };
        wrong.extend((!is_right).then(|| change.to_string()));
    }
    let named = [column(&diff["changes"], "host"), column(&diff["unknown"], "host")].concat();
    let [old, new] = [before, after].map(|register| {
        let rows = list(&register["exemptions"])
            .iter()
            .filter(|row| !named.iter().any(|host| row["host"] == **host));
        let is_overdue = |row: &Value| row["state"] == "stale" || row["state"] == "expired";
        rows.map(|row| format!("{} {} {}", row["host"], row["ticket"], is_overdue(row)))
            .collect::<BTreeSet<_>>()
    });
    wrong.extend((&old ^ &new).into_iter().map(|row| format!("it omits {row}")));
    wrong
}

#[test]
fn the_register_the_audit_diff_the_trend_and_history_agree_with_or_without_what_surveys_carry() {
    let seeds = std::env::var("FACTSD_SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    let mut wrong = Vec::new();
    for seed in 0..seeds {
        let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(seed));
        let days = survey_a_fleet(sandbox.policy(POLICY), &mut random);
        let mut found = disagreements_of_surveys(&sandbox, &days);
        for today in [-57, -1, days[days.len() - 1].0].into_iter().chain((0..7).map(|_| random.i64(-55..0))) {
            let time = [day(today), midnight(today), noon(today), format!("{}T18:00:00Z", day(today))];
            found.extend(disagreements_on(
                &sandbox,
                today,
                &time[(today + seed as i64).rem_euclid(4) as usize],
            ));
        }
        wrong.extend(found.into_iter().map(|what| format!("seed {seed}: {what}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
