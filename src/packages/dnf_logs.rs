//! The logs of dnf 4, dnf 5 and yum 3.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::log::Event;
use super::{rpm, version};
use crate::parse::{date, time};

/// `2026-12-29T12:44:05+0900 SUBDEBUG Upgrade: toy-1.1-1.noarch`. `Upgraded:` names the old version.
pub fn events_of_dnf4(log: &str, _: Timestamp) -> Vec<Event> {
    let event = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        [time, _, action @ ("Upgrade:" | "Installed:" | "Erase:" | "Downgrade:" | "Reinstall:"), package] => {
            Event::new(time, rpm::name_in(package), action == "Upgrade:")
        }
        _ => None,
    };
    log.lines().filter_map(event).collect()
}

/// `TIME [PID] INFO RPM callback install stop "toy-0:1.1-1.noarch"`. In an upgrade, the same process goes on to
/// uninstall the old version.
pub fn events_of_dnf5(log: &str, _: Timestamp) -> Vec<Event> {
    let (mut events, mut installed) = (Vec::<Event>::new(), BTreeMap::new());
    for line in log.lines().filter(|line| line.contains("RPM callback")) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let Some(&[action, _, package]) = words.windows(3).find(|words| words[1] == "stop") else { continue };
        let package = package.trim_matches('"');
        let key = (words[1], rpm::name_in(package));
        match (action, installed.remove(&key)) {
            ("uninstall", Some((index, new))) => {
                if let Some(Event { is_upgrade, .. }) = events.get_mut(index) {
                    *is_upgrade = version::is_newer(version_in(new), version_in(package));
                }
            }
            ("install" | "uninstall", _) => {
                installed.extend((action == "install").then_some((key, (events.len(), package))));
                events.extend(Event::new(words[0], key.1, false));
            }
            _ => {}
        }
    }
    events
}

/// `0:1.1-1.noarch` of `toy-0:1.1-1.noarch`.
fn version_in(nevra: &str) -> &str {
    nevra.get(rpm::name_in(nevra).len() + 1..).unwrap_or_default()
}

/// `Dec 29 03:43:41 Updated: toy-1.1-1.noarch` has no year, so years are counted back from the file's mtime.
pub fn events_of_yum(log: &str, mtime: Timestamp) -> Vec<Event> {
    let (mut events, mut latest) = (Vec::new(), mtime);
    for line in log.lines().rev() {
        let [month, day, clock, action @ ("Updated:" | "Installed:" | "Erased:"), package] =
            Vec::from_iter(line.split_whitespace())[..]
        else {
            continue;
        };
        // The log's zone may be a day ahead, and 29 February may be years back.
        let is_not_later = |time: &Timestamp| time::days_between(latest, *time) <= 1;
        let years = (-8..=1).rev().map(|offset| time::date(latest).year().saturating_add(offset));
        let mut readings =
            years.filter_map(|year| date::earliest(&format!("{day} {month} {year} {clock}"), None));
        let Some(time) = readings.find(is_not_later) else { continue };
        let name = if package.contains('.') { rpm::name_in(package) } else { package };
        events.push(Event { time, has_zone: false, package: name.into(), is_upgrade: action == "Updated:" });
        latest = time;
    }
    events.reverse();
    events
}
