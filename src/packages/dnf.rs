//! The logs and the cached updates of dnf 4, dnf 5 and yum 3.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::comments;
use super::log::Event;
use super::root::Root;
use super::rpm::{self, DATABASES, Metadata, RootCopy, Updates};
use crate::parse::{date, time};

pub const REPOSITORIES: &str = "etc/yum.repos.d";
const CACHES: [&str; 3] = ["var/cache/dnf", "var/cache/libdnf5", "var/cache/yum"];
/// It leaves out the files of versionlock, so that the updates which they hide are listed.
const SETTINGS: [&str; 7] = [
    REPOSITORIES,
    "etc/dnf/dnf.conf",
    "etc/dnf/vars",
    "etc/dnf/modules.d",
    "etc/yum.conf",
    "etc/yum/vars",
    "etc/os-release",
];
const UPDATES_WAIT: i32 = 100;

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
    let (mut events, mut installed) = (Vec::new(), BTreeMap::new());
    for line in log.lines().filter(|line| line.contains("RPM callback")) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let Some(&[action, _, package]) = words.windows(3).find(|words| words[1] == "stop") else { continue };
        let package = package.trim_matches('"');
        let key = (words[1], rpm::name_in(package));
        match (action, installed.remove(&key)) {
            ("uninstall", Some((index, new))) => events
                .get_mut(index)
                .into_iter()
                .for_each(|event: &mut Event| event.is_upgrade = new != package),
            ("install" | "uninstall", _) => {
                installed.extend((action == "install").then_some((key, (events.len(), package))));
                events.extend(Event::new(words[0], key.1, false));
            }
            _ => {}
        }
    }
    events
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

pub fn updates(copy: &RootCopy) -> Result<Updates> {
    copy.root.remembered("dnf-updates", &[&SETTINGS[..], &CACHES, &DATABASES].concat(), || ask(copy))
}

fn ask(copy: &RootCopy) -> Result<Updates> {
    let metadata_date = rpm::date_of_advisories(&metadata(copy.root)?);
    copy.add(&[&SETTINGS[..], &CACHES].concat())?;
    let program = if copy.root.has("etc/dnf") || copy.root.has(CACHES[0]) { "dnf" } else { "yum" };
    let check = |options: &[&str]| {
        let mut command = copy.command(program)?;
        command
            .args(["-C", "-q", "--noplugins", "--setopt=*.skip_if_unavailable=0", "--installroot"])
            .arg(copy.path()?);
        let (status, listed) =
            copy.root.run(command.arg("check-update").args(options), &[0, UPDATES_WAIT])?;
        let updates = updates_in(&listed);
        let is_understood = if status == UPDATES_WAIT {
            !updates.is_empty()
        } else {
            listed.trim().is_empty() || listed.contains("pdate")
        };
        ensure!(is_understood, "{program} printed something that is not understood");
        Ok(updates)
    };
    let no_excludes =
        if program == "dnf" { "--setopt=disable_excludes=all,*" } else { "--disableexcludes=all" };
    let security = metadata_date.map(|_| check(&["--security", no_excludes])).transpose()?;
    Ok(Updates {
        security: security.map(|updates| updates.into_keys().collect()),
        metadata_date,
        offered: check(&[no_excludes])?,
        allowed: check(&[])?.into_keys().collect(),
    })
}

/// That of each enabled repository. With one missing, dnf may pass it over and say that nothing waits.
fn metadata(root: &Root) -> Result<Vec<Metadata>> {
    let files = root.texts_in(REPOSITORIES, |name| name.ends_with(".repo"))?;
    let enabled: HashSet<&str> = files
        .iter()
        .flat_map(|file| comments::enabled_repositories(&comments::settings(&file.text)))
        .collect();
    ensure!(!enabled.is_empty(), "no repository is enabled in {REPOSITORIES}");
    let cached: Vec<PathBuf> = CACHES
        .iter()
        .flat_map(|cache| root.files_below(&root.path.join(cache), 0))
        .map(|(path, _)| path)
        .collect();
    let of_repository = |name: &str| {
        // dnf adds a hash of the address to the name.
        let is_its = |part: &std::ffi::OsStr| {
            part == name
                || part
                    .to_string_lossy()
                    .rsplit_once('-')
                    .is_some_and(|(stem, hash)| stem == name && hash.len() == 16)
        };
        let indexes = cached
            .iter()
            .filter(|path| path.ends_with("repomd.xml") && path.iter().rev().take(3).any(is_its));
        rpm::metadata_in(root, indexes.filter_map(|index| index.parent().map(PathBuf::from))).with_context(
            || format!("the repository {name} has no cached metadata; `dnf makecache` fetches it"),
        )
    };
    enabled.into_iter().map(of_repository).collect()
}

/// `toy.noarch 1.1-1 updates`, which a long name may break over two lines.
fn updates_in(listed: &str) -> BTreeMap<String, String> {
    let lines = listed.lines().take_while(|line| !line.to_lowercase().starts_with("obsoleting"));
    let is_a_notice = |line: &&str| line.split_whitespace().count() > 3 || line.ends_with(':');
    let words: Vec<&str> = lines.filter(|line| !is_a_notice(line)).flat_map(str::split_whitespace).collect();
    let update = |pair: &[&str]| {
        let ((name, architecture), version) = (pair[0].rsplit_once('.')?, pair[1].rsplit(':').next()?);
        let is_a_version = version.starts_with(|first: char| first.is_ascii_digit()) && version.contains('-');
        is_a_version.then(|| (name.into(), format!("{version}.{architecture}")))
    };
    words.windows(2).filter_map(update).collect()
}
