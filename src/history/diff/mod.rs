//! What changed between two observations of a fleet. What is unknown is never reported as gone.

pub mod change;
mod files;
mod freezes;
mod holds;
mod lockstep;

use std::sync::mpsc;

use anyhow::{Result, anyhow};

use super::filter::Filter;
use super::observation::Observation;
use super::standing::{SourceProblems, Standings};
use super::timeline::Standing;
use crate::facts::snapshot::{Origin, Snapshot};
use crate::freeze::judge::judgement::Verdict;
use crate::policy::settings::Policy;
use crate::sources::unknown::{Cause, Unknown};
use crate::sys::batch::BATCH;
use change::{Change, ChangeKind, HostChanges};
use lockstep::Lockstep;

#[derive(Default)]
pub struct Diff {
    /// Those to freezes come first.
    pub changes: Vec<Change>,
    pub unknown: Vec<Unknown>,
    pub warnings: Vec<String>,
}

pub struct Comparison<'a> {
    pub old: Standings<'a>,
    pub new: Standings<'a>,
    pub filter: &'a dyn Filter,
    pub shows_values: bool,
}

/// One host in one of the two fleets.
struct Side {
    standing: Standing,
    /// None where that cannot be told.
    is_selected: Option<bool>,
}

impl Comparison<'_> {
    pub fn compare(&self) -> Result<Diff> {
        let names = self.old.fleet.names(self.old.policies)?;
        let (sender, receiver) = mpsc::sync_channel(BATCH);
        std::thread::scope(|scope| {
            let reading = scope.spawn(move || {
                let send = |side: Side| {
                    let name = side.standing.observation.host.name.clone();
                    sender.send((name, side)).map_err(|_| anyhow!("the newer data could not be read"))
                };
                self.old.each(|standing, policy| self.side(standing, policy), send)
            });
            let diff = self.compare_in_step(Lockstep::new(receiver, names))?;
            reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(diff)
        })
    }

    fn compare_in_step(&self, mut before: Lockstep<Side>) -> Result<Diff> {
        let (mut diff, mut has_hosts) = (Diff::default(), false);
        let SourceProblems { unknown, warnings } = self.new.each(
            |standing, policy| self.side(standing, policy),
            |newer| {
                has_hosts |=
                    self.compare_host(before.take(&newer.standing.observation.host.name), newer, &mut diff);
                Ok(())
            },
        )?;

        for (host, _) in before.rest().filter(|(_, older)| {
            older.is_selected != Some(false) && !older.standing.observation.host.is_absent()
        }) {
            has_hosts = true;
            let detail = "it is not in the newer data, so nothing is known of it";
            self.changes_of(&host, &mut diff).push(ChangeKind::HostMissing, "", detail);
            diff.unknown.push(Unknown { host, cause: Cause::OnlyInOlderData });
        }
        if !has_hosts && self.filter.narrows() {
            diff.unknown.push(Unknown::new("", Cause::NoneMatches));
        }
        diff.unknown.extend(unknown);
        diff.changes.sort_by_key(|change| !change.kind.is_of_a_freeze());
        Ok(Diff { warnings, ..diff })
    }

    /// A host counts if it is selected at either time. Returns whether it does.
    fn compare_host(&self, older: Option<Side>, newer: Side, diff: &mut Diff) -> bool {
        let answers = [newer.is_selected, older.as_ref().map_or(Some(false), |older| older.is_selected)];
        if answers == [Some(false); 2] {
            return false;
        }
        let (old, new) = (older.map(|older| older.standing), &newer.standing.observation);
        let mut changes = self.changes_of(&new.host.name, diff);
        changes.compare(old.as_ref().map(|old| &old.observation), new);
        if let Some(old) = &old {
            changes.lifted_out_of_sight(&old.hidden, new);
            changes.packages(old, &newer.standing);
        }

        let problem = new.judgement.problems.first().filter(|_| new.judgement.verdict() == Verdict::Unknown);
        let cause =
            problem.map(ToString::to_string).or(newer.standing.gaps.first().cloned()).map(Cause::from);
        let cause = cause.or((!answers.contains(&Some(true))).then_some(Cause::MayMatch));
        diff.unknown.extend(cause.map(|cause| Unknown::new(&new.host.name, cause)));
        true
    }

    fn side(&self, standing: Standing, policy: &Policy) -> Side {
        Side { is_selected: self.filter.includes(&standing.observation, &[], policy), standing }
    }

    fn changes_of<'a>(&self, host: &'a str, diff: &'a mut Diff) -> HostChanges<'a> {
        let (reported_before, reported_after, already_reported) = Default::default();
        HostChanges {
            host,
            shows_values: self.shows_values,
            list: &mut diff.changes,
            reported_before,
            reported_after,
            already_reported,
        }
    }
}

impl HostChanges<'_> {
    fn compare(&mut self, old: Option<&Observation>, new: &Observation) {
        match (old.map(|old| (old, &old.host.snapshot)), &new.host.snapshot) {
            (Some((old, Ok(before))), Ok(after)) => self.seen_twice((old, before), (new, after)),
            (Some((_, Err(_))), Ok(_)) => self.first_seen(ChangeKind::HostSeen, new),
            (None, Ok(_)) => self.first_seen(ChangeKind::HostAdded, new),
            (Some((_, Err(_))), Err(_)) => {}
            (None, Err(_)) if new.host.is_absent() => {}
            (_, Err(cause @ Cause::RemovedWhileFrozen(_))) => self.push(ChangeKind::HostMissing, "", cause),
            (_, Err(cause)) => self.push(ChangeKind::HostUnknown, "", cause),
        }
    }

    fn first_seen(&mut self, change: ChangeKind, new: &Observation) {
        self.push(change, "", format!("it is {}", new.judgement.verdict().name()));
        for exemption in &new.judgement.exemptions {
            self.first_seen_freeze(exemption);
        }
    }

    fn seen_twice(
        &mut self,
        (old, before): (&Observation, &Snapshot),
        (new, after): (&Observation, &Snapshot),
    ) {
        let looked_elsewhere =
            after.origin == Origin::Survey && after.missed(&before.directory_paths()) && !before.is_nowhere();
        if looked_elsewhere {
            let paths = after.directory_paths().join(", ");
            self.push(
                ChangeKind::HostUnknown,
                "",
                format!("it was surveyed at {paths}, which does not exist"),
            );
            return;
        }

        self.freezes(old, new);
        self.overrides(old, new);
        let (was, is) = (old.judgement.verdict(), new.judgement.verdict());
        if before.unlisted().is_none() && after.unlisted().is_none() {
            self.files(before, after);
        } else if was != is {
            self.push(ChangeKind::VerdictChanged, "", format!("{} to {}", was.name(), is.name()));
        }
    }
}
