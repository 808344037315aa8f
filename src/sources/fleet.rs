//! Walks the hosts of several sources as one fleet. Each host comes once, from its newest record.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::events::Events;
use super::host::Host;
use super::inventory::Inventory;
use super::judged_by::Input;
use super::source::{self, Kind, Source};
use super::unknown::Cause;
use crate::facts::interpret::interpret;
use crate::facts::options::Options;
use crate::facts::snapshot::Origin;
use crate::freeze::judge::guard::gather_evidence;
use crate::freeze::write::journal;
use crate::module::host_copy::InventoryCopy;
use crate::packages::reading;
use crate::parse::hash::Listing;
use crate::policy::hierarchy::Policies;
use crate::policy::level::Scope;
use crate::policy::settings::Policy;
use crate::survey::as_of::{AsOf, Timing};
use crate::survey::reader::Survey;
use crate::survey::series::Series;
use crate::sys::batch::{Map, Take};

pub struct Fleet {
    /// Newest first. Each has its hash once it has been read.
    sources: Vec<(Source, OnceLock<String>)>,
    /// The surveys among the sources, and the others in their folders.
    pub series: Series,
    pub inventory: Option<Inventory>,
    /// The root whose patch state the one directory has.
    pub root: Option<PathBuf>,
    options: Options,
    pub as_of: AsOf,
}

impl Fleet {
    pub fn new(options: Options, as_of: AsOf) -> Self {
        Self { sources: Vec::new(), series: Series::default(), inventory: None, root: None, options, as_of }
    }

    pub fn add(&mut self, source: Source) {
        log::info!("source ({}): {}", source.kind(), source.path().display());
        let place = self.sources.partition_point(|(other, _)| other.time() >= source.time());
        self.sources.insert(place, (source, OnceLock::new()));
    }

    /// `local_name` is for a directory that is the only source, and so is this machine's.
    pub fn open(&mut self, paths: &[PathBuf], kind: Option<Kind>, local_name: &str) -> Result<()> {
        let kinds: Vec<Kind> =
            paths.iter().map(|path| kind.map_or_else(|| source::kind_of(path), Ok)).collect::<Result<_>>()?;
        let of_kind =
            |wanted| paths.iter().zip(&kinds).filter(move |(_, kind)| **kind == wanted).map(|(path, _)| path);
        let mut names = source::distinct_names(of_kind(Kind::Directory)).into_iter();
        let mut all_series = Series::one_for_each(&Vec::from_iter(of_kind(Kind::Survey)))?.into_iter();
        let of_events = of_kind(Kind::Callback).chain(of_kind(Kind::Runner));
        let pages = Vec::from_iter(of_events.filter(|path| path.is_file() && Events::holds_pages(path)));
        if let Some(events) = Events::of_pages(&pages) {
            self.add(Source::Events(events));
        }
        for (path, &kind) in paths.iter().zip(&kinds).filter(|(path, _)| !pages.contains(path)) {
            match kind {
                Kind::Directory if paths.len() == 1 => {
                    self.add(Source::local(local_name, vec![path.clone()]))
                }
                Kind::Directory => {
                    let name = names.next().unwrap_or_default();
                    self.add(Source::Directory { name, paths: vec![path.clone()], scope: Scope::new() })
                }
                Kind::Survey => {
                    self.add_surveys(all_series.next().unwrap_or_default().unless_empty(path)?)?
                }
                kind => self.add(Source::stored(path, kind)?),
            }
        }
        Ok(())
    }

    /// A folder stands for its current surveys.
    pub fn add_surveys(&mut self, mut series: Series) -> Result<()> {
        let is_past = |survey: &Arc<Survey>| self.as_of.timing(survey.header.started) != Timing::InTheFuture;
        if series.surveys.iter().any(is_past) {
            series.pass_over_future(self.as_of);
        }
        series.refuse_broken_newest()?;
        series.current(self.as_of).into_iter().rev().for_each(|survey| self.add(Source::Survey(survey)));
        self.series.append(series);
        Ok(())
    }

    pub fn is_one_directory(&self) -> bool {
        self.has_only_a_directory() && self.inventory.is_none()
    }

    pub fn has_only_a_directory(&self) -> bool {
        matches!(self.sources[..], [(Source::Directory { .. }, _)])
    }

    pub fn only_survey(&self) -> Option<&Arc<Survey>> {
        if let [(Source::Survey(survey), _)] = &self.sources[..] { Some(survey) } else { None }
    }

    /// The surveys among the sources, newest first.
    pub fn current_surveys(&self) -> Vec<Arc<Survey>> {
        let survey = |(source, _): &(Source, _)| {
            if let Source::Survey(survey) = source { Some(survey.clone()) } else { None }
        };
        self.sources.iter().filter_map(survey).collect()
    }

    /// What has been read so far.
    pub fn inputs(&self) -> Vec<Input> {
        let current = self
            .sources
            .iter()
            .map(|(source, sha256)| Input::new(source.kind(), source.path(), sha256.get()));
        let mut inputs: Vec<Input> = current.collect();
        for survey in self.series.surveys.iter().rev().filter(|survey| survey.sha256_if_read().is_some()) {
            let is_later = self.as_of.timing(survey.header.started) != Timing::InTime;
            if !self.sources.iter().any(|(source, _)| source.path() == survey.path) {
                let kind = if is_later { "later survey" } else { "earlier survey" };
                inputs.push(Input::new(kind, &survey.path, survey.sha256_if_read()));
            }
        }
        inputs.extend(self.inventory.as_ref().map(|inventory| inventory.input.clone()));
        inputs
    }

    /// None if learning them would run a directory's scripts.
    pub fn names(&self, policies: &Policies) -> Result<Option<HashSet<String>>> {
        if self.sources.iter().any(|(source, _)| matches!(source, Source::Directory { .. })) {
            return Ok(None);
        }
        let mut names = HashSet::new();
        self.each(
            policies,
            Vec::new(),
            |host, _| host.name,
            |name| {
                names.insert(name);
                Ok(())
            },
        )?;
        Ok(Some(names))
    }

    /// Calls `judge` with each host and its policy, in parallel, and `take` with the results, in order.
    /// `known` are the hosts of earlier surveys, which come last unless a source has them.
    pub fn each<T: Send>(
        &self,
        policies: &Policies,
        known: Vec<Host>,
        judge: impl Fn(Host, &Policy) -> T + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let judge_described = |mut host: Host| {
            self.inventory.iter().for_each(|inventory| inventory.describe(&mut host));
            let (host, policy) = host.under_policy(policies);
            judge(host, &policy)
        };
        // Names are remembered only where a host can come twice.
        let may_repeat = self.sources.len() > 1 || self.inventory.is_some() || !known.is_empty();
        let newest_in = self.newest_records(policies)?;
        let (mut seen, mut left_out) = (HashSet::new(), Vec::new());
        for (index, (source, _)) in self.sources.iter().enumerate() {
            let is_directory = matches!(source, Source::Directory { .. });
            let judge_newest = |host: Host| {
                if host.is_left_out() {
                    return Err(Some(Box::new(host)));
                }
                let counts = is_directory || newest_in.get(&host.name).is_none_or(|newest| *newest == index);
                counts.then(|| (may_repeat.then(|| host.name.clone()), judge_described(host))).ok_or(None)
            };
            self.read(index, policies, &judge_newest, &mut |judged| {
                match judged {
                    Ok((name, judged)) => {
                        name.is_none_or(|name| seen.insert(name)).then(|| take(judged)).transpose()?
                    }
                    Err(host) => host.map(|host| left_out.push(*host)),
                };
                Ok(())
            })?;
        }
        let listed = self
            .inventory
            .iter()
            .flat_map(Inventory::names)
            .map(|name| Host::new(name, Err(Cause::OnlyInInventory)));
        let others = known.into_iter().chain(left_out).chain(listed);
        others.filter(|host| seen.insert(host.name.clone())).try_for_each(|host| take(judge_described(host)))
    }

    /// For each host, the index of the source with its newest record. A directory is newer than any record.
    fn newest_records(&self, policies: &Policies) -> Result<HashMap<String, usize>> {
        let is_stored = |index: &usize| !matches!(self.sources[*index].0, Source::Directory { .. });
        let stored: Vec<usize> = (0..self.sources.len()).filter(is_stored).collect();
        if stored.len() < 2 {
            return Ok(HashMap::new());
        }
        let mut newest = HashMap::new();
        for index in stored {
            let source_time = self.sources[index].0.time();
            let name_and_time =
                |host: Host| (!host.is_left_out()).then(|| (host.name, host.observed.unwrap_or(source_time)));
            self.read(index, policies, &name_and_time, &mut |found| {
                if let Some((name, time)) = found {
                    let rank = (self.as_of.timing(time), time, Reverse(index));
                    let best = newest.entry(name).or_insert(rank);
                    *best = rank.max(*best);
                }
                Ok(())
            })?;
        }
        Ok(newest.into_iter().map(|(name, (_, _, Reverse(index)))| (name, index)).collect())
    }

    fn read<T: Send>(
        &self,
        index: usize,
        policies: &Policies,
        judge: Map<Host, T>,
        take: Take<T>,
    ) -> Result<()> {
        let (source, hash) = &self.sources[index];
        let sha256 = match source {
            Source::Directory { name, paths, scope } => {
                let host = self.gather_host(name, paths, scope, policies)?;
                let sha256 = hash_of_files(&host);
                take(judge(host))?;
                sha256
            }
            Source::Survey(survey) => {
                survey.records(&|record| judge(Host::of_record(record, survey)), take)?;
                survey.sha256().into()
            }
            Source::Store(store) => store.hosts(judge, take)?,
            Source::Events(events) => events.hosts(judge, take)?,
        };
        hash.get_or_init(|| sha256);
        Ok(())
    }

    fn gather_host(&self, name: &str, paths: &[PathBuf], scope: &Scope, policies: &Policies) -> Result<Host> {
        let mut host = Host { scope: scope.clone(), ..Host::new(name, Err(Cause::NotGathered)) };
        paths.iter().for_each(|directory| journal::mend(directory));
        let inventory = InventoryCopy::in_use_with(policies, paths)?;
        (host.variables, host.groups) = (inventory.variables(), inventory.groups);
        match policies.for_host(|| host.policy_scope()) {
            Ok(policy) => {
                let evidence = gather_evidence(paths, self.options.clone(), &policy, self.as_of.now);
                host.snapshot = Ok(interpret(evidence, Origin::Directory));
                let timeout = self.options.timeout.unsigned_abs();
                host.packages = self.root.as_ref().map(|root| reading::read(root, timeout, None).into());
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
