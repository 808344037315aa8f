//! The package log, with its rotated files.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::root::Root;
use super::state::{PackageChange, PatchState};

/// A survey takes the newest changes, up to this many packages.
const MOST_PACKAGES: usize = 2_000;
const MOST_UNPACKED_BYTES: u64 = 256 << 20;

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
        let rotation = file.trim_end_matches(".gz").strip_prefix(name);
        rotation.is_some_and(|rotation| {
            rotation.bytes().all(|byte| byte.is_ascii_digit() || b".-".contains(&byte))
        })
    };
    let read_file = |path: &Path| -> Result<_> {
        let Some((mut bytes, mtime)) = root.bytes(path)? else { return Ok(Vec::new()) };
        if path.extension().is_some_and(|ending| ending == "gz") {
            let packed = std::mem::take(&mut bytes);
            let unpacked = MultiGzDecoder::new(&packed[..]).take(MOST_UNPACKED_BYTES).read_to_end(&mut bytes);
            unpacked.with_context(|| format!("{} cannot be unpacked", path.display()))?;
        }
        Ok(format(&String::from_utf8_lossy(&bytes), mtime))
    };
    root.paths_in(directory, is_of_the_log)?.iter().map(|path| read_file(path)).collect()
}

pub fn add_to(state: &mut PatchState, mut files: Vec<Vec<Event>>) {
    files.sort_by_key(|events| events.first().map(|event| event.time));
    let events: Vec<Event> = files.into_iter().flatten().collect();
    state.log_since = events.iter().map(|event| event.time).min();
    state.last_patched = events.iter().filter(|event| event.is_upgrade).map(|event| event.time).max();
    for same in
        events[events.len().saturating_sub(MOST_PACKAGES)..].chunk_by(|one, next| one.time == next.time)
    {
        let mut packages: Vec<String> = same.iter().map(|event| event.package.clone()).collect();
        packages.dedup();
        state.changes.push(PackageChange { time: same[0].time, has_zone: same[0].has_zone, packages });
    }
}
