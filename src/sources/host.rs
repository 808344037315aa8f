//! A host as a source gives it: seen, with its snapshot, or not seen, with the cause.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::value::RawValue;

use super::unknown::Cause;
use crate::facts::interpret::interpret_surveyed;
use crate::facts::snapshot::Snapshot;
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::{Judgement, judge_without_calendar};
use crate::freeze::recognise::inventory::{Inventory, Variables};
use crate::packages::state::PatchState;
use crate::policy::hierarchy::Policies;
use crate::policy::level::Scope;
use crate::policy::settings::Policy;
use crate::survey::as_of::{AsOf, Timing};
use crate::survey::format::{Record, Status};
use crate::survey::reader::Survey;

pub struct Host {
    pub name: String,
    pub groups: Vec<String>,
    /// The inventory's `factsd_scope`.
    pub scope: Scope,
    /// None where the source has no inventory.
    pub variables: Option<Variables>,
    /// The variables and groups that its survey recorded, where `-i` has given it others. The freezes of both count.
    pub as_surveyed: Option<(Variables, Vec<String>)>,
    /// When it was looked at, unless that is now.
    pub observed: Option<Timestamp>,
    /// Whether `observed` is only when the data was downloaded.
    pub may_be_older: bool,
    pub snapshot: Result<Snapshot, Cause>,
    /// None where its patch state was not read.
    pub packages: Option<Box<PatchState>>,
    pub surveyed: Option<Surveyed>,
}

/// The survey that a host comes from, and what its record says of the host's past.
pub struct Surveyed {
    pub survey: Arc<Survey>,
    pub carried: Option<Box<RawValue>>,
    pub true_since: BTreeMap<String, Timestamp>,
    /// Whether its line is damaged or missing.
    pub is_lost: bool,
}

impl Host {
    pub fn new(name: impl Into<String>, snapshot: Result<Snapshot, Cause>) -> Self {
        let (groups, scope, variables, as_surveyed, observed, packages, surveyed) = Default::default();
        Self {
            name: name.into(),
            groups,
            scope,
            variables,
            as_surveyed,
            observed,
            may_be_older: false,
            snapshot,
            packages,
            surveyed,
        }
    }

    pub fn of_record(record: Record, survey: &Arc<Survey>) -> Self {
        let cause = || record.cause.unwrap_or_else(|| "no evidence was recorded".into());
        let snapshot = match (record.status, record.evidence.map(interpret_surveyed)) {
            (_, Some(Err(file))) => Err(Cause::Edited { file, survey: survey.path.clone() }),
            (Status::Seen, Some(Ok(snapshot))) => Ok(Snapshot { observed: record.observed, ..snapshot }),
            (Status::Unreachable, ..) => Err(Cause::Unreachable(cause())),
            (Status::LeftOut, ..) => Err(Cause::LeftOut),
            _ => Err(cause().into()),
        };
        Self {
            name: record.host,
            groups: record.groups,
            scope: record.scope,
            variables: record.variables.map(|asked| Variables::Asked(asked.into())),
            as_surveyed: None,
            observed: record.observed,
            may_be_older: false,
            packages: record.packages.filter(|_| snapshot.is_ok()),
            snapshot,
            surveyed: Some(Surveyed {
                survey: survey.clone(),
                carried: record.carried,
                true_since: record.true_since,
                is_lost: record.is_lost,
            }),
        }
    }

    pub fn observed_at(mut self, time: Timestamp) -> Self {
        self.observed = Some(time);
        if let Ok(snapshot) = &mut self.snapshot {
            snapshot.observed = Some(time);
        }
        self
    }

    pub fn is_left_out(&self) -> bool {
        matches!(self.snapshot, Err(Cause::LeftOut))
    }

    /// Whether it is known only from earlier surveys.
    pub fn is_absent(&self) -> bool {
        matches!(self.snapshot, Err(Cause::LeftOut | Cause::RemovedWhileFrozen(_)))
    }

    /// What chooses its policy. None of it comes from the host itself.
    pub fn policy_scope(&self) -> Scope {
        let mut scope = self.scope.clone();
        scope.entry("host".into()).or_insert_with(|| vec![self.name.clone()]);
        scope.entry("groups".into()).or_insert_with(|| self.groups.clone());
        scope
    }

    /// A host whose own policy cannot be read is not seen, and falls under the one that all hosts share.
    pub fn under_policy(mut self, policies: &Policies) -> (Self, Arc<Policy>) {
        let policy = policies.for_host(|| self.policy_scope()).unwrap_or_else(|error| {
            self.snapshot = Err(Cause::BadPolicy(format!("{error:#}")));
            policies.global.clone()
        });
        (self, policy)
    }

    /// It knows nothing of the past, of tickets or of the calendar.
    pub fn judge_alone(&self, policy: &Policy, now: Timestamp) -> Judgement {
        let judge = |snapshot, inventory| {
            judge_without_calendar(snapshot, inventory, policy, JudgedAt { now, tickets: None })
        };
        let (nothing, given) =
            (Snapshot::default(), Inventory { variables: self.variables.as_ref(), groups: &self.groups });
        let surveyed = self
            .as_surveyed
            .as_ref()
            .map(|(variables, groups)| Inventory { variables: Some(variables), groups });
        let mut judgement = judge(self.snapshot.as_ref().unwrap_or(&nothing), surveyed.unwrap_or(given));
        if surveyed.is_some() {
            judgement.add_unsurveyed(judge(&nothing, given));
        }
        if let Err(cause) = &self.snapshot {
            judgement.mark_unseen(cause);
        }
        judgement
    }

    /// Why its data cannot show that it is clear at that time.
    pub fn outdated(&self, as_of: AsOf, policy: &Policy) -> Option<Cause> {
        let observed = self.observed.filter(|_| self.snapshot.is_ok())?;
        if as_of.timing(observed) == Timing::InTheFuture && observed > as_of.end() {
            return Some(Cause::InTheFuture(observed));
        }
        // Looking ahead does not make today's data old.
        let (age, limit) = (observed.duration_until(as_of.instant().min(as_of.now)), policy.max_data_age);
        (age > limit).then_some(Cause::TooOld { observed, age, limit })
    }
}
