//! Snapshots of facts that were stored as values alone. A broken fact is known by its error string.

use compact_str::format_compact;

use super::result::REFUSAL;
use crate::evidence::{Dialect, File, Outcome};
use crate::snapshot::{Fact, Fault, FaultKind, Origin, Snapshot, Stock};
use crate::value::{Entry, Node, Value};

fn file(name: impl Into<compact_str::CompactString>) -> File {
    File::new(name, Outcome::Read(Default::default()))
}

pub fn ansible(local: Node) -> Result<Snapshot, String> {
    let Value::Map(entries) = local.value else { return Err("its `ansible_local` is not a mapping".into()) };
    let facts = entries.into_iter().map(|entry| {
        let fault = fault(&entry.node);
        Fact {
            fault,
            value: Some(entry.node),
            ..Fact::new(file(format_compact!("{}.fact", entry.key)), Some(entry.key))
        }
    });
    Ok(Snapshot { origin: Origin::Store, facts: facts.collect(), ..Snapshot::default() })
}

pub fn puppet(values: Node, file_name: &str) -> Result<Snapshot, String> {
    // Facter's own structured facts are no host's declarations, and their keys are nobody's to rename.
    const CORE: [&str; 16] = [
        "augeas",
        "az_metadata",
        "cloud",
        "disks",
        "dmi",
        "ec2_metadata",
        "gce",
        "hypervisors",
        "identity",
        "memory",
        "mountpoints",
        "networking",
        "partitions",
        "processors",
        "ssh",
        "trusted",
    ];
    if values.entries().is_empty() {
        return Err("Puppet stored no facts for it".into());
    }
    // And its legacy facts, which are named after interfaces and disks.
    const LEGACY: [&str; 10] = [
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
    let is_facters = |entry: &Entry| {
        CORE.contains(&&*entry.key)
            || entry.key == "clientnoop"
            || entry.key.contains('-')
                && entry.key.split_once('_').is_some_and(|(kind, _)| LEGACY.contains(&kind))
    };
    let (core, own): (Vec<Entry>, Vec<Entry>) = values.entries().iter().cloned().partition(is_facters);
    let (core, values) = (Node::map(core), Node::map(own));
    let facts = vec![Fact { value: Some(values), ..Fact::new(file(file_name), None) }];
    Ok(Snapshot {
        origin: Origin::Store,
        dialect: Dialect::Facter,
        facts,
        unaudited: core,
        ..Snapshot::default()
    })
}

fn fault(value: &Node) -> Option<Fault> {
    let is_misread = |section: &Entry| {
        section.key.starts_with(['{', '"']) && section.node.is_map() && section.node.entries().is_empty()
    };
    let text = value.as_str().unwrap_or_default();
    let (kind, cause) = match () {
        () if value.entries().first().is_some_and(is_misread) => {
            (FaultKind::Unparsable, "Ansible read its broken JSON as an INI section name")
        }
        () if text.starts_with("error loading facts as ini") => {
            (FaultKind::Unparsable, "Ansible could not read it, because of a `%`")
        }
        () if text.starts_with("error loading facts as JSON or ini") => {
            (FaultKind::Unparsable, "Ansible could read it as neither JSON nor INI")
        }
        () if text.starts_with("Failure executing fact script") => {
            (FaultKind::ScriptFailed, "the script failed")
        }
        () if text.starts_with("Could not execute fact script") => {
            (FaultKind::ScriptFailed, "the script could not be run")
        }
        () if text.starts_with("Could not stat fact") => (FaultKind::Unreadable, "it could not be reached"),
        () if text.starts_with(REFUSAL) && text.contains("the script timed out") => {
            (FaultKind::ScriptTimeout, "the script timed out")
        }
        () if text.starts_with(REFUSAL) || text.starts_with("Failed to convert (") => {
            (FaultKind::Unreadable, "it could not be read or run")
        }
        () => return None,
    };
    Some(Fault::new(
        kind,
        Stock::Accepts,
        cause,
        "run `factsd audit` on the host, or `factsd survey`, for the cause",
    ))
}
