//! Carries out a request on `exception.fact`: under a lock, atomically, and with a line in the journal.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::exception_file::ExceptionFile;
use super::journal;
use super::request::{Outcome, Request};
use crate::facts::dialect::ansible;
use crate::facts::gather::gather_file;
use crate::facts::interpret::interpret;
use crate::facts::options::Options;
use crate::facts::snapshot::Origin;
use crate::facts::stat::Mode;
use crate::freeze::judge::exemption::Occasion;
use crate::freeze::judge::judgement::judge;
use crate::freeze::recognise::inventory::Inventory;
use crate::freeze::recognise::layout::{self, FIRST, FLAG};
use crate::parse::document::Limits;
use crate::parse::fact::Syntax;
use crate::parse::value::Node;
use crate::policy::settings::Policy;
use crate::sys::atomic;
use crate::sys::error::describe;

const NEW_FILE: Mode = Mode(0o644);

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Effect {
    Write,
    Preview,
}

/// The file's new text, and the key path of the freeze that was written in it.
#[derive(serde::Deserialize, serde::Serialize)]
pub struct Draft {
    pub text: String,
    pub key: String,
}

/// Refuses a draft whose freeze is not fit to be written.
pub type Vet<'a> = &'a dyn Fn(&Draft) -> Result<()>;

pub struct Change {
    pub path: PathBuf,
    pub before: String,
    pub after: String,
    pub changed: bool,
    pub outcome: Outcome,
    /// `change_control` and `other_freezes` as they now stand.
    pub first: Node,
    pub others: Node,
    /// The freeze that was asked for, in words.
    pub described: String,
    pub warnings: Vec<String>,
    /// None for a new file.
    mode: Option<Mode>,
    events: Vec<journal::Entry>,
}

pub struct Writer<'a> {
    pub directory: &'a Path,
    pub policy: &'a Policy,
    pub now: Timestamp,
    pub vet: Vet<'a>,
}

impl Change {
    pub fn draft(&self) -> Option<Draft> {
        let Outcome::Frozen(slot) = self.outcome else { return None };
        Some(Draft { text: self.after.clone(), key: ExceptionFile::key_of(slot) })
    }
}

impl Writer<'_> {
    pub fn apply(&self, request: &Request, effect: Effect) -> Result<Change> {
        if matches!(request, Request::Freeze(_)) {
            refuse_parent_of_facts(self.directory)?;
        }
        let path = self.directory.join(layout::NAME);
        let plan =
            || self.plan(request, &path).with_context(|| format!("{} is left as it was", path.display()));
        if effect == Effect::Preview {
            return plan();
        }
        if !self.directory.exists() {
            let change = plan()?;
            if !change.changed {
                return Ok(change);
            }
            atomic::create_directory(self.directory, 0o755)?;
        }

        let _lock = lock(self.directory)?;
        let mut change = plan()?;
        if !change.changed {
            return Ok(change);
        }
        match change.mode {
            Some(mode) => atomic::rewrite(&path, change.after.as_bytes(), mode.0)?,
            None => atomic::write(&path, change.after.as_bytes(), NEW_FILE.0)?,
        }
        // The journal repeats reasons, so it is no more open than the file.
        let mode = change.mode.unwrap_or(NEW_FILE).0 & NEW_FILE.0 | 0o600;
        if let Err(error) = journal::append(self.directory, &change.events, mode) {
            change.warnings.push(format!("the change is made, but is not in the journal: {error:#}"));
        }
        Ok(change)
    }

    fn plan(&self, request: &Request, path: &Path) -> Result<Change> {
        let mut snapshot = interpret(gather_file(path, &Options::default()), Origin::Directory);
        match path.symlink_metadata() {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => snapshot.facts.clear(),
            Err(error) => bail!("{}", describe(&error)),
            Ok(_) => {}
        }
        let old = snapshot.facts.first();
        // No `facts` or `not_flags` of a policy can hide a freeze from this.
        let plain = Policy {
            fields: self.policy.fields.clone(),
            date_order: self.policy.date_order,
            ..Policy::default()
        };
        let mut file = ExceptionFile::open(old, &plain)?;
        let as_it_was = file.to_text();
        if let Some(mtime) = old.and_then(|fact| fact.written_at()) {
            file.pin_ages(mtime, self.now);
        }
        let pinned = file.to_text();

        let mut done = match request {
            Request::Freeze(freeze) => freeze.apply(&mut file, &plain, self.now)?,
            Request::Thaw(thaw) => thaw.apply(&mut file, self.now),
        };
        let after = file.to_text();
        let changed = match done.outcome {
            Outcome::Frozen(_) => {
                after != pinned && after != as_it_was || old.is_none_or(|fact| fact.syntax != Syntax::Json)
            }
            Outcome::Lifted(_) => true,
            Outcome::Several(_) | Outcome::NoneToLift => false,
        };
        if changed && after.len() > Limits::default().size {
            bail!(
                "it would grow past the size limit of {} bytes, and could not be read",
                Limits::default().size
            );
        }

        let mode = old.and_then(|fact| fact.file.stat.as_ref()).map(|stat| stat.mode);
        if let Some(mode) = mode.filter(|mode| !mode.everyone_reads()) {
            done.warnings.push(format!(
                "{} keeps its mode {mode}, so a play cannot read it without `become`",
                path.display()
            ));
        }
        let judgement =
            judge(&snapshot, Inventory::default(), &plain, Occasion { now: self.now, tickets: None });
        for freeze in judgement.exemptions.iter().filter(|freeze| !is_liftable(freeze.key())) {
            done.warnings.push(format!(
                "`{}` is not the `{FLAG}` of `{FIRST}`, so only an edit can lift it",
                freeze.key()
            ));
        }

        if let Some(terms) = judgement.overriding.filter(|_| matches!(request, Request::Freeze(_))) {
            done.warnings.push(format!("changes still pass, under the override {}", terms.describe()));
        }

        let before = old.map_or("", |fact| fact.file.text()).to_owned();
        if !changed {
            file = ExceptionFile::open(old, &plain)?;
        }
        let change = Change {
            path: path.into(),
            after: if changed { after } else { before.clone() },
            before,
            changed,
            first: match old.and_then(|fact| fact.value.as_ref()?.get(FIRST)) {
                Some(untouched) if !changed => untouched.clone(),
                _ => file.first(),
            },
            others: file.others(),
            described: match done.outcome {
                Outcome::Frozen(slot) => file.slots[slot].terms_in_words(),
                _ => String::new(),
            },
            outcome: done.outcome,
            warnings: done.warnings,
            mode,
            events: done.events,
        };
        if let Some(draft) = change.draft() {
            (self.vet)(&draft)?;
        }
        Ok(change)
    }
}

fn is_liftable(key: &str) -> bool {
    layout::is_managed(key) && key.to_lowercase().ends_with(".frozen")
}

/// Held until a write is done, so that no concurrent change is lost.
pub(super) fn lock(directory: &Path) -> Result<File> {
    let locked = File::open(directory).and_then(|opened| opened.lock().map(|()| opened));
    locked.with_context(|| format!("cannot lock {}", directory.display()))
}

/// Nothing would read a file that is written there.
pub(super) fn refuse_parent_of_facts(directory: &Path) -> Result<()> {
    let below = directory.join("facts.d");
    if below.is_dir() || below == Path::new(ansible::DIRECTORY) || directory.join("ansible/facts.d").is_dir()
    {
        bail!(
            "{} lies above a facts.d, and nothing reads facts from it; name the facts.d itself",
            directory.display()
        );
    }
    Ok(())
}
