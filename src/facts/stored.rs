//! Snapshots of facts that were stored as values alone. A broken fact is known by its error string.

use compact_str::{CompactString, CompactStringExt};

use super::cause::{Cause, StoredError, TIMED_OUT};
use super::dialect::ansible::SUFFIX;
use super::evidence::{Content, Dialect, File, Outcome};
use super::fault::{Fault, SetupResponse};
use super::gathered::REFUSAL;
use super::sharing::read_once;
use super::snapshot::{Fact, Origin, Snapshot};
use super::value::FactValue;
use crate::parse::document::Limits;
use crate::parse::json;
use crate::parse::value::{Entry, Node};

/// How each error string starts that `setup` or factsd gives in place of a fact.
const ERROR_STRINGS: [(&str, StoredError); 7] = [
    ("error loading facts as ini", StoredError::Percent),
    ("error loading facts as JSON or ini", StoredError::Unparsable),
    ("Failure executing fact script", StoredError::ScriptFailed),
    ("Could not execute fact script", StoredError::ScriptNotRun),
    ("Could not stat fact", StoredError::Unreachable),
    ("Failed to convert (", StoredError::Refused),
    (REFUSAL, StoredError::Refused),
];

/// Facter's and Puppet's own facts are no host's declarations, and their keys are nobody's to rename.
const CORE_FACTS: [&str; 19] = [
    "augeas",
    "az_metadata",
    "clientnoop",
    "cloud",
    "dhcp_servers",
    "disks",
    "dmi",
    "ec2_metadata",
    "gce",
    "hypervisors",
    "identity",
    "memory",
    "mountpoints",
    "networking",
    "os",
    "partitions",
    "processors",
    "ssh",
    "trusted",
];

/// How Facter's legacy facts start that are named after interfaces and disks.
const LEGACY_FACTS: [&str; 10] = [
    "blockdevice",
    "ipaddress",
    "ipaddress6",
    "macaddress",
    "mtu",
    "netmask",
    "netmask6",
    "network",
    "network6",
    "scope6",
];

/// From the entries of `ansible_local`.
pub fn ansible(entries: Vec<Entry>) -> Snapshot {
    of_facts(entries.into_iter().map(|entry| fact(file_of(&entry.key), entry.key, entry.node)).collect())
}

/// From the JSON of `ansible_local`. None if it is broken, or names a fact twice.
pub fn ansible_from_text(text: &str) -> Option<Snapshot> {
    let members = json::members(text).ok()?;
    let mut names = Vec::from_iter(members.iter().map(|(name, _)| name));
    names.sort_unstable();
    if names.windows(2).any(|pair| pair[0] == pair[1]) {
        return None;
    }
    let read = |(name, text): (CompactString, &str)| {
        read_once(file_of(&name), Some(text), |file| {
            json::parse(text, Limits::MAX_DEPTH / 4).map(|document| fact(file, name, document.root))
        })
    };
    members.into_iter().map(read).collect::<Result<_, _>>().ok().map(of_facts)
}

fn of_facts(facts: Vec<Fact>) -> Snapshot {
    Snapshot { origin: Origin::Store, facts, ..Snapshot::default() }
}

fn fact(file: File, name: CompactString, value: Node) -> Fact {
    let fault = stored_error(&value).map(|error| Fault::new(Cause::Stored(error), SetupResponse::Accepts));
    Fact { fault, value: Some(FactValue::Own(value)), ..Fact::new(file, Some(name)) }
}

fn file_of(name: &str) -> File {
    file([name, SUFFIX].concat_compact())
}

/// From the entries of Puppet's `values`.
pub fn puppet(entries: Vec<Entry>, file_name: &str) -> Snapshot {
    let (core, own): (Vec<Entry>, Vec<Entry>) =
        entries.into_iter().partition(|entry| is_core_fact(&entry.key));
    Snapshot {
        origin: Origin::Store,
        dialect: Dialect::Facter,
        facts: vec![Fact { value: Some(FactValue::Own(Node::map(own))), ..Fact::new(file(file_name), None) }],
        unaudited: Node::map(core),
        ..Snapshot::default()
    }
}

fn file(name: impl Into<CompactString>) -> File {
    File::new(name, Outcome::Read(Content::default()))
}

fn is_core_fact(name: &str) -> bool {
    let is_legacy = name.split_once('_').is_some_and(|(kind, _)| LEGACY_FACTS.contains(&kind));
    CORE_FACTS.contains(&name) || is_legacy && name.contains('-')
}

fn stored_error(value: &Node) -> Option<StoredError> {
    if let Some(section) = value.entries().first() {
        let is_empty = section.node.is_map() && section.node.entries().is_empty();
        return (is_empty && section.key.starts_with(['{', '"'])).then_some(StoredError::JsonReadAsIni);
    }
    let text = value.as_str()?;
    if text.starts_with(REFUSAL) && text.contains(TIMED_OUT) {
        return Some(StoredError::TimedOut);
    }
    ERROR_STRINGS.iter().find(|(start, _)| text.starts_with(start)).map(|(_, error)| *error)
}
