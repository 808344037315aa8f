//! zypper's locks, its history and its cached patches.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;

use anyhow::{Context, Result, ensure};
use glob::Pattern;
use jiff::Timestamp;
use regex_lite::RegexBuilder;

use super::comments::{self, Stanza};
use super::log::Event;
use super::root::Root;
use super::rpm::{self, DATABASES, Installed, NO_ADVISORIES, RootCopy, Updates};
use super::state::{Hold, HoldKind};
use super::version;

pub const REPOSITORIES: &str = "etc/zypp/repos.d";
const LOCKS: &str = "etc/zypp/locks";
const CACHES: [&str; 2] = ["var/cache/zypp/raw", "var/cache/zypp/solv"];

pub fn locks(root: &Root, installed: Option<&Installed>, updates: Option<&Updates>) -> Result<Vec<Hold>> {
    let Some(file) = root.text(LOCKS)? else { return Ok(Vec::new()) };
    let mut holds = Vec::new();
    for lock in &comments::stanzas(&file.text) {
        let held = match lock.get("type").or(lock.get("kind")) {
            None | Some("package") => locked_packages(lock, installed, updates),
            Some("patch") => updates.map_or(Vec::new(), |updates| of_locked_patches(lock, updates)),
            Some(_) => Vec::new(),
        };
        holds.extend(held.iter().map(|name| file.hold(HoldKind::ZypperLock, name, &lock.comment)));
    }
    Ok(holds)
}

/// A lock of some versions or of one repository may still let a package be upgraded, as `updates` shows.
fn locked_packages<'a>(
    lock: &Stanza<'a>,
    installed: Option<&'a Installed>,
    updates: Option<&'a Updates>,
) -> Vec<&'a str> {
    let mut names = match (lock.get("solvable_name"), installed) {
        (None, _) => updates.iter().flat_map(|updates| updates.stopped()).collect(),
        (Some(_), None) => lock.all("solvable_name"),
        (Some(_), Some(installed)) => matching(lock, installed.keys()),
    };
    names.retain(|name| updates.is_none_or(|updates| !updates.allowed.contains(*name)));
    names
}

/// `zypper patch` leaves these behind, although `zypper update` does not.
fn of_locked_patches<'a>(lock: &Stanza, updates: &'a Updates) -> Vec<&'a str> {
    let patches = matching(lock, updates.locked_patches.keys());
    patches.iter().flat_map(|patch| &updates.locked_patches[*patch]).map(String::as_str).collect()
}

/// Unless the lock says otherwise, what it names is a part of a name, in any case.
fn matching<'a>(lock: &Stanza, names: impl Iterator<Item = &'a String> + Clone) -> Vec<&'a str> {
    let has_case =
        lock.get("case_sensitive").is_some_and(|switch| ["on", "true", "yes", "1"].contains(&switch));
    let in_case = |text: &str| if has_case { text.to_owned() } else { text.to_lowercase() };
    let (match_type, mut matched) = (lock.get("match_type"), Vec::new());
    for written in lock.all("solvable_name") {
        let regex = RegexBuilder::new(written).case_insensitive(!has_case).build();
        let written = in_case(written);
        let glob = Pattern::new(&written);
        matched.extend(names.clone().map(String::as_str).filter(|name| match match_type {
            Some("exact") => in_case(name) == written,
            Some("glob") => glob.as_ref().is_ok_and(|glob| glob.matches(&in_case(name))),
            Some("regex") => regex.as_ref().is_ok_and(|regex| regex.is_match(name)),
            _ => in_case(name).contains(&written),
        }));
    }
    matched
}

/// `2026-12-29 12:44:07|install|toy|1.1-1|noarch|...`. An upgrade is an `install` too. Where the log has no earlier
/// version, the command before it shows which it was.
pub fn events(log: &str, _: Timestamp) -> Vec<Event> {
    let (mut events, mut known, mut is_installing) = (Vec::new(), HashMap::new(), false);
    for line in log.lines() {
        match Vec::from_iter(line.split('|').map(str::trim))[..] {
            [_, "command", _, command, ..] => {
                is_installing = command.split('\'').any(|word| ["in", "install"].contains(&word))
            }
            [time, "install", package, new, ..] => {
                let is_upgrade =
                    known.insert(package, new).map_or(!is_installing, |old| version::is_newer(new, old));
                events.extend(Event::new(time, package, is_upgrade))
            }
            [time, "remove", package, ..] => events.extend(Event::new(time, package, false)),
            _ => {}
        }
    }
    events
}

pub fn updates(copy: &RootCopy) -> Result<Updates> {
    copy.root.cached("zypper-updates", &[&["etc/zypp", CACHES[0]][..], &DATABASES].concat(), || ask(copy))
}

fn ask(copy: &RootCopy) -> Result<Updates> {
    let metadata_date = add_repositories(copy)?;
    copy.add(&[LOCKS, CACHES[0], CACHES[1]])?;
    let zypper = |arguments: &[&str]| -> Result<String> {
        let mut command = copy.command("zypper")?;
        command
            .env("ZYPP_READONLY_HACK", "1")
            .env("ZYPP_LOGFILE", "/dev/null")
            .env("ZYPP_LOCKFILE_ROOT", copy.path()?);
        command.args(["--non-interactive", "--no-refresh", "--root"]).arg(copy.path()?);
        Ok(copy.root.run(command.args(arguments), &[0])?.1)
    };
    let list = |arguments: &[&str]| zypper(&[&["--xmlout"], arguments].concat());
    let offered = names_in(&list(&["list-updates", "--all"])?, |_| true)?;
    let allowed = names_in(&list(&["list-updates"])?, |_| true)?;
    let patches = list(&["list-patches", "--all"])?;
    let is_lacking =
        |tag: &str| !matches!(attribute(tag, "status"), Some("applied" | "not-needed" | "retracted"));
    let for_security =
        names_in(&patches, |tag| is_lacking(tag) && attribute(tag, "category") == Some("security"))?;
    let locked = names_in(&patches, |tag| attribute(tag, "status") == Some("unwanted"))?;

    let wanted = Vec::from_iter(for_security.union(&locked).map(String::as_str));
    let about = [&["info", "--type", "patch", "--"][..], &wanted].concat();
    let mut packages =
        packages_by_patch(&if wanted.is_empty() { String::new() } else { zypper(&about)? }, &offered);
    let security = for_security.iter().filter_map(|patch| packages.get(patch)).flatten().cloned().collect();
    packages.retain(|patch, _| locked.contains(patch));
    Ok(Updates {
        security: metadata_date.map(|_| security).ok_or_else(|| NO_ADVISORIES.into()),
        metadata_date,
        offered: offered.into_iter().map(|name| (name, String::new())).collect(),
        allowed,
        locked_patches: packages,
    })
}

/// zypper downloads whatever it lacks, so in the copy no repository has its address. Returns the advisories' date.
fn add_repositories(copy: &RootCopy) -> Result<Option<Timestamp>> {
    let (root, mut all, mut repositories) = (copy.root, Vec::new(), String::new());
    for file in root.texts_in(REPOSITORIES, |name| name.ends_with(".repo"))? {
        let settings = comments::settings(&file.text);
        for name in comments::enabled_repositories(&settings) {
            let metadata = rpm::metadata_in(root, [root.path.join(CACHES[0]).join(name).join("repodata")]);
            all.push(metadata.with_context(|| {
                format!("the repository {name} has no cached metadata; `zypper refresh` fetches it")
            })?);
            let priority =
                comments::setting(&settings, name, "priority").map_or("99", |priority| &priority.value);
            repositories += &format!(
                "[{name}]\nenabled=1\nautorefresh=0\ntype=rpm-md\npriority={priority}\nbaseurl=dir:/nowhere\n"
            );
        }
    }
    ensure!(!all.is_empty(), "no repository is enabled in {REPOSITORIES}");
    fs::create_dir_all(copy.path()?.join(REPOSITORIES))?;
    fs::write(copy.path()?.join(REPOSITORIES).join("all.repo"), repositories)?;
    Ok(rpm::date_of_advisories(all.iter()))
}

/// The name of each `<update>` whose tag is wanted.
fn names_in(xml: &str, is_wanted: impl Fn(&str) -> bool) -> Result<BTreeSet<String>> {
    let is_whole = xml.contains("</stream>") && xml.contains("<update-status");
    ensure!(is_whole, "zypper printed something that is not understood");
    let tags = xml.split("<update").skip(1).filter_map(|rest| rest.split('>').next());
    Ok(tags.filter(|tag| is_wanted(tag)).filter_map(|tag| attribute(tag, "name")).map(String::from).collect())
}

fn attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    tag.split_once(&format!(" {name}=\""))?.1.split('"').next()
}

/// A patch conflicts with the versions that it mends, as in `toy.noarch < 1.1-1`.
fn packages_by_patch(described: &str, offered: &BTreeSet<String>) -> BTreeMap<String, Vec<String>> {
    let patch = |about: &str| {
        let conflicts = about.lines().filter_map(|line| line.split_once(" < ")?.0.split_whitespace().last());
        let names = conflicts.flat_map(|written| [written, written.rsplit_once('.').unwrap_or_default().0]);
        let packages = names.filter_map(|name| offered.get(name)).cloned().collect();
        Some((about.split_once(":\n")?.0.into(), packages))
    };
    described.split("Information for patch ").skip(1).filter_map(patch).collect()
}
