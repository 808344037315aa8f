//! What changed between two looks at a fleet. What is unknown is never reported as gone.

mod files;
mod freezes;
mod lockstep;

use std::sync::mpsc;

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use serde::Serialize;

use crate::facts::snapshot::{Origin, Snapshot};
use crate::freeze::judge::exemption::JudgedAt;
use crate::history::observation::Observation;
use crate::policy::hierarchy::Policies;
use crate::policy::settings::Policy;
use crate::query::selection::{MAY_MATCH, NONE_MATCHES, Selection};
use crate::sources::fleet::Fleet;
use crate::sources::host::Host;
use crate::sys::batch::BATCH;
use freezes::ReportedParts;
use lockstep::Lockstep;

#[derive(Default, Serialize)]
pub struct Diff {
    /// Those to freezes come first.
    pub changes: Vec<Change>,
    pub unknown: Vec<Unknown>,
}

#[derive(Serialize)]
pub struct Change {
    pub host: String,
    pub change: ChangeKind,
    /// A key path, or a file's name.
    pub key: String,
    pub detail: String,
    /// Of a freeze.
    pub owner: Option<String>,
}

#[derive(Serialize)]
pub struct Unknown {
    pub host: String,
    pub cause: String,
}

#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ChangeKind {
    HostAdded,
    HostSeen,
    HostMissing,
    HostUnknown,
    VerdictChanged,
    FreezeStarted,
    FreezeSeen,
    FreezeLifted,
    FreezeUnknown,
    FreezeExtended,
    FreezeShortened,
    FreezeExpired,
    FreezeStale,
    FreezeRescoped,
    TicketChanged,
    OverrideStarted,
    FactAdded,
    FactRemoved,
    FactBroken,
    FactMended,
    ContentChanged,
    ModeChanged,
    OwnerChanged,
}

impl ChangeKind {
    fn is_of_a_freeze(self) -> bool {
        matches!(
            self,
            Self::FreezeStarted
                | Self::FreezeSeen
                | Self::FreezeLifted
                | Self::FreezeUnknown
                | Self::FreezeExtended
                | Self::FreezeShortened
                | Self::FreezeExpired
                | Self::FreezeStale
                | Self::FreezeRescoped
                | Self::TicketChanged
                | Self::OverrideStarted
        )
    }
}

pub struct Comparison<'a> {
    pub policies: &'a Policies,
    pub judged_at: JudgedAt<'a>,
    /// When to judge the newer fleet, if not at its own date.
    pub as_of: Option<Timestamp>,
    pub selection: &'a Selection,
    pub shows_values: bool,
}

struct Side {
    look: Observation,
    /// None where that cannot be told.
    is_selected: Option<bool>,
}

impl Comparison<'_> {
    pub fn compare(&self, old: &Fleet, new: &Fleet) -> Result<Diff> {
        let names = old.names(self.policies)?;
        let (sender, receiver) = mpsc::sync_channel(BATCH);
        std::thread::scope(|scope| {
            let reading = scope.spawn(move || {
                let send = |side: Side| {
                    let name = side.look.host.name.clone();
                    sender.send((name, side)).map_err(|_| anyhow!("the newer data could not be read"))
                };
                old.each(self.policies, |host, policy| self.side(host, policy, None), send)
            });
            let diff = self.compare_in_step(Lockstep::new(receiver, names), new)?;
            reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(diff)
        })
    }

    fn compare_in_step(&self, mut before: Lockstep<Side>, new: &Fleet) -> Result<Diff> {
        let mut diff = Diff::default();
        let mut has_hosts = false;
        new.each(
            self.policies,
            |host, policy| self.side(host, policy, self.as_of),
            |newer| {
                has_hosts |= self.compare_host(before.take(&newer.look.host.name), newer, &mut diff);
                Ok(())
            },
        )?;

        for (host, _) in before.rest().filter(|(_, older)| older.is_selected != Some(false)) {
            has_hosts = true;
            let detail = "it is not in the newer data, so nothing is known of it";
            self.changes_of(&host, &mut diff).push(ChangeKind::HostMissing, "", detail);
            diff.unknown.push(Unknown { host, cause: "it is not in the newer data".into() });
        }
        if !has_hosts && self.selection.text().is_some() {
            diff.unknown.push(Unknown { host: String::new(), cause: NONE_MATCHES.into() });
        }
        diff.changes.sort_by_key(|change| !change.change.is_of_a_freeze());
        Ok(diff)
    }

    /// A host counts if it is selected at either time. Returns whether it does.
    fn compare_host(&self, older: Option<Side>, newer: Side, diff: &mut Diff) -> bool {
        let answers = [newer.is_selected, older.as_ref().map_or(Some(false), |older| older.is_selected)];
        if answers == [Some(false); 2] {
            return false;
        }
        let host = &newer.look.host;
        self.changes_of(&host.name, diff).compare(older.as_ref().map(|older| &older.look), &newer.look);
        let cause = match &host.snapshot {
            Ok(snapshot) => {
                snapshot.unlisted().or((!answers.contains(&Some(true))).then(|| MAY_MATCH.into()))
            }
            Err(cause) => Some(cause.to_string()),
        };
        diff.unknown.extend(cause.map(|cause| Unknown { host: host.name.clone(), cause }));
        true
    }

    fn side(&self, host: Host, policy: &Policy, as_of: Option<Timestamp>) -> Side {
        let now = as_of.or(host.observed).unwrap_or(self.judged_at.now);
        let look = Observation::new(host, policy, JudgedAt { now, ..self.judged_at });
        Side { is_selected: self.selection.includes(&look.host, &look.judgement, policy), look }
    }

    fn changes_of<'a>(&self, host: &'a str, diff: &'a mut Diff) -> Changes<'a> {
        Changes {
            host,
            shows_values: self.shows_values,
            list: &mut diff.changes,
            reported_before: ReportedParts::default(),
            reported_after: ReportedParts::default(),
            already_reported: 0,
        }
    }
}

/// Collects one host's changes.
struct Changes<'a> {
    host: &'a str,
    shows_values: bool,
    list: &'a mut Vec<Change>,
    reported_before: ReportedParts,
    reported_after: ReportedParts,
    /// How many changed values were passed over, as part of a change to a freeze.
    already_reported: usize,
}

impl Changes<'_> {
    fn push(&mut self, change: ChangeKind, key: impl ToString, detail: impl ToString) {
        let (key, detail) = (key.to_string(), detail.to_string());
        self.list.push(Change { host: self.host.into(), change, key, detail, owner: None });
    }

    fn compare(&mut self, old: Option<&Observation>, new: &Observation) {
        match (old.map(|old| (old, &old.host.snapshot)), &new.host.snapshot) {
            (Some((old, Ok(before))), Ok(after)) => self.seen_twice((old, before), (new, after)),
            (Some((_, Err(_))), Ok(_)) => self.first_seen(ChangeKind::HostSeen, new),
            (None, Ok(_)) => self.first_seen(ChangeKind::HostAdded, new),
            (Some((_, Err(_))), Err(_)) => {}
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
