//! The package log, with its rotated files.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::root::Root;
use super::state::{PackageChange, PatchState};
use crate::sys::clock;

/// A survey takes the newest changes, up to this many packages.
const MOST_PACKAGES: usize = 2_000;
/// A host has whichever of these programs its logrotate packs with.
const UNPACKERS: [(&str, &str); 4] = [(".gz", "gzip"), (".xz", "xz"), (".bz2", "bzip2"), (".zst", "zstd")];
/// One of these is among the first packages of every system.
const BASE_PACKAGES: [&str; 2] = ["base-files", "filesystem"];
const TIME_TO_BUILD: SignedDuration = SignedDuration::from_hours(24);

/// One package that was installed, upgraded or removed.
pub struct Event {
    pub time: Timestamp,
    pub has_zone: bool,
    pub package: String,
    pub is_upgrade: bool,
}

/// Reads the text of one file of a log, given its mtime.
pub type Format = fn(&str, Timestamp) -> Vec<Event>;

impl Event {
    /// `time` is as in `2026-12-29 03:40:02` or `2026-12-29T12:44:05+0900`.
    pub fn new(time: &str, package: &str, is_upgrade: bool) -> Option<Self> {
        let zoned = time.parse::<Timestamp>().ok();
        let time = zoned.or_else(|| Offset::UTC.to_timestamp(time.parse::<DateTime>().ok()?).ok())?;
        Some(Self { time, has_zone: zoned.is_some(), package: package.into(), is_upgrade })
    }
}

/// The events of each of the log's files, such as `dpkg.log`, `dpkg.log.2.gz` or `yum.log-20260101`.
pub fn read(root: &Root, log: &str, format: Format) -> Result<Vec<Vec<Event>>> {
    let (directory, name) = log.rsplit_once('/').unwrap_or_default();
    let is_of_the_log = |file: &str| {
        let unpacked = UNPACKERS.iter().find_map(|(ending, _)| file.strip_suffix(ending)).unwrap_or(file);
        unpacked.strip_prefix(name).is_some_and(|rotation| {
            rotation.bytes().all(|byte| byte.is_ascii_digit() || b".-".contains(&byte))
        })
    };
    root.paths_in(directory, is_of_the_log)?.iter().map(|path| read_file(root, path, format)).collect()
}

fn read_file(root: &Root, path: &Path, format: Format) -> Result<Vec<Event>> {
    let Some((_, program)) = UNPACKERS.iter().find(|(ending, _)| path.to_string_lossy().ends_with(ending))
    else {
        return Ok(root.text(path)?.map_or(Vec::new(), |file| format(&file.text, file.mtime)));
    };
    let unpacked = root.run(Command::new(program).arg("-dc").arg(path), &[0]);
    let (_, text) = unpacked.with_context(|| format!("{} cannot be unpacked", path.display()))?;
    Ok(format(&text, clock::mtime(&path.metadata()?)))
}

pub fn add_to(state: &mut PatchState, mut files: Vec<Vec<Event>>) {
    files.sort_by_key(|events| events.first().map(|event| event.time));
    let events: Vec<Event> = files.into_iter().flatten().collect();
    state.log_since = events.iter().map(|event| event.time).min();
    state.last_patched = events.iter().filter(|event| event.is_upgrade).map(|event| event.time).max();
    let first = count_of_the_build(&events).max(events.len().saturating_sub(MOST_PACKAGES));
    for same in events[first..].chunk_by(|one, next| one.time == next.time) {
        let mut packages: Vec<String> = same.iter().map(|event| event.package.clone()).collect();
        packages.dedup();
        state.changes.push(PackageChange { time: same[0].time, has_zone: same[0].has_zone, packages });
    }
}

/// How many of the first events installed the system. To build a host during a freeze changes no frozen host.
fn count_of_the_build(events: &[Event]) -> usize {
    let first_day =
        events.iter().take_while(|event| events[0].time.duration_until(event.time) < TIME_TO_BUILD);
    let installs_the_base = |event: &Event| !event.is_upgrade && BASE_PACKAGES.contains(&&*event.package);
    if first_day.clone().any(installs_the_base) { first_day.count() } else { 0 }
}
