//! Begins and ends an override. Where the disk is full or read-only, it is kept in a fallback directory.

use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::directory::{self, Effect};
use super::journal::{self, Journal};
use super::journal_entry::{Entry, Event};
use crate::facts::{inspect, own_files};
use crate::freeze::judge::overriding::Override;
use crate::policy::settings::Policy;
use crate::sys::atomic;

#[derive(Clone, Copy, Eq, PartialEq)]
enum Place {
    Disk,
    Fallback,
}

/// It replaces any earlier one. Returns a warning if the disk did not take it.
pub fn begin(terms: &Override, facts: &Path, policy: &Policy, effect: Effect) -> Result<Option<String>> {
    directory::refuse_parent_of_facts(facts)?;
    if effect == Effect::Preview {
        return Ok(None);
    }
    let (text, fallback) = (terms.to_text()?, own_files::fallback_of(facts));
    let warning = on_disk_or_in_memory(facts, |journal, place| {
        store(journal, Some(&text), &[Entry::of_override(terms)])?;
        if place == Place::Disk { journal::remove(&fallback.join(own_files::OVERRIDE)) } else { Ok(()) }
    })?;
    let path = if warning.is_some() { &fallback } else { facts }.join(own_files::OVERRIDE);
    if !inspect::is_trusted(&path, &policy.owners) {
        bail!(
            "the guard will not honour {}, because others can write to a directory above it",
            path.display()
        );
    }
    Ok(warning)
}

/// Records that one run of Ansible was let through, unless the journal has that. It opens the host to
/// nobody else.
pub fn journal_for_run(terms: &Override, facts: &Path, run: &str) -> Result<()> {
    directory::refuse_parent_of_facts(facts)?;
    let covers_now = |entry: Entry| {
        let expires = entry.expires.and_then(|expires| expires.parse::<Timestamp>().ok());
        entry.run.as_deref() == Some(run) && expires.is_some_and(|expires| terms.since < expires)
    };
    on_disk_or_in_memory(facts, |journal, _| {
        if own_files::journal_of(facts)
            .ok()
            .flatten()
            .unwrap_or_default()
            .lines()
            .filter_map(Entry::read)
            .any(covers_now)
        {
            return Ok(());
        }
        let mut entry = Entry::of_override(terms);
        entry.run = Some(run.into());
        journal.add(entry)
    })?;
    Ok(())
}

/// Returns the one that was lasting, if any.
pub fn end(facts: &Path, now: Timestamp, effect: Effect) -> Result<Option<Override>> {
    let stored = || Override::from_text(&std::fs::read_to_string(own_files::override_of(facts)).ok()?);
    let lasting = || stored().filter(|terms| now < terms.expires);
    if effect == Effect::Preview {
        return Ok(lasting());
    }
    if !own_files::override_of(facts).try_exists()? {
        journal::mend(facts);
        return Ok(None);
    }
    let mut ended = None;
    on_disk_or_in_memory(facts, |journal, place| {
        ended = lasting();
        let entries = Vec::from_iter(
            ended.iter().map(|terms| Entry::new(Event::OverrideEnd, Some(&terms.ticket), now)),
        );
        if place == Place::Disk {
            store(journal, None, &entries)?;
            return journal::remove(&own_files::fallback_of(facts).join(own_files::OVERRIDE));
        }
        // The disk's copy may be beyond removal, so one that has expired hides it.
        let Some(terms) = ended.clone() else { return Ok(()) };
        store(journal, Some(&Override { expires: now, ..terms }.to_text()?), &entries)?;
        let _ = journal::remove(&facts.join(own_files::OVERRIDE));
        Ok(())
    })?;
    Ok(ended)
}

/// With no text, the override is removed.
fn store(journal: &Journal, text: Option<&str>, entries: &[Entry]) -> Result<()> {
    let (path, content) = (journal.directory.join(own_files::OVERRIDE), text.map(str::as_bytes));
    let lines = journal.announce(entries, own_files::OVERRIDE, content)?;
    match content {
        Some(content) => atomic::write(&path, content, 0o644)?,
        None => journal::remove(&path)?,
    }
    // The announcement keeps the lines until the journal has room for them.
    journal
        .confirm(&lines)
        .or_else(|error| if is_disk_full_or_read_only(&error) { Ok(()) } else { Err(error) })
}

/// Takes a step in the facts directory or, if its disk takes no writes, in the fallback one, with a warning.
fn on_disk_or_in_memory(
    facts: &Path,
    mut step: impl FnMut(&Journal, Place) -> Result<()>,
) -> Result<Option<String>> {
    let mut step_in = |directory: &Path, place| {
        atomic::create_directory(directory, 0o755)?;
        step(&Journal::lock_for(facts, directory)?, place)
    };
    let refusal = match step_in(facts, Place::Disk) {
        Err(error) if is_disk_full_or_read_only(&error) => error,
        done => return done.map(|()| None),
    };
    // Whoever moves the fallback journal's lines to the disk holds this lock.
    let _lock = directory::lock(facts);
    let fallback = own_files::fallback_of(facts);
    if let Err(error) = step_in(&fallback, Place::Fallback) {
        bail!("{refusal:#}; {error:#}");
    }
    Ok(Some(format!(
        "{refusal:#}; the override is kept in {} until a reboot, and is journalled when the disk allows",
        fallback.display()
    )))
}

fn is_disk_full_or_read_only(error: &anyhow::Error) -> bool {
    let mut kinds = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind);
    kinds.any(|kind| {
        matches!(kind, ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::ReadOnlyFilesystem)
    })
}
