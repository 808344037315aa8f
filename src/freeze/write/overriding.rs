//! Begins and ends an override.

use std::path::Path;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::journal::{self, Entry, Event};
use super::writer::{self, Effect};
use crate::facts::{inspect, own_files};
use crate::freeze::judge::overriding::{Override, Stored, VERSION};
use crate::policy::settings::Policy;
use crate::sys::atomic;

impl Override {
    /// It replaces any earlier one.
    pub fn begin(&self, directory: &Path, policy: &Policy, effect: Effect) -> Result<()> {
        writer::refuse_parent_of_facts(directory)?;
        if effect == Effect::Preview {
            return Ok(());
        }
        atomic::create_directory(&directory.join(own_files::DIRECTORY), 0o755)?;
        let _lock = writer::lock(directory)?;
        // The journal comes first, so that no override goes unrecorded.
        journal::append(directory, &[self.journal_entry()], 0o644)?;
        let path = directory.join(own_files::OVERRIDE);
        let stored = Stored { factsd_override: VERSION, terms: self.clone() };
        atomic::write(&path, (serde_json::to_string_pretty(&stored)? + "\n").as_bytes(), 0o644)?;
        if !inspect::is_trusted(&path, &policy.owners) {
            bail!(
                "the guard will not honour {}, because others can write to a directory above it",
                path.display()
            );
        }
        Ok(())
    }

    /// Records that one run of Ansible was let through, unless the journal has that. It opens the host to
    /// nobody else.
    pub fn journal_for_run(&self, directory: &Path, run: &str) -> Result<()> {
        writer::refuse_parent_of_facts(directory)?;
        atomic::create_directory(&directory.join(own_files::DIRECTORY), 0o755)?;
        let _lock = writer::lock(directory)?;
        let journal = std::fs::read(directory.join(own_files::JOURNAL)).unwrap_or_default();
        let covers_now = |entry: Entry| {
            let expires = entry.expires.and_then(|expires| expires.parse::<Timestamp>().ok());
            entry.run.as_deref() == Some(run) && expires.is_some_and(|expires| self.since < expires)
        };
        if String::from_utf8_lossy(&journal).lines().filter_map(Entry::read).any(covers_now) {
            return Ok(());
        }
        let mut entry = self.journal_entry();
        entry.run = Some(run.into());
        journal::append(directory, &[entry], 0o644)
    }

    fn journal_entry(&self) -> Entry {
        let entry = Entry::new(Event::Override, Some(&self.ticket), self.since);
        entry.with_terms(Some(&self.reason), None, Some(&self.expires.to_string()))
    }

    /// Returns the one that was lasting, if any.
    pub fn end(directory: &Path, now: Timestamp, effect: Effect) -> Result<Option<Self>> {
        let path = directory.join(own_files::OVERRIDE);
        let failed = || format!("cannot remove {}", path.display());
        if !path.try_exists().with_context(failed)? {
            return Ok(None);
        }
        let _lock = writer::lock(directory)?;
        let stored = serde_json::from_slice::<Stored>(&std::fs::read(&path).unwrap_or_default());
        let lasting = stored.ok().map(|stored| stored.terms).filter(|terms| now < terms.expires);
        if effect == Effect::Write {
            std::fs::remove_file(&path).with_context(failed)?;
            if let Some(terms) = &lasting {
                journal::append(
                    directory,
                    &[Entry::new(Event::OverrideEnd, Some(&terms.ticket), now)],
                    0o644,
                )?;
            }
        }
        Ok(lasting)
    }
}
