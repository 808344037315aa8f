//! What `freeze` is asked to do: add a freeze, extend one, or renew one under another ticket.

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::exception_file::ExceptionFile;
use super::journal_entry::{Entry, Event};
use super::outcome::{Done, Outcome};
use super::revision;
use super::stored_freeze::StoredFreeze;
use super::terms::TypedTerms;
use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::handover;
use crate::parse::date::Moment;
use crate::policy::field::Field;

pub struct Freeze {
    pub ticket: String,
    pub replaces: Option<String>,
    pub terms: TypedTerms,
}

impl Freeze {
    pub(super) fn apply(&self, file: &mut ExceptionFile, now: Timestamp) -> Result<Done> {
        let own = file.under(&self.ticket).first().copied();
        let replaced = self.replaced(file, own)?;
        let earlier: Vec<StoredFreeze> =
            own.iter().chain(&replaced).map(|index| file.freezes[*index].clone()).collect();
        let mut revised = revision::revise(&self.ticket, &self.terms, &earlier, file.policy, now)?;

        let freeze = revised.stored.judge(now);
        let old_ticket = replaced.first().map(|index| file.freezes[*index].text(Field::Ticket));
        let waits = replaced.iter().any(|old| starts_after(&freeze, &file.freezes[*old].judge(now), now));
        if let Some(old_ticket) = old_ticket.as_ref().filter(|_| waits) {
            revised.stored.set_text(Field::TakesOverFrom, handover::name_for(old_ticket.as_deref()));
        }
        let ended = if waits { Vec::new() } else { replaced };
        let event = match own {
            _ if !ended.is_empty() => Event::Renew,
            Some(_) => Event::Extend,
            None => Event::Freeze,
        };
        let mut entry = Entry::of_freeze(event, &freeze, now);
        if event != Event::Extend {
            entry.replaces = self.replaces.clone().or(old_ticket.flatten());
        }
        store(revised.stored, own, ended, file, now);

        let index = file.under(&self.ticket).first().copied();
        let index = index.context("a freeze needs a real `ticket` (incomplete-freeze)")?;
        revised.warnings.extend(self.coming_handover(file));
        Ok(Done {
            outcome: if revised.kept_its_expiry {
                Outcome::StillFrozen(index)
            } else {
                Outcome::Frozen(index)
            },
            named: earlier.iter().map(|freeze| freeze.text(Field::Ticket)).collect(),
            events: vec![entry],
            warnings: revised.warnings,
        })
    }

    /// With the new ticket there already and the old one gone, this is a renewal that is run again.
    fn replaced(&self, file: &ExceptionFile, own: Option<usize>) -> Result<Vec<usize>> {
        let awaited = || file.freezes[own?].text(Field::TakesOverFrom);
        let Some(old) = self.replaces.clone().or_else(awaited) else { return Ok(Vec::new()) };
        let replaced = file.under(&old);
        if replaced.is_empty() && own.is_none() {
            bail!("there is no freeze under {old} to replace");
        }
        Ok(replaced.into_iter().filter(|index| Some(*index) != own).collect())
    }

    fn coming_handover(&self, file: &ExceptionFile) -> Option<String> {
        let renewal = file.freezes.iter().find(|freeze| freeze.takes_over_from(&self.ticket))?;
        let (ticket, starts) = (renewal.text(Field::Ticket)?, renewal.text(Field::Starts)?);
        Some(format!("{ticket} still takes over from {} on {starts}", self.ticket))
    }
}

fn starts_after(renewal: &Exemption, old: &Exemption, now: Timestamp) -> bool {
    let starts = |freeze: &Exemption| freeze.terms.starts.map(Moment::start).filter(|starts| *starts > now);
    starts(renewal) > starts(old)
}

/// The freeze takes its ticket's own place, or that of a freeze which it ends, or a new one.
fn store<'a>(
    freeze: StoredFreeze<'a>,
    own: Option<usize>,
    mut ended: Vec<usize>,
    file: &mut ExceptionFile<'a>,
    now: Timestamp,
) {
    match own.or(ended.first().copied()) {
        Some(index) => {
            ended.retain(|other| *other != index);
            file.freezes[index] = freeze;
        }
        None => file.freezes.push(freeze.without_site_keys()),
    }
    file.lift(&ended);
    file.finish_handovers(now);
    file.fill_change_control();
}
