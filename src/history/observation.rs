//! One observation of a host: the freezes that it shows, and where it cannot see.

use jiff::Timestamp;

use crate::facts::evidence::Directory;
use crate::facts::snapshot::{Origin, Snapshot};
use crate::freeze::judge::judgement::Judgement;
use crate::policy::settings::Policy;
use crate::sources::host::Host;
use crate::survey::as_of::AsOf;

pub struct Observation {
    pub host: Host,
    pub time: Timestamp,
    /// Of this observation alone, with no past and no calendar.
    pub judgement: Judgement,
}

impl Observation {
    pub fn of(mut host: Host, policy: &Policy, as_of: AsOf) -> Self {
        let time = host.observed.or(host.surveyed.as_ref().map(|surveyed| surveyed.survey.header.started));
        let judgement = host.judge_alone(policy, time.unwrap_or(as_of.instant()));
        let time = time.unwrap_or(as_of.now);
        host.packages
            .iter_mut()
            .for_each(|packages| packages.discount_old_metadata(time, policy.max_data_age));
        Self { host, time, judgement }
    }

    /// None unless the host's files could all be listed.
    pub fn listed(&self) -> Option<&Snapshot> {
        self.host.snapshot.as_ref().ok().filter(|snapshot| snapshot.unlisted().is_none())
    }

    pub fn directories(&self) -> &[Directory] {
        self.host.snapshot.as_ref().map_or(&[], |snapshot| &snapshot.directories)
    }

    /// That of its survey. It is empty for any other source.
    pub fn inventory(&self) -> &str {
        self.host.surveyed.as_ref().map_or("", |surveyed| &surveyed.survey.header.inventory)
    }

    /// Whether a freeze that was declared there may still be, although this observation does not show it.
    pub fn may_hide(&self, key: &str, path: &str, is_in_inventory: bool) -> bool {
        let is_out_of_sight = match &self.host.snapshot {
            _ if is_in_inventory && key.starts_with("groups.") => self.host.groups.is_empty(),
            _ if is_in_inventory => self.host.variables.is_none(),
            Ok(snapshot) => snapshot.may_hide(key) || looked_elsewhere(snapshot, path),
            Err(_) => true,
        };
        is_out_of_sight || self.judgement.problems.iter().any(|problem| problem.path == path)
    }
}

fn looked_elsewhere(snapshot: &Snapshot, path: &str) -> bool {
    let looked_there = snapshot.directories.iter().any(|directory| path.starts_with(&*directory.path));
    snapshot.origin == Origin::Survey && snapshot.is_nowhere() && !looked_there
}
