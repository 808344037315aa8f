//! Several surveys in the order of time, as a folder holds them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};

use super::as_of::{AsOf, Timing};
use super::format::is_same_inventory;
use super::reader::Survey;
use crate::parse::time;
use crate::sys::clock::modified;
use crate::sys::directory::visible_names;

/// No survey runs for longer, so one that started earlier still cannot overlap the newest.
const LONGEST_RUN: SignedDuration = SignedDuration::from_hours(12);

/// The longest that an inventory may go with no survey: a week, and a day's grace for a job that runs late.
pub const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(8 * 24);

#[derive(Default)]
pub struct Series {
    /// Oldest first.
    pub surveys: Vec<Arc<Survey>>,
    /// The files whose header cannot be read.
    pub broken: Vec<(PathBuf, anyhow::Error)>,
    /// One for each survey that is passed over.
    pub warnings: Vec<String>,
    /// A survey that is named by itself does not answer for the hosts that it left out. A folder does.
    pub is_from_a_folder: bool,
}

pub fn is_named_as_a_survey(name: &str) -> bool {
    name.trim_end_matches(".gz").ends_with(".jsonl")
}

impl Series {
    /// Each path is a survey, or a folder of them.
    pub fn at(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut whole = Self::default();
        Self::one_for_each(paths)?.into_iter().for_each(|series| whole.append(series));
        Ok(whole)
    }

    /// Two projects may each call their inventory `inventory.ini`. So where two folders are both in use, each
    /// inventory is known by its folder too.
    pub fn one_for_each(paths: &[impl AsRef<Path>]) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = paths.iter().map(|path| Self::open(path.as_ref())).collect::<Result<_>>()?;
        let times: Vec<_> = all.iter().map(Self::times_of_folder).collect();
        for (index, series) in all.iter_mut().enumerate() {
            let is_beside =
                |(other, times_of_other)| other != index && are_in_use_together(times[index], times_of_other);
            if times.iter().copied().enumerate().any(is_beside) {
                let folder = paths[index].as_ref();
                series
                    .surveys
                    .iter_mut()
                    .filter_map(Arc::get_mut)
                    .for_each(|survey| survey.name_inventory_by(folder));
            }
        }
        Ok(all)
    }

    fn open(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Ok(Self { surveys: vec![Survey::open(path)?.into()], ..Self::default() });
        }
        let mut series = Self { is_from_a_folder: true, ..Self::default() };
        for name in visible_names(path)?.iter().filter(|name| is_named_as_a_survey(name)) {
            match Survey::open(&path.join(name)) {
                Ok(survey) => series.surveys.push(survey.into()),
                Err(error) => series.broken.push((path.join(name), error)),
            }
        }
        series.sort();
        Ok(series)
    }

    /// When its oldest and its newest survey started.
    fn times_of_folder(&self) -> Option<[Timestamp; 2]> {
        let (oldest, newest) =
            self.surveys.first().zip(self.surveys.last()).filter(|_| self.is_from_a_folder)?;
        Some([oldest.header.started, newest.header.started])
    }

    /// `path` is where it was looked for.
    pub fn unless_empty(self, path: &Path) -> Result<Self> {
        ensure!(!self.surveys.is_empty() || !self.broken.is_empty(), "{} holds no survey", path.display());
        Ok(self)
    }

    pub fn append(&mut self, other: Self) {
        self.surveys.extend(other.surveys);
        self.broken.extend(other.broken);
        self.warnings.extend(other.warnings);
        self.is_from_a_folder |= other.is_from_a_folder;
        self.sort();
    }

    /// A survey that lies beside its own compressed copy counts once.
    fn sort(&mut self) {
        self.surveys.sort_by_key(|survey| survey.header.started);
        self.surveys.dedup_by(|one, other| {
            one.path.with_file_name(one.name()) == other.path.with_file_name(other.name())
        });
    }

    pub fn pass_over_future(&mut self, as_of: AsOf) {
        let is_in_future =
            |survey: &mut Arc<Survey>| as_of.timing(survey.header.started) == Timing::InTheFuture;
        for survey in self.surveys.extract_if(.., is_in_future) {
            let (path, date) = (survey.path.display(), time::date(survey.header.started));
            self.warnings.push(format!("{path} is dated {date}, in the future, so it is passed over"));
        }
    }

    /// Fails if a file that cannot be read may be newer than every survey.
    pub fn refuse_broken_newest(&mut self) -> Result<()> {
        let may_be_newest = |path: &Path| {
            let newest = self.surveys.last();
            newest.is_none_or(|newest| modified(path) > modified(&newest.path) || path > newest.path)
        };
        match self.broken.iter().rposition(|(path, _)| may_be_newest(path)) {
            Some(index) => Err(self.broken.swap_remove(index).1),
            None => Ok(()),
        }
    }

    pub fn with_timing(&self, as_of: AsOf, timing: Timing) -> Vec<Arc<Survey>> {
        self.surveys.iter().filter(|survey| as_of.timing(survey.header.started) == timing).cloned().collect()
    }

    /// The newest survey of each inventory that is still being surveyed at that time, and any that ran beside
    /// it. With none of that time, the earliest stands in.
    pub fn current(&self, as_of: AsOf) -> Vec<Arc<Survey>> {
        let in_time = self.with_timing(as_of, Timing::InTime);
        let Some(newest) = in_time.last() else { return self.surveys.iter().take(1).cloned().collect() };
        let is_current = |survey: &&Arc<Survey>| {
            let is_of_its_inventory =
                |other: &&Arc<Survey>| is_same_inventory(&other.header.inventory, &survey.header.inventory);
            survey.header.started.duration_until(newest.header.started) <= LONGEST_WAIT
                && in_time
                    .iter()
                    .rfind(is_of_its_inventory)
                    .is_some_and(|last| Arc::ptr_eq(last, survey) || overlaps(survey, last))
        };
        in_time.iter().filter(is_current).cloned().collect()
    }

    /// The series as it was before its current surveys. A copy of one of those would show no change.
    pub fn before_current(&self, as_of: AsOf) -> Self {
        let current = self.current(as_of);
        let is_current =
            |survey: &Survey| current.iter().any(|current| current.header.started == survey.header.started);
        let mut surveys = self.with_timing(as_of, Timing::InTime);
        surveys.retain(|survey| !is_current(survey));
        // A full survey is compared with the last full one.
        if let Some(full) = surveys.iter().rposition(|survey| !survey.header.limited)
            && current.iter().all(|survey| !survey.header.limited)
        {
            surveys.truncate(full + 1);
        }
        Self { surveys, is_from_a_folder: self.is_from_a_folder, ..Self::default() }
    }

    pub fn note_on_format(surveys: &[Arc<Survey>]) -> Option<String> {
        let note = "a survey of format 1 does not record the freezes in the inventory's variables";
        surveys.iter().any(|survey| survey.header.factsd_survey == 1).then(|| note.into())
    }
}

/// False for a folder that another carries on from, as last year's does.
fn are_in_use_together(one: Option<[Timestamp; 2]>, other: Option<[Timestamp; 2]>) -> bool {
    let (Some([oldest, newest]), Some([other_oldest, other_newest])) = (one, other) else { return false };
    newest.min(other_newest) > oldest.max(other_oldest)
        || newest.duration_until(other_newest).abs() <= LONGEST_WAIT
}

/// Whether the earlier survey was still running when the later one started.
fn overlaps(earlier: &Survey, later: &Survey) -> bool {
    let started = later.header.started;
    if let Some(finished) = earlier.header.finished {
        return finished >= started;
    }
    // Formats 1 and 2 do not say when they finished, but one that another follows had.
    let is_followed = later.header.previous.as_deref() == Some(earlier.name());
    let may_overlap = !is_followed && earlier.header.started.duration_until(started) < LONGEST_RUN;
    let previous = earlier.header.previous.as_deref();
    let ran_beside_it =
        previous.is_some() && [later.header.previous.as_deref(), Some(later.name())].contains(&previous);
    may_overlap && (ran_beside_it || last_observed(earlier) >= Some(started))
}

fn last_observed(survey: &Survey) -> Option<Timestamp> {
    let mut last = None;
    let read = survey.records(&|record| record.observed, &mut |observed| {
        last = last.max(observed);
        Ok(())
    });
    read.ok().and(last)
}

/// The index of the last survey whose records carry all that those before it show, under these settings.
pub fn last_that_carries_the_past(surveys: &[Arc<Survey>], settings: Option<&str>) -> usize {
    let by_name: HashMap<&str, &Survey> = surveys.iter().map(|survey| (survey.name(), &**survey)).collect();
    let follows_all_before = |index: &usize| {
        let (mut reached, mut waiting) = (HashSet::new(), vec![&*surveys[*index]]);
        while let Some(survey) = waiting.pop() {
            let new = survey.header.predecessors().filter(|(name, _)| reached.insert(*name));
            waiting.extend(new.filter_map(|(name, _)| by_name.get(name)));
        }
        surveys[..*index].iter().all(|survey| reached.contains(survey.name()))
    };
    let has_settings =
        |index: &usize| settings.is_some() && surveys[*index].header.carried_under.as_deref() == settings;
    (0..surveys.len()).rev().filter(has_settings).find(follows_all_before).unwrap_or(0)
}
