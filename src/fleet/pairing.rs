//! Which freeze of one look at a host is which of the next. A thaw moves the others to new keys.

use std::collections::HashMap;

use crate::freeze::exemption::Exemption;
use crate::freeze::ticket;
use crate::policy::field::Field;

pub struct Pairing<'a> {
    /// For each of the newer freezes.
    pub earlier: Vec<Option<&'a Exemption>>,
    pub gone: Vec<&'a Exemption>,
}

/// What two freezes must share to be one. None never matches.
type Identity = fn(&Exemption) -> Option<String>;

/// The surest first.
const IDENTITIES: [Identity; 3] = [
    |freeze| Some(format!("{} {}", freeze.key(), ticket_of(freeze).unwrap_or_default())),
    |freeze| Some(format!("{} {}", freeze.path.rsplit('/').next()?, ticket_of(freeze)?)),
    |freeze| Some(freeze.key().into()),
];

fn ticket_of(freeze: &Exemption) -> Option<String> {
    freeze.text(Field::Ticket).map(ticket::normalise)
}

impl<'a> Pairing<'a> {
    pub fn of(old: &'a [Exemption], new: &[Exemption]) -> Self {
        let mut unpaired: Vec<Option<&Exemption>> = old.iter().map(Some).collect();
        let mut earlier = vec![None; new.len()];
        for identity in IDENTITIES {
            let mut places = HashMap::new();
            for (place, freeze) in unpaired.iter().enumerate() {
                places.extend(freeze.and_then(identity).map(|shared| (shared, place)));
            }
            for (freeze, partner) in new.iter().zip(&mut earlier).filter(|(_, partner)| partner.is_none()) {
                *partner = identity(freeze)
                    .and_then(|shared| places.get(&shared))
                    .and_then(|place| unpaired[*place].take());
            }
        }
        Self { earlier, gone: unpaired.into_iter().flatten().collect() }
    }
}
