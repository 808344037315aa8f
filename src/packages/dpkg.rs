//! dpkg's own files: what is installed, what is held, and its log.

use std::collections::HashMap;

use jiff::Timestamp;

use super::log::Event;
use super::root::TextFile;
use super::state::{Hold, HoldKind};
use super::version;

pub const STATUS: &str = "var/lib/dpkg/status";

pub struct Installed<'a> {
    pub name: &'a str,
    pub architecture: &'a str,
    pub source: &'a str,
    is_held: bool,
}

pub fn installed(status: &str) -> Vec<Installed<'_>> {
    status.split("\n\n").filter_map(package_in).collect()
}

fn package_in(stanza: &str) -> Option<Installed<'_>> {
    let field = |name: &str| {
        stanza.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).map(str::trim)
    };
    let (name, status) = (field("Package")?, Vec::from_iter(field("Status")?.split_whitespace()));
    let source = field("Source").and_then(|source| source.split_whitespace().next()).unwrap_or(name);
    let architecture = field("Architecture").unwrap_or("all");
    let is_there = !["not-installed", "config-files"].contains(status.last()?);
    is_there.then_some(Installed { name, architecture, source, is_held: status[0] == "hold" })
}

pub fn holds(status: &TextFile, installed: &[Installed]) -> Vec<Hold> {
    let held = installed.iter().filter(|package| package.is_held);
    held.map(|package| status.hold(HoldKind::DpkgHold, package.name, "")).collect()
}

/// `2026-12-29 03:40:02 upgrade toy:all 1.0 1.1`. An upgrade counts once it reaches `status installed`.
pub fn events(log: &str, _: Timestamp) -> Vec<Event> {
    let (mut events, mut upgrading) = (Vec::<Event>::new(), HashMap::new());
    for line in log.lines() {
        let Some((time, rest)) = line.split_at_checked(19) else { continue };
        match Vec::from_iter(rest.split_whitespace())[..] {
            [action @ ("install" | "upgrade" | "remove" | "purge"), package, ref versions @ ..] => {
                let is_upgrade =
                    action == "upgrade" && matches!(versions, [old, new] if version::is_newer(new, old));
                let Some(event) = Event::new(time, package.split(':').next().unwrap_or(package), is_upgrade)
                else {
                    continue;
                };
                upgrading.extend(is_upgrade.then_some((package, events.len())));
                events.push(event);
            }
            ["status", status, package, ..] => {
                let index = if status == "installed" {
                    upgrading.remove(package)
                } else {
                    upgrading.get(package).copied()
                };
                if let Some(index) = index {
                    events[index].is_upgrade = status == "installed";
                }
            }
            _ => {}
        }
    }
    events
}
