//! Walks the hosts of several sources as one fleet.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;

use super::host::{Host, NotSeen};
use super::inventory::Inventory;
use super::judged_by::Input;
use super::source::Source;
use crate::facts::interpret::interpret;
use crate::facts::options::Options;
use crate::facts::snapshot::Origin;
use crate::freeze::judge::guard::gather_evidence;
use crate::freeze::write::journal;
use crate::module::host_copy::InventoryCopy;
use crate::parse::hash::Listing;
use crate::policy::hierarchy::Policies;
use crate::policy::level::Scope;
use crate::policy::settings::Policy;
use crate::survey::as_of::{AsOf, Timing};
use crate::survey::format::Survey;
use crate::sys::batch::{Map, Take};

pub struct Fleet {
    /// Newest first.
    sources: Vec<Source>,
    /// One for each source, known once it has been read.
    hashes: Vec<OnceLock<String>>,
    inventory: Option<Inventory>,
    options: Options,
    pub as_of: AsOf,
}

impl Fleet {
    pub fn new(
        mut sources: Vec<Source>,
        inventory: Option<Inventory>,
        options: Options,
        as_of: AsOf,
    ) -> Self {
        sources.sort_by_key(|source| Reverse(source.time()));
        for source in &sources {
            log::info!("source ({}): {}", source.kind(), source.path().display());
        }
        let hashes = vec![OnceLock::new(); sources.len()];
        Self { sources, hashes, inventory, options, as_of }
    }

    pub fn is_one_directory(&self) -> bool {
        matches!(self.sources[..], [Source::Directory { .. }]) && self.inventory.is_none()
    }

    /// Whether the one source is a survey of part of its inventory.
    pub fn is_partial(&self) -> bool {
        match (&self.sources[..], &self.inventory) {
            ([source], None) => source.survey().is_some_and(|survey| survey.header.limited),
            _ => false,
        }
    }

    /// The surveys that may have seen a host before the record that counts for it. Newest first.
    pub fn earlier_surveys(&self) -> Vec<&Survey> {
        let mut surveys = match &self.sources[..] {
            [only] => only.earlier_surveys().iter().collect(),
            _ => self.surveys(),
        };
        surveys.sort_by_key(|survey| Reverse(survey.header.started));
        surveys
    }

    /// Every survey among the sources, oldest first.
    pub fn surveys(&self) -> Vec<&Survey> {
        let mut surveys = Vec::new();
        for source in &self.sources {
            surveys.extend(source.earlier_surveys());
            surveys.extend(source.survey());
        }
        surveys.sort_by_key(|survey| survey.header.started);
        surveys
    }

    /// What has been read so far.
    pub fn inputs(&self) -> Vec<Input> {
        let mut inputs = Vec::new();
        for (source, sha256) in self.sources.iter().zip(&self.hashes) {
            inputs.push(Input::new(source.kind(), source.path(), sha256.get()));
            for survey in source.earlier_surveys().iter().rev() {
                let sha256 = survey.sha256_if_indexed();
                inputs.extend(sha256.map(|_| Input::new("earlier survey", &survey.path, sha256)));
            }
        }
        inputs.extend(self.inventory.as_ref().map(|inventory| inventory.input.clone()));
        inputs
    }

    pub fn warnings(&self) -> Vec<String> {
        let folders = self.sources.iter().filter_map(Source::folder);
        folders.flat_map(|folder| folder.warnings.clone()).collect()
    }

    /// What its sources cannot show, unless an inventory is given.
    pub fn note_on_format(&self) -> Option<String> {
        Survey::note_on_format(self.sources.iter().filter_map(Source::survey))
            .filter(|_| self.inventory.is_none())
    }

    /// For each folder that has no survey of the time that is asked about.
    pub fn too_late(&self) -> impl Iterator<Item = String> {
        let earliest = self.sources.iter().filter_map(Source::folder).map(|folder| &folder.newest);
        let late = earliest.filter(|survey| self.as_of.timing(survey.header.started) == Timing::AfterAsOf);
        late.map(|survey| {
            format!("no survey is as old as `--as-of`; {} is from after it", survey.path.display())
        })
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
            let (host, policy) = host.under_policy(policies);
            (may_repeat.then(|| host.name.clone()), judge(host, &policy))
        };
        let mut seen = HashSet::new();
        let mut take_first = |(name, judged): (Option<String>, T)| {
            let is_first = name.is_none_or(|name| seen.insert(name));
            if is_first { take(judged) } else { Ok(()) }
        };

        let newest_in = self.newest_records(policies)?;
        // These come last, since a later source may have them after all.
        let mut left_out = Vec::new();
        for (index, source) in self.sources.iter().enumerate() {
            let is_directory = matches!(source, Source::Directory { .. });
            let counts =
                |host: &Host| is_directory || newest_in.get(&host.name).is_none_or(|newest| *newest == index);
            let judge_newest = |host: Host| counts(&host).then(|| judge_named(host));
            let mut take_newest = |judged: Option<_>| judged.map_or(Ok(()), &mut take_first);
            left_out.extend(self.read(index, policies, &judge_newest, &mut take_newest)?);
        }
        let listed = self.inventory.iter().flat_map(Inventory::names);
        for host in
            left_out.into_iter().chain(listed.map(|name| Host::new(name, Err(NotSeen::OnlyInInventory))))
        {
            take_first(judge_named(host))?;
        }
        Ok(())
    }

    /// For each host, the index of the source with its newest record. A directory is newer than any record.
    fn newest_records(&self, policies: &Policies) -> Result<HashMap<String, usize>> {
        let is_stored = |index: &usize| !matches!(self.sources[*index], Source::Directory { .. });
        let stored: Vec<usize> = (0..self.sources.len()).filter(is_stored).collect();
        if stored.len() < 2 {
            return Ok(HashMap::new());
        }
        let mut newest = HashMap::new();
        for index in stored {
            let source_time = self.sources[index].time();
            self.read(index, policies, &|host| (host.name, host.observed), &mut |(name, observed)| {
                let time = observed.unwrap_or(source_time);
                let rank = (self.as_of.timing(time), time, Reverse(index));
                let best = newest.entry(name).or_insert(rank);
                *best = rank.max(*best);
                Ok(())
            })?;
        }
        Ok(newest.into_iter().map(|(name, (_, _, Reverse(index)))| (name, index)).collect())
    }

    /// Goes through one source. Returns the hosts that it knows, and left out.
    fn read<T: Send>(
        &self,
        index: usize,
        policies: &Policies,
        judge: Map<Host, T>,
        take: Take<T>,
    ) -> Result<Vec<Host>> {
        let (sha256, left_out) = match &self.sources[index] {
            Source::Directory { name, paths, scope } => {
                let host = self.gather_host(name, paths, scope, policies)?;
                let sha256 = hash_of_files(&host);
                take(judge(host))?;
                (sha256, Vec::new())
            }
            Source::Survey(survey) => (survey.hosts(judge, take)?, Vec::new()),
            Source::Folder(folder) => folder.hosts(judge, take)?,
            Source::Store(store) => (store.hosts(judge, take)?, Vec::new()),
            Source::Events(events) => (events.hosts(judge, take)?, Vec::new()),
        };
        self.hashes[index].get_or_init(|| sha256);
        Ok(left_out)
    }

    fn gather_host(&self, name: &str, paths: &[PathBuf], scope: &Scope, policies: &Policies) -> Result<Host> {
        let mut host = Host { scope: scope.clone(), ..Host::new(name, Err(NotSeen::NotGathered)) };
        paths.iter().for_each(|directory| journal::mend(directory));
        let inventory = InventoryCopy::in_use_with(policies, paths)?;
        (host.variables, host.groups) = (inventory.variables(), inventory.groups);
        match policies.for_host(|| host.policy_scope()) {
            Ok(policy) => {
                let evidence = gather_evidence(paths, self.options.clone(), &policy, self.as_of.now);
                host.snapshot = Ok(interpret(evidence, Origin::Directory));
            }
            Err(error) if self.is_one_directory() => return Err(error),
            // Among several hosts it is unknown, as any other with a bad policy is.
            Err(_) => {}
        }
        Ok(host)
    }
}

fn hash_of_files(host: &Host) -> String {
    let mut listing = Listing::default();
    for fact in host.snapshot.iter().flat_map(|snapshot| &snapshot.facts) {
        if let Some(sha256) = &fact.file.sha256 {
            listing.add(sha256, &fact.file.name);
        }
    }
    listing.sha256()
}
