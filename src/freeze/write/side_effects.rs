//! The last check before a write: each freeze that the request did not name reads as it did before.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::ages::SLACK;
use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::judgement::Judgement;
use crate::freeze::judge::ticket;
use crate::freeze::recognise::layout;
use crate::policy::field::Field;

/// `named` has the tickets of the records that the request changed. `after` is judged without an mtime.
pub fn refuse(before: &Judgement, after: &Judgement, named: &[Option<String>], now: Timestamp) -> Result<()> {
    let named: HashSet<_> = named.iter().map(|ticket| ticket.as_deref().map(ticket::normalise)).collect();
    let is_named = |freeze: &Exemption| {
        layout::is_managed(freeze.key()) && named.contains(&freeze.text(Field::Ticket).map(ticket::normalise))
    };
    let start = |freeze: &Exemption| freeze.start.map_or(now, |(start, _)| start);

    let mut starts_after: HashMap<_, Vec<Timestamp>> = HashMap::new();
    for freeze in &after.exemptions {
        starts_after.entry(terms_of(freeze)).or_default().push(start(freeze));
    }
    for freeze in before.exemptions.iter().filter(|freeze| !is_named(freeze)) {
        let is_as_old = |later: &Timestamp| start(freeze).duration_until(*later) <= SLACK;
        if !starts_after.get(&terms_of(freeze)).is_some_and(|starts| starts.iter().any(is_as_old)) {
            bail!(
                "`{}` is another ticket's freeze, and this would change it; give it a mapping of its own, with the flag `{}`",
                freeze.key(),
                layout::FLAG
            );
        }
    }
    Ok(())
}

fn terms_of(freeze: &Exemption) -> [Option<&str>; 9] {
    use Field::{Approver, During, Except, Expires, Only, Owner, Reason, Starts, Ticket};
    [Ticket, Reason, Owner, Approver, Starts, Expires, Only, During, Except].map(|field| freeze.text(field))
}
