//! Time zones, from a database that is built in, so that a host and its controller always agree.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use jiff::tz::TimeZone;

/// As `build.rs` packs them.
static DATABASE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let packed = include_bytes!(concat!(env!("OUT_DIR"), "/zones"));
    miniz_oxide::inflate::decompress_to_vec(packed).unwrap_or_default()
});

struct Zone {
    data: &'static [u8],
    parsed: OnceLock<Option<TimeZone>>,
}

/// By name, in lower case.
static ZONES: LazyLock<HashMap<String, Zone>> = LazyLock::new(|| {
    let (mut zones, mut rest) = (HashMap::new(), DATABASE.as_slice());
    while let Some((names, data, after)) = split_first(rest) {
        for name in names.split(' ') {
            zones.insert(name.to_ascii_lowercase(), Zone { data, parsed: OnceLock::new() });
        }
        rest = after;
    }
    zones
});

fn split_first(database: &[u8]) -> Option<(&str, &[u8], &[u8])> {
    let line_end = memchr::memchr(b'\n', database)?;
    let (length, names) = str::from_utf8(&database[..line_end]).ok()?.split_once(' ')?;
    let (data, rest) = database[line_end + 1..].split_at_checked(length.parse().ok()?)?;
    Some((names, data, rest))
}

pub fn named(name: &str) -> Option<TimeZone> {
    let zone = ZONES.get(&name.to_ascii_lowercase())?;
    zone.parsed.get_or_init(|| TimeZone::tzif(name, zone.data).ok()).clone()
}
