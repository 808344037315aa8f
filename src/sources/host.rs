//! A host as a source gives it: seen, with its snapshot, or not seen, with the cause.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use crate::facts::snapshot::Snapshot;
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::{self, Judgement};
use crate::freeze::recognise::inventory::{Inventory, Variables};
use crate::parse::secret::masked_prose;
use crate::policy::hierarchy::Policies;
use crate::policy::level::Scope;
use crate::policy::settings::Policy;

#[derive(Debug)]
pub struct Host {
    pub name: String,
    pub groups: Vec<String>,
    /// The inventory's `factsd_scope`.
    pub scope: Scope,
    /// None where the source has no inventory.
    pub variables: Option<Variables>,
    /// When it was looked at, unless that is now.
    pub observed: Option<Timestamp>,
    /// No survey from this time on has seen it.
    pub unseen_since: Option<Timestamp>,
    pub snapshot: Result<Snapshot, NotSeen>,
}

/// Why a source has no facts for a host.
#[derive(Debug)]
pub enum NotSeen {
    /// Each with Ansible's or the survey's own words.
    Unreachable(String),
    Failed(String),
    GatheringFailed(String),

    NotGathered,
    HiddenByNoLog,
    LeftOut,
    OnlyInInventory,
    UnreadableRecord {
        path: PathBuf,
        why: String,
    },
    /// With the mistake in a level that only some hosts use.
    BadPolicy(String),
    NotAMapping,
    NoPuppetFacts,
    RunCutShort(PathBuf),
}

impl Host {
    pub fn new(name: impl Into<String>, snapshot: Result<Snapshot, NotSeen>) -> Self {
        Self {
            name: name.into(),
            groups: Vec::new(),
            scope: Scope::new(),
            variables: None,
            observed: None,
            unseen_since: None,
            snapshot,
        }
    }

    pub fn observed_at(mut self, time: Timestamp) -> Self {
        self.observed = Some(time);
        if let Ok(snapshot) = &mut self.snapshot {
            snapshot.observed = Some(time);
        }
        self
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
            self.snapshot = Err(NotSeen::BadPolicy(format!("{error:#}")));
            policies.global.clone()
        });
        (self, policy)
    }

    pub fn judge(&self, policy: &Policy, judged_at: JudgedAt) -> Judgement {
        let inventory = Inventory { variables: self.variables.as_ref(), groups: &self.groups };
        let judge = |snapshot| judgement::judge(snapshot, inventory, policy, judged_at);
        match &self.snapshot {
            Ok(snapshot) => judge(snapshot),
            Err(cause) => judge(&Snapshot::default()).into_unseen(cause.to_string()),
        }
    }
}

impl fmt::Display for NotSeen {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreachable(words) => write!(out, "unreachable: {}", masked_prose(words)),
            Self::Failed(words) => write!(out, "{}", masked_prose(words)),
            Self::GatheringFailed(words) => {
                write!(out, "its facts were not gathered: {}", masked_prose(words))
            }
            Self::NotGathered => write!(out, "its local facts were not gathered"),
            Self::HiddenByNoLog => write!(out, "its result is hidden by `no_log`"),
            Self::LeftOut => write!(out, "the newest survey left it out"),
            Self::OnlyInInventory => write!(out, "it is in the inventory, but not in the data"),
            Self::UnreadableRecord { path, why } => write!(out, "{} cannot be read: {why}", path.display()),
            Self::BadPolicy(mistake) => write!(out, "its policy cannot be read: {mistake}"),
            Self::NotAMapping => write!(out, "its `ansible_local` is not a mapping"),
            Self::NoPuppetFacts => write!(out, "Puppet stored no facts for it"),
            Self::RunCutShort(path) => {
                write!(out, "{} is damaged or cut short, so hosts may be missing", path.display())
            }
        }
    }
}
