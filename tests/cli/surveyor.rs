//! Surveys of past days, which factsd itself assembles from what pretend hosts answer.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::sandbox::{Sandbox, day};

pub const SURVEY_1: &str = include_str!("../formats/survey-1.jsonl");

#[derive(Clone)]
pub struct Host {
    name: &'static str,
    groups: Vec<&'static str>,
    /// None if it is unreachable.
    fact: Option<String>,
    /// None if it cannot be read.
    journal: Option<Vec<Value>>,
    variables: Value,
    packages: Value,
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A survey whose facts were edited, as if its hosts had answered so.
pub fn rehashed(survey: &str) -> String {
    let rehash = |line: &str| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        for file in record.pointer_mut("/evidence/files").and_then(Value::as_array_mut).into_iter().flatten()
        {
            if let Some(text) = file["outcome"]["read"]["text"].as_str() {
                file["sha256"] = sha256(text).into();
            }
        }
        format!("{record}\n")
    };
    survey.lines().map(rehash).collect()
}

/// Each survey runs at midnight, so this is after that day's.
pub fn noon(offset: i64) -> String {
    format!("{}T12:00:00Z", day(offset))
}

pub fn midnight(offset: i64) -> String {
    format!("{}T00:00:00Z", day(offset))
}

/// A freeze that began at noon on one day, and expires on another.
pub fn terms(ticket: &str, since: i64, expires: i64) -> Value {
    json!({"frozen": true, "ticket": ticket, "reason": "migration", "owner": "storage", "since": noon(since), "expires": day(expires)})
}

pub fn clear(name: &'static str) -> Host {
    with_text(name, r#"{"change_control": {"frozen": false}}"#)
}

pub fn frozen(name: &'static str, terms: Value) -> Host {
    with_text(name, &json!({"change_control": terms}).to_string())
}

pub fn with_text(name: &'static str, text: &str) -> Host {
    Host { fact: Some(text.into()), ..unreachable(name) }
}

pub fn unreachable(name: &'static str) -> Host {
    Host {
        name,
        groups: vec!["fleet"],
        fact: None,
        journal: Some(Vec::new()),
        variables: json!({}),
        packages: Value::Null,
    }
}

impl Host {
    pub fn in_group(mut self, group: &'static str) -> Self {
        self.groups.push(group);
        self
    }

    pub fn with_variables(self, variables: Value) -> Self {
        Self { variables, ..self }
    }

    pub fn with_packages(self, packages: Value) -> Self {
        Self { packages, ..self }
    }

    pub fn with_journal(self, journal: Option<Vec<Value>>) -> Self {
        Self { journal, ..self }
    }

    /// Adds a line to its journal, at noon on that day.
    pub fn logged(mut self, offset: i64, event: &str, ticket: &str, more: Value) -> Self {
        let mut line = json!({"factsd_journal": 1, "time": noon(offset), "user": "oncall", "event": event, "ticket": ticket});
        line.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        self.journal.get_or_insert_default().push(line);
        self
    }

    fn answer(&self, time: &str, second: i64) -> Value {
        let Some(text) = &self.fact else {
            return json!({"unreachable": true, "cause": "timed out", "observed": second, "variables": self.variables});
        };
        // Configuration management rewrites the file before every survey, so its mtime shows nothing.
        let stat =
            |mode| json!({"mode": mode, "uid": 0, "gid": 0, "user": "root", "group": "root", "mtime": time});
        let journal: String = self.journal.iter().flatten().map(|line| format!("{line}\n")).collect();
        let (journal, error) = (
            Some(journal).filter(|text| !text.is_empty()),
            self.journal.is_none().then_some("Permission denied"),
        );
        json!({"observed": second, "variables": self.variables, "packages": self.packages, "evidence": {
            "dialect": "ansible", "uid": 0, "limits": {"size": 65536, "depth": 200, "files": 100},
            "directories": [{"path": "/etc/ansible/facts.d", "listing": "listed", "stat": stat("0755"), "journal": journal, "journal_error": error}],
            "files": [{"name": "exception.fact", "stat": stat("0644"), "sha256": sha256(text), "outcome": {"read": {"text": text}}}],
        }})
    }
}

impl Sandbox {
    /// Adds a survey of the whole inventory to the folder `surveys`, and returns its path.
    pub fn survey(&self, offset: i64, hosts: &[Host]) -> String {
        self.survey_part(offset, hosts, &[])
    }

    /// The inventory also has the hosts that are `left_out`.
    pub fn survey_part(&self, offset: i64, hosts: &[Host], left_out: &[&str]) -> String {
        self.survey_of("hosts", [midnight(offset), midnight(offset)], hosts, left_out)
    }

    /// Of any inventory, from one time until another.
    pub fn survey_of(
        &self,
        inventory: &str,
        [time, finished]: [String; 2],
        hosts: &[Host],
        left_out: &[&str],
    ) -> String {
        let finished = finished.parse::<jiff::Timestamp>().unwrap().as_second();
        let second = time.parse::<jiff::Timestamp>().unwrap().as_second();
        let names: Vec<&str> = hosts.iter().map(|host| host.name).collect();
        let mut groups = json!({"all": ([&names[..], left_out].concat())});
        for host in hosts {
            self.write(&format!("spool/{}.host", sha256(host.name)), host.answer(&time, second).to_string());
            for group in &host.groups {
                let members = groups.as_object_mut().unwrap().entry(*group).or_insert(json!([]));
                members.as_array_mut().unwrap().push(host.name.into());
            }
        }
        let plan = json!({"started": second, "hosts": names, "groups": groups, "inventory": [inventory], "slice": false});
        self.write("spool/roster.json", plan.to_string()).write("spool/finished", finished.to_string());
        self.run("internal assemble spool surveys").json()["path"].as_str().unwrap().into()
    }
}

/// With the path of each survey.
pub fn three_weeks() -> (Sandbox, [String; 3]) {
    let sandbox = Sandbox::new();
    let paths = [-14, -7, 0]
        .map(|offset| sandbox.survey(offset, &[frozen("db", terms("CHG1", -20, 9)), clear("web")]));
    (sandbox, paths)
}
