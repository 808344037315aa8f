//! A host as a source gives it: seen, with its snapshot, or not seen, with the cause.

use jiff::Timestamp;

use crate::policy::hierarchy::Scope;
use crate::snapshot::Snapshot;

#[derive(Debug)]
pub struct Host {
    pub name: String,
    pub groups: Vec<String>,
    /// The inventory's `factsd_scope`.
    pub scope: Scope,
    /// When it was looked at, unless that is now.
    pub observed: Option<Timestamp>,
    pub snapshot: Result<Snapshot, String>,
}

impl Host {
    pub fn new(name: impl Into<String>, snapshot: Result<Snapshot, String>) -> Self {
        Self { name: name.into(), groups: Vec::new(), scope: Scope::new(), observed: None, snapshot }
    }

    pub fn observe(&mut self, time: Timestamp) {
        self.observed = Some(time);
        self.snapshot.iter_mut().for_each(|snapshot| snapshot.observed = Some(time));
    }

    /// What chooses its policy. None of it comes from the host itself.
    pub fn policy_scope(&self) -> Scope {
        let mut scope = self.scope.clone();
        scope.entry("host".into()).or_insert_with(|| vec![self.name.clone()]);
        scope.entry("groups".into()).or_insert_with(|| self.groups.clone());
        scope
    }
}

pub fn local_name() -> String {
    nix::unistd::gethostname().map_or_else(|_| "localhost".into(), |name| name.to_string_lossy().into())
}
