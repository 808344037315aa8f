//! Writes a new survey, in which each host's record carries its timeline and only its journal's new lines.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use serde_json::value::to_raw_value;

use super::presence::Absence;
use super::timeline::Timeline;
use super::timelines::{Timelines, fingerprint};
use crate::policy::hierarchy::Policies;
use crate::survey::as_of::AsOf;
use crate::survey::format::{Header, Record, Status};
use crate::survey::spool::Spool;
use crate::survey::writer::{Writer, Written};

pub fn write_survey(spool: &Spool, folder: &Path, policies: &Policies) -> Result<Written> {
    let mut writer = Writer::new(spool, folder)?;
    let mut timelines = Timelines::new(policies, AsOf { now: writer.header.started, given: None });
    // An earlier survey that cannot be read must not cost the new one. Readers then go back to the others.
    match timelines.add_from_last_cache(&writer.earlier, writer.earlier.len()) {
        Ok(()) => writer.header.carried_under = fingerprint(policies),
        Err(_) => timelines.by_host.clear(),
    }

    let targeted: HashSet<&String> = spool.hosts.iter().collect();
    let others = timelines.by_host.iter().filter(|(host, _)| !targeted.contains(host));
    let left_out: Vec<Record> =
        others.filter_map(|(host, timeline)| left_out(host, timeline, &writer.header)).collect();
    let records = spool.records().map(|record| match timelines.by_host.get(&record.host) {
        Some(timeline) => carrying(record, timeline),
        None => record,
    });
    writer.write(records, &left_out)
}

fn carrying(mut record: Record, timeline: &Timeline) -> Record {
    let directories = record.evidence.iter_mut().flat_map(|evidence| &mut evidence.directories);
    directories.for_each(|directory| timeline.bookmarks.drop_read_lines(directory));
    record.packages.iter_mut().for_each(|packages| timeline.breaches.drop_read_changes(packages));
    let mut carried = timeline.clone();
    carried.breaches.forget_old();
    carried.overrides.forget_before(carried.breaches.earliest_unread());
    Record { carried: to_raw_value(&carried).ok(), ..record }
}

/// None for a host that has been retired. One with a journal is kept, so that its lines count once if it returns.
fn left_out(host: &str, timeline: &Timeline, header: &Header) -> Option<Record> {
    let mut after = timeline.clone();
    after.note_survey(header, !header.limited);
    let is_forgotten = after.presence.absence == Some(Absence::Retired) && after.bookmarks.is_empty();
    let record = Record {
        host: host.into(),
        status: Status::LeftOut,
        groups: after.groups,
        scope: after.scope,
        ..Record::default()
    };
    (!is_forgotten).then(|| carrying(record, timeline))
}
