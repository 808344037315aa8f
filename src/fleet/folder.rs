//! A folder of surveys, which stands for its newest.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};

use super::batch::{Map, Take};
use super::history::History;
use super::host::Host;
use super::survey::{Record, Status, Survey};
use crate::sys::clock::modified;
use crate::sys::directory::visible_names;

pub struct Folder {
    pub newest: Survey,
    /// Oldest first.
    earlier: Vec<Survey>,
}

pub struct Listed {
    /// Oldest first.
    pub surveys: Vec<Survey>,
    /// For a file that cannot be read, and may be newer than all of them.
    pub error: Option<anyhow::Error>,
}

enum Entry<T> {
    Targeted(T),
    LeftOut(Box<Record>),
}

pub fn list(folder: &Path) -> Result<Listed> {
    let (mut surveys, mut broken) = (Vec::new(), Vec::new());
    for name in visible_names(folder)?.iter().filter(|name| name.ends_with(".jsonl")) {
        let path = folder.join(name);
        match Survey::open(&path) {
            Ok(survey) => surveys.push(survey),
            Err(error) => broken.push((path, error)),
        }
    }
    surveys.sort_by_key(|survey| survey.header.started);
    let may_be_newest = |path: &Path| {
        surveys.last().is_none_or(|newest| modified(path) > modified(&newest.path) || path > newest.path)
    };
    let error = broken.into_iter().rfind(|(path, _)| may_be_newest(path)).map(|(_, error)| error);
    Ok(Listed { surveys, error })
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let Listed { mut surveys, error } = list(path)?;
        if let Some(error) = error {
            return Err(error);
        }
        let newest = surveys.pop().with_context(|| format!("{} holds no survey", path.display()))?;
        Ok(Self { newest, earlier: surveys })
    }

    /// Returns the hosts that were left out, which another source may yet have.
    pub fn hosts<T: Send>(&self, judge: Map<Host, T>, take: Take<T>) -> Result<Vec<Host>> {
        let carries_its_history = self.newest.header.previous.is_some();
        let history = if carries_its_history { History::default() } else { History::of(&self.earlier)? };
        let read = |mut record: Record| {
            history.continue_in(&mut record);
            let known_name = history.knows(&record.host).then(|| record.host.clone());
            let entry = match record.status {
                Status::LeftOut => Entry::LeftOut(Box::new(record)),
                _ => Entry::Targeted(judge(record.into_host())),
            };
            (known_name, entry)
        };

        let mut left_out = Vec::new();
        let mut in_both = HashSet::new();
        self.newest.records(&read, &mut |(known_name, entry)| {
            in_both.extend(known_name);
            match entry {
                Entry::Targeted(judged) => take(judged)?,
                Entry::LeftOut(record) => left_out.push(*record),
            }
            Ok(())
        })?;
        left_out.extend(history.left_out(&self.newest.header, |host| in_both.contains(host)));
        Ok(left_out.into_iter().map(Record::into_host).collect())
    }
}
