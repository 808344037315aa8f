//! A host at one time, with what was judged of it then.

use jiff::Timestamp;

use crate::facts::snapshot::Origin;
use crate::freeze::judge::exemption::{Exemption, JudgedAt};
use crate::freeze::judge::judgement::Judgement;
use crate::freeze::recognise::record::Source;
use crate::policy::settings::Policy;
use crate::sources::host::Host;

pub struct Observation {
    pub host: Host,
    pub time: Timestamp,
    pub judgement: Judgement,
}

impl Observation {
    pub fn new(host: Host, policy: &Policy, judged_at: JudgedAt) -> Self {
        let judgement = host.judge(policy, judged_at);
        Self { time: host.observed.unwrap_or(judged_at.now), host, judgement }
    }

    /// Judged as of when it was seen, with no tickets, since an export knows only today's states.
    pub fn at_its_own_time(host: Host, fallback: Timestamp, policy: &Policy) -> Self {
        let now = host.observed.unwrap_or(fallback);
        Self::new(host, policy, JudgedAt { now, tickets: None })
    }

    pub fn may_hide(&self, exemption: &Exemption) -> bool {
        self.may_hide_key(exemption.record.source, exemption.key(), &exemption.path)
    }

    /// Whether a freeze that was declared there could still be, although this look does not show it.
    pub fn may_hide_key(&self, source: Source, key: &str, path: &str) -> bool {
        let is_out_of_sight = match (source, &self.host.snapshot) {
            (Source::Host(_), Err(_)) => true,
            (Source::Host(_), Ok(snapshot)) => {
                let looked_there =
                    || snapshot.directories.iter().any(|directory| path.starts_with(&*directory.path));
                snapshot.may_hide(key)
                    || snapshot.origin == Origin::Survey && snapshot.is_nowhere() && !looked_there()
            }
            _ if key.starts_with("groups.") => self.host.groups.is_empty(),
            _ => self.host.variables.is_none(),
        };
        is_out_of_sight || self.judgement.problems.iter().any(|problem| problem.path == path)
    }
}
