//! What one survey passes on to the next, so that only the newest has to be read.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};

use super::Judge;
use super::source::entries;
use super::survey::{Header, Record, Status, Survey};
use crate::collect;
use crate::exemption::flag;
use crate::host::Host;
use crate::snapshot::{Fact, Origin, Snapshot, TrueSince};
use crate::value::{KeyPath, Node, each_mapping};

/// Each host as the surveys so far leave it: no evidence, and every key that has been true.
#[derive(Default)]
pub struct History(BTreeMap<String, Record>);

impl History {
    /// Gives a new record the age of each run that it does not show to have ended.
    pub fn continue_in(&self, record: &mut Record) {
        let Some(past) = self.0.get(&record.host).filter(|past| !past.true_since.is_empty()) else { return };
        let snapshot = snapshot(record).filter(|snapshot| !snapshot.missed(&past.true_in));
        let known = snapshot.as_ref().map(Snapshot::known).unwrap_or_default();
        for (key, since) in &past.true_since {
            let has_ended = snapshot.as_ref().is_some_and(|snapshot| match known.dig(key) {
                Some(value) => flag::truth(value) == Some(false),
                None => !snapshot.may_hide(key),
            });
            if !has_ended {
                keep_earliest(&mut record.true_since, key.clone(), *since);
                record.true_in.clone_from(&past.true_in);
            }
        }
    }

    /// The hosts that a survey did not target, unless it shows that they have left their inventory.
    pub fn left_out(&self, header: &Header, is_targeted: impl Fn(&str) -> bool) -> Vec<Record> {
        let remains = |past: &&Record| header.limited || past.inventory.as_ref() != Some(&header.inventory);
        self.0.values().filter(|past| !is_targeted(&past.host)).filter(remains).cloned().collect()
    }

    fn after(&self, survey: &Survey) -> Result<Self> {
        let mut next = BTreeMap::new();
        let remember = |mut record: Record| {
            self.continue_in(&mut record);
            if let Some((snapshot, observed)) = snapshot(&record).zip(record.observed) {
                if !snapshot.is_nowhere() {
                    record.true_in = snapshot.directory_paths();
                }
                for fact in &snapshot.facts {
                    let written = fact.file.stat.as_ref().filter(|_| fact.file.script.is_none());
                    let since = written.map_or(observed, |stat| stat.mtime.min(observed));
                    true_keys(fact)
                        .into_iter()
                        .for_each(|key| keep_earliest(&mut record.true_since, key, since));
                }
            }
            if record.true_since.is_empty() {
                record.true_in.clear();
            }
            let inventory = record.inventory.or_else(|| Some(survey.header.inventory.clone()));
            Record {
                status: Status::LeftOut,
                cause: None,
                observed: None,
                evidence: None,
                inventory,
                ..record
            }
        };
        survey.records(&remember, &mut |record| {
            next.insert(record.host.clone(), record);
            Ok(())
        })?;
        let carried = self.left_out(&survey.header, |host| next.contains_key(host));
        next.extend(carried.into_iter().map(|record| (record.host.clone(), record)));
        Ok(Self(next))
    }

    /// After the last of `surveys`. One written beside its predecessors carries their history itself;
    /// those made elsewhere and copied in are read in turn.
    pub fn of(surveys: &[Survey]) -> Result<Self> {
        let first = surveys.iter().rposition(|survey| survey.header.previous.is_some()).unwrap_or(0);
        surveys[first..].iter().try_fold(Self::default(), |history, survey| history.after(survey))
    }
}

fn snapshot(record: &Record) -> Option<Snapshot> {
    record.evidence.clone().map(|evidence| collect::interpret(evidence, Origin::Survey))
}

fn keep_earliest(runs: &mut TrueSince, key: String, since: jiff::Timestamp) {
    runs.entry(key).and_modify(|earliest| *earliest = since.min(*earliest)).or_insert(since);
}

/// Every true key, flag or not: a later policy may make a flag of any.
fn true_keys(fact: &Fact) -> Vec<String> {
    let is_true = |node: &Node| flag::truth(node) == Some(true);
    let Some(value) = fact.known() else { return Vec::new() };
    let mut keys = Vec::from_iter(is_true(value).then(|| fact.root().to_string()));
    each_mapping(value, &fact.root(), &mut |path, mapping| {
        let entries = mapping.entries().iter().filter(|entry| is_true(&entry.node));
        keys.extend(entries.map(|entry| KeyPath::Key(path, &entry.key).to_string()));
    });
    keys
}

/// A folder of surveys, which stands for its newest.
pub struct Folder(Vec<Survey>);

impl Folder {
    /// Oldest first, and an error for each file that may be a newer survey but cannot be read.
    pub fn list(path: &Path) -> Result<(Vec<Survey>, Vec<anyhow::Error>)> {
        let (mut surveys, mut broken) = (Vec::new(), Vec::new());
        for file in entries(path)?.iter().filter(|name| name.ends_with(".jsonl")).map(|name| path.join(name))
        {
            match Survey::open(&file) {
                Ok(survey) => surveys.push(survey),
                Err(error) => broken.push((file, error)),
            }
        }
        surveys.sort_by_key(|survey| survey.header.started);
        let modified = super::source::modified;
        broken.retain(|(file, _)| {
            surveys.last().is_none_or(|newest| modified(file) > modified(&newest.path) || *file > newest.path)
        });
        Ok((surveys, broken.into_iter().map(|(_, error)| error).collect()))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let (surveys, mut broken) = Self::list(path)?;
        broken.pop().map_or(Ok(()), Err)?;
        (!surveys.is_empty())
            .then_some(Self(surveys))
            .with_context(|| format!("{} holds no survey", path.display()))
    }

    pub fn newest(&self) -> &Survey {
        &self.0[self.0.len() - 1]
    }

    /// Returns the hosts that were left out, which another source may yet have.
    pub fn hosts<T: Send>(
        &self,
        judge: Judge<T>,
        take: &mut dyn FnMut(T) -> Result<()>,
    ) -> Result<Vec<Host>> {
        let newest = self.newest();
        let earlier = if newest.header.previous.is_some() { &[] } else { &self.0[..self.0.len() - 1] };
        let history = History::of(earlier)?;
        let (mut left_out, mut remembered) = (Vec::new(), std::collections::HashSet::new());
        let map = |mut record: Record| {
            history.continue_in(&mut record);
            let name = history.0.contains_key(&record.host).then(|| record.host.clone());
            (
                name,
                if record.status == Status::LeftOut {
                    Err(Box::new(record))
                } else {
                    Ok(judge(record.into_host()))
                },
            )
        };
        newest.records(&map, &mut |(name, judged)| {
            remembered.extend(name);
            judged.map_err(|record| left_out.push(*record)).map_or(Ok(()), &mut *take)
        })?;
        left_out.extend(history.left_out(&newest.header, |host| remembered.contains(host)));
        Ok(left_out.into_iter().map(Record::into_host).collect())
    }
}
