//! The changes to a host's holds, and those to its packages under a freeze.

use indexmap::IndexMap;

use super::change::{ChangeKind, HostChanges};
use crate::history::holds::{HoldState, JudgedHold};
use crate::history::timeline::Standing;
use crate::packages::state::{HoldKind, Part};
use crate::parse::time;

fn by_package(holds: &[JudgedHold]) -> IndexMap<(&str, HoldKind), HoldState> {
    holds
        .iter()
        .map(|judged| ((judged.period.hold.package.as_str(), judged.period.hold.kind), judged.state))
        .collect()
}

impl HostChanges<'_> {
    pub(super) fn packages(&mut self, old: &Standing, new: &Standing) {
        let [had_all, has_all] = [old, new].map(|standing| {
            standing.observation.host.packages.as_ref().is_some_and(|packages| packages.is_read(Part::Holds))
        });
        let (before, after) = (by_package(&old.holds), by_package(&new.holds));
        for (hold @ (package, kind), state) in &after {
            match before.get(hold) {
                None if had_all => self.push(ChangeKind::HoldAdded, package, kind),
                Some(HoldState::Active) if *state == HoldState::Stale => {
                    self.push(ChangeKind::HoldStale, package, kind)
                }
                _ => {}
            }
        }
        for (package, kind) in before.keys().filter(|hold| has_all && !after.contains_key(*hold)) {
            self.push(ChangeKind::HoldRemoved, package, kind);
        }
        for breach in
            new.breaches.iter().filter(|breach| old.breaches.iter().all(|known| known.time != breach.time))
        {
            self.push(
                ChangeKind::ChangedWhileFrozen,
                &breach.key,
                format!("{}, on {}", breach.packages_in_words(), time::date(breach.time)),
            );
        }
    }
}
