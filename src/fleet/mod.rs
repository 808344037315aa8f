//! Where hosts come from: directories, surveys, and what Ansible and Puppet store.

pub mod diff;
mod events;
mod history;
pub mod inventory;
pub mod source;
pub mod spool;
mod store;
pub mod survey;

use std::collections::HashSet;

use anyhow::Result;

use crate::collect::{self, Detail, Options, Scripts};
use crate::host::Host;
use crate::policy::Policy;
use crate::policy::hierarchy::Policies;
use crate::snapshot::Origin;
use inventory::Inventory;
use source::Source;

/// Hosts are read, judged and dropped a batch at a time, so memory does not grow with the fleet.
const BATCH: usize = 1024;

pub struct Fleet {
    /// Newest first. A host that is in several is taken from the first.
    pub sources: Vec<Source>,
    pub inventory: Option<Inventory>,
    pub options: Options,
}

/// What is made of each host, on any thread.
type Judge<'a, T> = &'a (dyn Fn(Host) -> T + Sync);

impl Fleet {
    pub fn new(mut sources: Vec<Source>, inventory: Option<Inventory>, options: Options) -> Self {
        sources.sort_by_key(|source| std::cmp::Reverse(source.time()));
        Self { sources, inventory, options }
    }

    pub fn is_one_directory(&self) -> bool {
        matches!(self.sources[..], [Source::Directory { .. }]) && self.inventory.is_none()
    }

    pub fn is_partial(&self) -> bool {
        match (&self.sources[..], &self.inventory) {
            ([Source::Survey(survey)], None) => survey.header.limited,
            ([Source::Folder(folder)], None) => folder.newest().header.limited,
            _ => false,
        }
    }

    /// Calls `judge` with each host and its policy, in parallel, and `take` with the results, in order.
    pub fn each<T: Send>(
        &self,
        policies: &Policies,
        judge: impl Fn(Host, &Policy) -> T + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let tracking = self.sources.len() > 1 || self.inventory.is_some();
        let judge = |mut host: Host| {
            self.inventory.iter().for_each(|inventory| inventory.describe(&mut host));
            let policy = policies.for_host(|| host.policy_scope());
            (tracking.then(|| host.name.clone()), policy.map(|policy| judge(host, &policy)))
        };
        let mut seen = HashSet::new();
        let mut take = |(name, judged): (Option<String>, Result<T>)| {
            if name.is_none_or(|name| seen.insert(name)) { take(judged?) } else { Ok(()) }
        };
        let mut left_out = Vec::new();
        for source in &self.sources {
            match source {
                Source::Directory { name, paths, scope } => {
                    let mut host = Host { scope: scope.clone(), ..Host::new(name, Err(String::new())) };
                    let scripts =
                        Scripts::RunTrusted(policies.for_host(|| host.policy_scope())?.owners.clone());
                    let evidence =
                        collect::gather(paths, &Options { scripts, ..self.options.clone() }, Detail::Full);
                    host.snapshot = Ok(collect::interpret(evidence, Origin::Directory));
                    take(judge(host))?;
                }
                Source::Survey(survey) => survey.hosts(&judge, &mut take)?,
                Source::Folder(folder) => left_out.extend(folder.hosts(&judge, &mut take)?),
                Source::Store(store) => store.hosts(&judge, &mut take)?,
                Source::Events(events) => {
                    events.hosts()?.into_iter().try_for_each(|host| take(judge(host)))?
                }
            }
        }
        let listed = self.inventory.iter().flat_map(Inventory::names);
        let missing =
            listed.map(|name| Host::new(name, Err("it is in the inventory, but not in the data".into())));
        left_out.into_iter().chain(missing).try_for_each(|host| take(judge(host)))
    }
}
