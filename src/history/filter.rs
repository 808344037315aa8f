//! What narrows a history or a diff to some hosts.

use super::observation::Observation;
use crate::freeze::judge::exemption::Exemption;
use crate::policy::settings::Policy;

pub trait Filter: Sync {
    /// False if it includes every host.
    fn narrows(&self) -> bool;

    /// None for a host that may match. `lifted` are the freezes that the host no longer has.
    fn includes(&self, observation: &Observation, lifted: &[Exemption], policy: &Policy) -> Option<bool>;
}
