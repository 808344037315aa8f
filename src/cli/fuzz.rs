//! Entry points for `cargo fuzz`. Each gives its input to a family of readers, and then to what uses their result.

use crate::audit::host::{Depth, HostReport};
use crate::audit::repository::RepositoryReport;
use crate::effects;
use crate::facts::evidence::{Content, Dialect, Evidence, File, Outcome};
use crate::facts::interpret::interpret;
use crate::facts::snapshot::Origin;
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::ticket::Tickets;
use crate::freeze::recognise::inventory::Variables;
use crate::history::observation::Observation;
use crate::history::standing;
use crate::history::timeline::Timeline;
use crate::parse::document::Limits;
use crate::parse::{date, jinja, json, quantity, scalar, time, window, yaml};
use crate::policy::schema::References;
use crate::policy::settings::Policy;
use crate::query;
use crate::repo;
use crate::repo::document::Document;
use crate::report::findings::Report;
use crate::report::text::Text;
use crate::sources::host::Host;
use crate::survey::as_of::AsOf;
use crate::tickets;

const LIMITS: Limits = Limits { size: 1 << 16, depth: 200, files: 10 };

fn audit(dialect: Dialect, names: &[&str], script: &str, bytes: &[u8]) {
    let content = || Content::from(bytes.to_vec());
    let ran = Outcome::Ran { stdout: content(), stderr: Content::default(), status: 0, millis: 0 };
    let data = names.iter().map(|name| File::new(*name, Outcome::Read(content())));
    let files = data.chain([File { script: Some("#!/bin/sh".into()), ..File::new(script, ran) }]).collect();
    let snapshot =
        interpret(Evidence { dialect, limits: LIMITS, files, ..Evidence::default() }, Origin::Directory);
    let judged_at = JudgedAt { now: time::from_second(1 << 31), tickets: None };
    let mut findings = RepositoryReport::of_snapshot(&snapshot, &Policy::default(), judged_at).findings;
    // Rendering is slow, and a few findings show as much as all of them.
    let mut first_few = 0..4;
    findings.retain(|_| first_few.next().is_some());
    assert!(Text::new(false).add_findings(None, &findings, &mut std::io::sink()).is_ok());
    let written = snapshot.known().to_json();
    assert!(written.is_ascii());
    if dialect == Dialect::Ansible {
        assert_eq!(
            json::parse(&written, Limits::MAX_DEPTH).ok().map(|read| read.root.to_json()),
            Some(written)
        );
    }
}

/// JSON and INI.
pub fn fact(bytes: &[u8]) {
    audit(Dialect::Ansible, &["exception.fact"], "script.fact", bytes);
}

/// YAML in its three readings, Facter's other formats, and the policy.
pub fn flat(bytes: &[u8]) {
    audit(Dialect::Facter, &["a.yaml", "b.json", "c.txt"], "script", bytes);
    audit(Dialect::Sysinspect, &["a.cfg"], "script", bytes);
    if let Ok(document) = yaml::parse(&String::from_utf8_lossy(bytes), scalar::ansible, LIMITS) {
        let _ = Policy::read(&document.root, References::None);
    }
}

pub fn template(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).into_owned();
    let _ = jinja::expression(&text);
    if let Ok(pieces) = jinja::template(&text, Default::default()) {
        assert_eq!(repo::template::Outline::new(&text, &pieces).text.len(), text.len());
    }
    repo::uses::find(&Document::new(Default::default(), text, None), &Default::default());
}

pub fn window(bytes: &[u8]) {
    let Ok(windows) = window::parse_all(&String::from_utf8_lossy(bytes)) else { return };
    // Around a change of the clocks, and at both ends of time.
    for second in [1_792_888_200, 1_774_747_800, i64::MIN, i64::MAX] {
        windows.iter().for_each(|window| _ = window.contains(window.next_edge(time::from_second(second))));
    }
}

/// A journal that two surveys carry, of a host that is frozen in the second.
pub fn journal(bytes: &[u8]) {
    let policy = Policy::default();
    let observation = |journal: &[u8], fact: &str, second: i64| {
        let mut evidence = Evidence::of_file(
            "facts.d".as_ref(),
            File::new("exception.fact", Outcome::Read(fact.as_bytes().to_vec().into())),
        );
        evidence.directories[0].journal = Some(String::from_utf8_lossy(journal).into());
        let host = Host::new("db", Ok(interpret(evidence, Origin::Survey)));
        Observation::of(host, &policy, AsOf { now: time::from_second(second), given: None })
    };
    let mut timeline = Timeline::default();
    timeline.see(&observation(&bytes[..bytes.len() / 2], r#"{"frozen": false}"#, 1_797_000_000), &policy);
    let last =
        observation(bytes, r#"{"change_control": {"frozen": true, "ticket": "CHG0004417"}}"#, 1_798_000_000);
    timeline.see(&last, &policy);
    let judged_at = JudgedAt { now: last.time, tickets: None };
    assert_eq!(timeline.standing(last, &policy, judged_at).observation.judgement.exemptions.len(), 1);
}

/// A policy with marks on its first line, and after it what is both a fact and the inventory's variables.
pub fn marks(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (settings, data) = text.split_once('\n').unwrap_or(("", &text));
    let settings = yaml::parse(settings, scalar::ansible, LIMITS).ok();
    let policy =
        settings.and_then(|settings| Policy::read(&settings.root, References::None).ok()).unwrap_or_default();
    let evidence = Evidence::of_file(
        "facts.d".as_ref(),
        File::new("patching.fact", Outcome::Read(data.as_bytes().to_vec().into())),
    );
    let mut host = Host::new("db", Ok(interpret(evidence, Origin::Survey)));
    host.variables = json::parse(data, LIMITS.depth).ok().map(|document| Variables::All(document.root));
    host.groups = data.split_whitespace().take(3).map(String::from).collect();
    let judged_at = JudgedAt { now: time::from_second(1 << 31), tickets: None };
    HostReport::new(
        standing::without_surveys(host, &policy, judged_at.now),
        &policy,
        judged_at,
        Depth::Rules(None),
    );
}

/// Dates, lengths of time, sizes, modes, shell lines, queries and ticket exports.
pub fn typed(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for order in [None, Some(date::Order::DayFirst)] {
        let _ = date::parse(&text, order).map(|moment| (moment.to_string(), moment.end()));
    }
    for module in ["ansible.builtin.shell", "ansible.builtin.command", "ansible.windows.win_shell"] {
        effects::of_task(module, &serde_json::json!({"cmd": text}).into());
    }
    let _ = (quantity::timeout(&text), quantity::size(&text), query::parse::parse(&text));
    repo::mode::read(&crate::parse::value::Node::text(&*text), repo::mode::DEFAULT);
    let mut tickets = Tickets::default();
    let _ = tickets::read(bytes, &Policy::default(), &mut tickets);
    tickets.find(&text);
}

#[test]
fn every_seed_and_past_crash_is_survived() {
    let seeds = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/seeds")).unwrap();
    let inputs: Vec<Vec<u8>> = seeds.map(|seed| std::fs::read(seed.unwrap().path()).unwrap()).collect();
    assert!(inputs.len() > 8);
    for input in &inputs {
        [fact, flat, template, window, journal, marks, typed].iter().for_each(|target| target(input));
    }
}
