//! zypper's locks, its history and its cached patches.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use anyhow::{Context, Result, ensure};
use glob::Pattern;
use jiff::Timestamp;
use regex_lite::RegexBuilder;

use super::comments::{self, Stanza};
use super::log::Event;
use super::root::Root;
use super::rpm::{self, DATABASES, Installed, RootCopy, Updates};
use super::state::{Hold, HoldKind};

pub const REPOSITORIES: &str = "etc/zypp/repos.d";
const LOCKS: &str = "etc/zypp/locks";
const CACHES: [&str; 2] = ["var/cache/zypp/raw", "var/cache/zypp/solv"];

/// A lock of some versions or of one repository may still let a package be upgraded, as `updates` shows.
pub fn locks(root: &Root, installed: Option<&Installed>, updates: Option<&Updates>) -> Result<Vec<Hold>> {
    let Some(file) = root.text(LOCKS)? else { return Ok(Vec::new()) };
    let mut holds = Vec::new();
    for lock in comments::stanzas(&file.text)
        .iter()
        .filter(|lock| lock.get("type").is_none_or(|kind| kind == "package"))
    {
        for written in lock.all("solvable_name") {
            let locked =
                installed.map_or_else(|| vec![written], |installed| matching(written, lock, installed));
            let held = locked
                .into_iter()
                .filter(|name| updates.is_none_or(|updates| !updates.allowed.contains(*name)));
            holds.extend(
                held.map(|name| file.hold(HoldKind::ZypperLock, name, &lock.comment_with("comment"))),
            );
        }
    }
    Ok(holds)
}

/// Unless the lock says otherwise, a name is a part of a package's, in any case.
fn matching<'a>(written: &str, lock: &Stanza, installed: &'a Installed) -> Vec<&'a str> {
    let has_case =
        lock.get("case_sensitive").is_some_and(|switch| ["on", "true", "yes", "1"].contains(&switch));
    let in_case = |text: &str| if has_case { text.to_owned() } else { text.to_lowercase() };
    let (glob, regex) =
        (Pattern::new(&in_case(written)), RegexBuilder::new(written).case_insensitive(!has_case).build());
    let is_matched = |name: &&str| match lock.get("match_type") {
        Some("exact") => in_case(name) == in_case(written),
        Some("glob") => glob.as_ref().is_ok_and(|glob| glob.matches(&in_case(name))),
        Some("regex") => regex.as_ref().is_ok_and(|regex| regex.is_match(name)),
        _ => in_case(name).contains(&in_case(written)),
    };
    installed.keys().map(String::as_str).filter(is_matched).collect()
}

/// `2026-12-29 12:44:07|install|toy|1.1-1|noarch|...`. An upgrade is an `install` too, unless the command before it
/// asked to install and the package is new.
pub fn events(log: &str, _: Timestamp) -> Vec<Event> {
    let (mut events, mut known, mut is_installing) = (Vec::new(), HashSet::new(), false);
    for line in log.lines() {
        match Vec::from_iter(line.split('|').map(str::trim))[..] {
            [_, "command", _, command, ..] => {
                is_installing = command.split('\'').any(|word| ["in", "install"].contains(&word))
            }
            [time, "install", package, ..] => {
                events.extend(Event::new(time, package, !known.insert(package) || !is_installing))
            }
            [time, "remove", package, ..] => events.extend(Event::new(time, package, false)),
            _ => {}
        }
    }
    events
}

pub fn updates(copy: &RootCopy) -> Result<Updates> {
    copy.root.remembered("zypper-updates", &[&["etc/zypp", CACHES[0]][..], &DATABASES].concat(), || ask(copy))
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
    let list = |arguments: &[&str]| names_in(&zypper(&[&["--xmlout"], arguments].concat())?);
    let (offered, allowed) = (list(&["list-updates", "--all"])?, list(&["list-updates"])?);
    let patches = list(&["list-patches", "--all"])?;
    let about = ["info", "--type", "patch", "--"].into_iter().chain(patches.iter().map(String::as_str));
    let described = if patches.is_empty() { String::new() } else { zypper(&Vec::from_iter(about))? };
    let security =
        packages_in_patches(&described).filter(|name| offered.contains(*name)).map(String::from).collect();
    Ok(Updates { security: metadata_date.and(Some(security)), metadata_date, allowed, ..Updates::default() })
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
    Ok(rpm::date_of_advisories(&all))
}

/// The name of each `<update>` that is a package, or a security patch that the host lacks.
fn names_in(xml: &str) -> Result<BTreeSet<String>> {
    ensure!(
        xml.contains("</stream>") && xml.contains("<update-status"),
        "zypper printed something that is not understood"
    );
    let name_if_wanted = |tag: &str| {
        let attribute = |name: &str| tag.split_once(&format!(" {name}=\""))?.1.split('"').next();
        let is_lacking = !matches!(attribute("status"), Some("applied" | "not-needed" | "retracted"));
        let is_wanted = is_lacking && attribute("category").is_none_or(|category| category == "security");
        attribute("name").filter(|_| is_wanted).map(String::from)
    };
    Ok(xml.split("<update").skip(1).filter_map(|rest| name_if_wanted(rest.split('>').next()?)).collect())
}

/// A patch conflicts with the versions that it mends, as in `toy.noarch < 1.1-1`.
fn packages_in_patches(described: &str) -> impl Iterator<Item = &str> {
    let conflicts = described.lines().filter_map(|line| line.split_once(" < ")?.0.split_whitespace().last());
    conflicts.flat_map(|written| [written, written.rsplit_once('.').unwrap_or_default().0])
}
