//! Entry points for `cargo fuzz`. Each gives its input to a family of readers, and then to what uses their result.

use crate::audit::HostReport;
use crate::evidence::{Content, Dialect, Evidence, File, Outcome};
use crate::exemption::ticket::Tickets;
use crate::exemption::{Occasion, export};
use crate::parse::{Limits, date, jinja, json, quantity, scalar, yaml};
use crate::policy::Policy;
use crate::policy::schema::References;
use crate::repo::tree::Document;
use crate::report::{Report, text::Text};
use crate::snapshot::Origin;
use crate::{collect, query, repo, rules, time};

const LIMITS: Limits = Limits { size: 1 << 16, depth: 200, files: 10 };

fn audit(dialect: Dialect, names: &[&str], script: &str, bytes: &[u8]) {
    let content = || Content::from(bytes.to_vec());
    let ran = Outcome::Ran { stdout: content(), stderr: Content::default(), status: 0, millis: 0 };
    let data = names.iter().map(|name| File::new(*name, Outcome::Read(content())));
    let files = data.chain([File { script: Some("#!/bin/sh".into()), ..File::new(script, ran) }]).collect();
    let snapshot = collect::interpret(
        Evidence { dialect, limits: LIMITS, files, ..Evidence::default() },
        Origin::Directory,
    );
    let mut report = HostReport::of_snapshot(
        &snapshot,
        &Policy::default(),
        Occasion { now: time::from_second(1 << 31), tickets: None },
    );
    report.findings.truncate(4);
    assert!(Text::new(false).add(&report, &mut std::io::sink()).is_ok());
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
        let _ = Policy::read(&document.root, &rules::names(), References::None);
    }
}

pub fn template(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).into_owned();
    let _ = jinja::expression(&text);
    if let Ok(pieces) = jinja::template(&text, Default::default()) {
        assert_eq!(repo::template::Outline::new(&text, &pieces).text.len(), text.len());
    }
    repo::uses::find(&Document { path: Default::default(), text, root: None }, &Default::default());
}

/// Dates, lengths of time, sizes, modes, queries and ticket exports.
pub fn typed(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for order in [None, Some(date::Order::DayFirst)] {
        let _ = date::parse(&text, order).map(|moment| (moment.to_string(), moment.end()));
    }
    let _ = (quantity::timeout(&text), quantity::size(&text), query::parse(&text));
    repo::mode::read(&crate::value::Node::text(&*text));
    let mut tickets = Tickets::default();
    let _ = export::read(bytes.to_vec(), &mut tickets);
    tickets.state(&text);
}

#[test]
fn every_seed_and_past_crash_is_survived() {
    let seeds = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/seeds")).unwrap();
    let inputs: Vec<Vec<u8>> = seeds.map(|seed| std::fs::read(seed.unwrap().path()).unwrap()).collect();
    assert!(inputs.len() > 8);
    for input in &inputs {
        [fact, flat, template, typed].iter().for_each(|target| target(input));
    }
}
