//! Walks the hosts of several sources as one fleet.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use super::host::{Host, NotSeen};
use super::inventory::Inventory;
use super::source::Source;
use crate::facts::interpret::interpret;
use crate::facts::options::Options;
use crate::facts::snapshot::Origin;
use crate::freeze::guard::gather_evidence;
use crate::policy::hierarchy::Policies;
use crate::policy::level::Scope;
use crate::policy::settings::Policy;
use crate::sys::clock;

pub struct Fleet {
    /// Newest first. A host that is in several is taken from the first.
    pub sources: Vec<Source>,
    inventory: Option<Inventory>,
    options: Options,
}

impl Fleet {
    pub fn new(mut sources: Vec<Source>, inventory: Option<Inventory>, options: Options) -> Self {
        sources.sort_by_key(|source| Reverse(source.time()));
        for source in &sources {
            log::info!("source ({}): {}", source.kind(), source.path().display());
        }
        Self { sources, inventory, options }
    }

    pub fn is_one_directory(&self) -> bool {
        matches!(self.sources[..], [Source::Directory { .. }]) && self.inventory.is_none()
    }

    /// Whether the one source is a survey of part of its inventory.
    pub fn is_partial(&self) -> bool {
        match (&self.sources[..], &self.inventory) {
            ([Source::Survey(survey)], None) => survey.header.limited,
            ([Source::Folder(folder)], None) => folder.newest.header.limited,
            _ => false,
        }
    }

    /// None if learning them would run a directory's scripts.
    pub fn names(&self, policies: &Policies) -> Result<Option<HashSet<String>>> {
        if self.sources.iter().any(|source| matches!(source, Source::Directory { .. })) {
            return Ok(None);
        }
        let mut names = HashSet::new();
        self.each(
            policies,
            |host, _| host.name,
            |name| {
                names.insert(name);
                Ok(())
            },
        )?;
        Ok(Some(names))
    }

    /// Calls `judge` with each host and its policy, in parallel, and `take` with the results, in order.
    pub fn each<T: Send>(
        &self,
        policies: &Policies,
        judge: impl Fn(Host, &Policy) -> T + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        // Names are remembered only where a host can come twice.
        let may_repeat = self.sources.len() > 1 || self.inventory.is_some();
        let judge_named = |mut host: Host| {
            if let Some(inventory) = &self.inventory {
                inventory.describe(&mut host);
            }
            let name = may_repeat.then(|| host.name.clone());
            (name, policies.for_host(|| host.policy_scope()).map(|policy| judge(host, &policy)))
        };
        let mut seen = HashSet::new();
        let mut take_first = |(name, judged): (Option<String>, Result<T>)| {
            let is_first = name.is_none_or(|name| seen.insert(name));
            if is_first { take(judged?) } else { Ok(()) }
        };

        // These come last, since a later source may have them after all.
        let mut left_out = Vec::new();
        for source in &self.sources {
            match source {
                Source::Directory { name, paths, scope } => {
                    take_first(judge_named(self.gather_host(name, paths, scope, policies)?))?;
                }
                Source::Survey(survey) => survey.hosts(&judge_named, &mut take_first)?,
                Source::Folder(folder) => left_out.extend(folder.hosts(&judge_named, &mut take_first)?),
                Source::Store(store) => store.hosts(&judge_named, &mut take_first)?,
                Source::Events(events) => {
                    for host in events.hosts()? {
                        take_first(judge_named(host))?;
                    }
                }
            }
        }
        let listed = self.inventory.iter().flat_map(Inventory::names);
        for host in
            left_out.into_iter().chain(listed.map(|name| Host::new(name, Err(NotSeen::OnlyInInventory))))
        {
            take_first(judge_named(host))?;
        }
        Ok(())
    }

    fn gather_host(&self, name: &str, paths: &[PathBuf], scope: &Scope, policies: &Policies) -> Result<Host> {
        let mut host = Host { scope: scope.clone(), ..Host::new(name, Err(NotSeen::NotGathered)) };
        host.groups = policies.given_groups().into();
        let policy = policies.for_host(|| host.policy_scope())?;
        let evidence = gather_evidence(paths, self.options.clone(), &policy, clock::now());
        host.snapshot = Ok(interpret(evidence, Origin::Directory));
        Ok(host)
    }
}
