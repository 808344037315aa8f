//! Break-glass: for a short, recorded time, changes may pass whatever the verdict. It lifts nothing.

use std::path::Path;

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::journal::{self, Entry, Event};
use super::record::Written;
use super::writer::{self, Effect};
use crate::facts::evidence::Directory;
use crate::facts::{inspect, own_files};
use crate::parse::time;
use crate::parse::value::Node;
use crate::policy::field::Field;
use crate::policy::settings::Policy;
use crate::sys::{accounts, atomic};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Override {
    pub ticket: String,
    pub reason: String,
    /// Who began it.
    pub user: String,
    pub since: Timestamp,
    pub expires: Timestamp,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    factsd_override: u32,
    #[serde(rename = "override")]
    terms: Override,
}

impl Override {
    pub fn new(
        ticket: &str,
        reason: &str,
        length: SignedDuration,
        policy: &Policy,
        now: Timestamp,
    ) -> Result<Self> {
        if length > policy.max_override {
            bail!("an override may last {} at most (`max_override`)", time::spell(policy.max_override));
        }
        let required = |field: Field, text: &str| match Written::new(field, &Node::text(text)) {
            Some(written) if written.text.len() <= 4096 => Ok(written.text),
            _ => bail!("an override needs a real `{}`, of 4,096 bytes at most", field.name()),
        };
        let (ticket, reason) = (required(Field::Ticket, ticket)?, required(Field::Reason, reason)?);
        Ok(Self { ticket, reason, user: accounts::caller(), since: now, expires: time::after(now, length) })
    }

    /// A file that cannot be read is no override, and one that claims too long is cut to the policy's limit.
    pub fn lasting(directories: &[Directory], policy: &Policy, now: Timestamp) -> Option<Self> {
        let texts = directories.iter().filter_map(|directory| directory.overriding.as_deref());
        texts
            .filter_map(|text| Self::read(text, policy))
            .find(|terms| (terms.since..terms.expires).contains(&now))
    }

    fn read(text: &str, policy: &Policy) -> Option<Self> {
        let Stored { factsd_override: VERSION, terms } = serde_json::from_str(text).ok()? else {
            return None;
        };
        Some(Self { expires: terms.expires.min(time::after(terms.since, policy.max_override)), ..terms })
    }

    /// `INC0000912 (disk is failing), by oncall, until 2027-01-08T14:00:00Z`
    pub fn describe(&self) -> String {
        format!("{} ({}), by {}, until {}", self.ticket, self.reason, self.user, self.expires)
    }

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
