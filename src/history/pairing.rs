//! Which freeze of one observation of a host is which of the next. A thaw moves the others to new keys.

use std::collections::HashMap;

use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::ticket;
use crate::policy::field::Field;

/// What a freeze is known by.
pub struct Identity<'a> {
    pub key: &'a str,
    pub path: &'a str,
    pub ticket: Option<&'a str>,
}

/// Places among the older freezes.
pub struct Pairing {
    /// For each of the newer freezes.
    pub earlier: Vec<Option<usize>>,
    pub gone: Vec<usize>,
}

/// What two freezes must share to be one. None never matches.
type Match = fn(&Identity) -> Option<String>;

/// The surest first.
const MATCHES: [Match; 3] = [
    |freeze| Some(format!("{} {}", freeze.key, freeze.ticket.map(ticket::normalise).unwrap_or_default())),
    |freeze| Some(format!("{} {}", freeze.path.rsplit('/').next()?, ticket::normalise(freeze.ticket?))),
    |freeze| Some(freeze.key.into()),
];

impl<'a> Identity<'a> {
    pub fn of(exemption: &'a Exemption) -> Self {
        Self { key: exemption.key(), path: &exemption.path, ticket: exemption.text(Field::Ticket) }
    }
}

impl Pairing {
    pub fn of<'a>(old: impl Iterator<Item = Identity<'a>>, new: &[Exemption]) -> Self {
        let mut unpaired: Vec<Option<Identity>> = old.map(Some).collect();
        let mut earlier = vec![None; new.len()];
        for shared_by in MATCHES {
            let mut places = HashMap::new();
            for (index, freeze) in unpaired.iter().enumerate() {
                places.extend(freeze.as_ref().and_then(shared_by).map(|shared| (shared, index)));
            }
            for (freeze, partner) in new.iter().zip(&mut earlier).filter(|(_, partner)| partner.is_none()) {
                *partner = shared_by(&Identity::of(freeze)).and_then(|shared| places.remove(&shared));
                if let Some(index) = *partner {
                    unpaired[index] = None;
                }
            }
        }
        let gone = (0..unpaired.len()).filter(|index| unpaired[*index].is_some()).collect();
        Self { earlier, gone }
    }
}
