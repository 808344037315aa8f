//! What `freeze` and `thaw` are asked to do, and how each changes the freezes in the file.

use anyhow::{Context, Result, anyhow, bail};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::exception_file::{ExceptionFile, Slot};
use super::journal::{Entry, Event};
use crate::freeze::judge::terms;
use crate::parse::date::{self, Moment};
use crate::parse::value::Node;
use crate::parse::{quantity, time, window};
use crate::policy::action::Action;
use crate::policy::field::Field;
use crate::policy::settings::Policy;
use crate::sys::accounts;

pub enum Request {
    Freeze(Box<Freeze>),
    Thaw(Thaw),
}

/// As it was typed. A field that is not given stays as it is, and one that is empty is removed.
pub struct Freeze {
    pub ticket: String,
    pub replaces: Option<String>,
    pub until: Option<String>,
    pub length: Option<String>,
    pub reason: Option<String>,
    pub owner: Option<String>,
    pub approver: Option<String>,
    pub starts: Option<String>,
    pub only: Option<Vec<String>>,
    pub during: Option<Vec<String>>,
    pub except: Option<Vec<String>>,
}

pub enum Thaw {
    Ticket(String),
    TheOnlyOne,
    All,
}

/// What came of a request.
pub enum Outcome {
    /// With the slot that now holds the freeze.
    Frozen(usize),
    /// Each with the freezes, in words.
    Lifted(Vec<String>),
    Several(Vec<String>),
    NoneToLift,
}

pub struct Done {
    pub outcome: Outcome,
    pub events: Vec<Entry>,
    pub warnings: Vec<String>,
}

impl Freeze {
    pub(super) fn apply(&self, file: &mut ExceptionFile, policy: &Policy, now: Timestamp) -> Result<Done> {
        let own = file.under(&self.ticket).first().copied();
        let replaced = self.replaced(file, own)?;
        let (index, event) = match (own, replaced.first()) {
            (Some(own), None) => (own, Event::Extend),
            (Some(own), Some(_)) => (own, Event::Renew),
            (None, Some(old)) => (*old, Event::Renew),
            (None, None) => (file.add(), Event::Freeze),
        };
        let start_of =
            |index: &usize| date::earliest(&file.slots[*index].text(Field::Since)?, policy.date_order);
        let since = replaced.iter().chain(&own).filter_map(start_of).fold(now, Timestamp::min);

        if let Some(key) = file.slots[index].lodger() {
            bail!(
                "`{key}` is another ticket's freeze, and shares this one's fields; give it a mapping of its own"
            );
        }
        let earlier: Vec<Slot> = replaced.iter().chain(&own).map(|old| file.slots[*old].clone()).collect();
        self.write(&mut file.slots[index], since, policy, now)?;
        let slot = &file.slots[index];
        let warnings = earlier.iter().flat_map(|old| weakenings(old, slot, policy)).collect();
        let [reason, owner, expires] =
            [Field::Reason, Field::Owner, Field::Expires].map(|field| slot.text(field));
        let mut entry = Entry::new(event, Some(&self.ticket), now).with_terms(
            reason.as_deref(),
            owner.as_deref(),
            expires.as_deref(),
        );
        entry.starts = slot.text(Field::Starts).filter(|starts| starts.len() < 100);
        entry.replaces = self.replaces.clone().filter(|_| event == Event::Renew);

        file.lift(&replaced.into_iter().filter(|old| *old != index).collect::<Vec<_>>());
        file.settle();
        let written = *file
            .under(&self.ticket)
            .first()
            .context("a freeze needs a real `ticket` (incomplete-freeze)")?;
        Ok(Done { outcome: Outcome::Frozen(written), events: vec![entry], warnings })
    }

    /// With the new ticket there already and the old one gone, this is a renewal that is run again.
    fn replaced(&self, file: &ExceptionFile, own: Option<usize>) -> Result<Vec<usize>> {
        let Some(old) = &self.replaces else { return Ok(Vec::new()) };
        let replaced = file.under(old);
        if replaced.is_empty() && own.is_none() {
            bail!("there is no freeze under {old} to replace");
        }
        Ok(replaced.into_iter().filter(|index| Some(*index) != own).collect())
    }

    fn write(&self, slot: &mut Slot, since: Timestamp, policy: &Policy, now: Timestamp) -> Result<()> {
        let read = |field| slot.text(field).and_then(|text| date::parse(&text, policy.date_order).ok());
        let (old_since, old_expiry) = (read(Field::Since), read(Field::Expires));
        let starts = match self.starts.as_deref() {
            None => read(Field::Starts),
            Some("") => None,
            Some(text) => Some(
                terms::beginning(text, policy.date_order).map_err(|why| anyhow!("bad `starts`: {why}"))?,
            ),
        };
        let expires = self.expiry(starts, policy, now)?;
        // A length of hours gives a new instant each second, and a rerun must not count as a change.
        let is_near = |old: &Moment| {
            matches!(old, Moment::Instant(_))
                && old.end().duration_until(expires.end()).abs() < SignedDuration::from_mins(1)
        };
        let expires = old_expiry.filter(is_near).unwrap_or(expires);
        let reason = self
            .reason
            .clone()
            .or_else(|| slot.text(Field::Reason))
            .context("a new freeze needs a `reason`")?;
        let owner = self.owner.clone().or_else(|| slot.text(Field::Owner)).unwrap_or_else(accounts::caller);
        let since =
            old_since.filter(|old| old.start() == since).map_or(Moment::Instant(since), Moment::as_beginning);

        slot.set_flag(true);
        for (field, text) in [
            (Field::Ticket, self.ticket.clone()),
            (Field::Reason, reason),
            (Field::Owner, owner),
            (Field::Since, since.to_string()),
            (Field::Expires, expires.to_string()),
        ] {
            slot.set(field, Some(Node::text(text)));
        }
        if self.starts.is_some() {
            slot.set(Field::Starts, starts.map(|starts| Node::text(starts.to_string())));
        }
        self.write_other_terms(slot)
    }

    fn write_other_terms(&self, slot: &mut Slot) -> Result<()> {
        if let Some(approver) = &self.approver {
            slot.set(Field::Approver, (!approver.is_empty()).then(|| Node::text(approver)));
        }
        if let Some(given) = &self.only {
            let actions = Action::read_list(&given.join(",")).map_err(|why| anyhow!("bad `only`: {why}"))?;
            slot.set(Field::Only, (!actions.is_empty()).then(|| json!(actions).into()));
        }
        for (field, given) in [(Field::During, &self.during), (Field::Except, &self.except)] {
            let Some(given) = given.as_ref().map(|windows| windows.join(";")) else { continue };
            window::parse_all(&given).map_err(|why| anyhow!("bad `{}`: {why}", field.name()))?;
            let value = match window::each(&given).collect::<Vec<_>>()[..] {
                [] => None,
                [one] => Some(Node::text(one)),
                ref several => Some(json!(several).into()),
            };
            slot.set(field, value);
        }
        Ok(())
    }

    /// A length counts from when the freeze comes into force. Whole days run to the end of a day.
    fn expiry(&self, starts: Option<Moment>, policy: &Policy, now: Timestamp) -> Result<Moment> {
        let from = starts.map_or(now, |starts| starts.start().max(now));
        let expires = match (&self.until, &self.length) {
            (Some(until), None) => date::parse(until, policy.date_order)
                .ok()
                .with_context(|| format!("`{until}` is not a clear date; write YYYY-MM-DD"))?,
            (None, Some(length)) => {
                let length = quantity::duration(length).map_err(anyhow::Error::msg)?;
                let end = time::after(from, length);
                if length.as_secs() % time::DAY == 0 { Moment::day_of(end) } else { Moment::Instant(end) }
            }
            _ => bail!("a freeze needs exactly one of `for` and `until`"),
        };
        if let Some(starts) = starts.filter(|starts| starts.start() > expires.end()) {
            bail!("the freeze would end on {expires}, before it starts on {starts}");
        }
        Ok(expires)
    }
}

/// What the new terms let through that the old ones did not.
fn weakenings(old: &Slot, new: &Slot, policy: &Policy) -> Vec<String> {
    let name = old.text(Field::Ticket).unwrap_or_else(|| "no ticket".into());
    let expiry = |slot: &Slot| date::parse(&slot.text(Field::Expires)?, policy.date_order).ok();
    let mut warnings = Vec::new();
    if let Some((old, _)) = expiry(old).zip(expiry(new)).filter(|(old, new)| old.end() > new.end()) {
        warnings.push(format!("this shortens the freeze under {name}, which ran until {old}"));
    }
    for field in Field::ALL.into_iter().filter(|field| field.narrows()) {
        if let Some(term) = new.text(field).filter(|term| old.text(field).as_ref() != Some(term)) {
            warnings.push(format!("the freeze under {name} is now narrowed to `{}: {term}`", field.name()));
        }
    }
    warnings
}

impl Thaw {
    pub(super) fn apply(&self, file: &mut ExceptionFile, now: Timestamp) -> Done {
        let chosen = match self {
            Self::Ticket(ticket) => file.under(ticket),
            Self::TheOnlyOne | Self::All => file.standing(),
        };
        let described: Vec<String> = chosen.iter().map(|index| file.slots[*index].describe()).collect();
        let unchanged = |outcome| Done { outcome, events: Vec::new(), warnings: Vec::new() };
        if chosen.is_empty()
            && file.had_stand_in
            && !file.holds_anything()
            && !matches!(self, Self::Ticket(_))
        {
            let outcome = Outcome::Lifted(vec!["it stood in for freezes that have gone".into()]);
            return Done { outcome, events: vec![Entry::new(Event::Thaw, None, now)], warnings: Vec::new() };
        }
        if chosen.is_empty() {
            return unchanged(Outcome::NoneToLift);
        }
        if chosen.len() > 1 && matches!(self, Self::TheOnlyOne) {
            return unchanged(Outcome::Several(described));
        }
        let entry =
            |index: &usize| Entry::new(Event::Thaw, file.slots[*index].text(Field::Ticket).as_deref(), now);
        let events = chosen.iter().map(entry).collect();
        file.lift(&chosen);
        file.settle();
        Done { outcome: Outcome::Lifted(described), events, warnings: Vec::new() }
    }
}
