//! Carries out a request on `exception.fact`: under a lock, atomically, and with a line in the journal.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::directory::{self, Effect};
use super::exception_file::{ExceptionFile, editable};
use super::freezing::Freeze;
use super::journal::Journal;
use super::journal_entry::Entry;
use super::outcome::{Done, Outcome};
use super::thawing::Thaw;
use super::{ages, side_effects};
use crate::facts::evidence::{self, Evidence};
use crate::facts::gather::gather_file;
use crate::facts::interpret::interpret;
use crate::facts::options::Options;
use crate::facts::snapshot::{Fact, Origin, Snapshot};
use crate::facts::stat::Mode;
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::{Judgement, judge};
use crate::freeze::recognise::inventory::Inventory;
use crate::freeze::recognise::layout::{self, FIRST, FLAG, OTHERS};
use crate::parse::document::Limits;
use crate::parse::fact::Syntax;
use crate::parse::value::{Node, Value};
use crate::policy::settings::Policy;
use crate::sys::atomic;
use crate::sys::error::describe;

const NEW_FILE: Mode = Mode(0o644);

pub enum Request {
    Freeze(Box<Freeze>),
    Thaw(Thaw),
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
    /// The freeze that was asked for, in words.
    pub described: String,
    pub warnings: Vec<String>,
    /// The file's value as it now stands.
    root: Node,
    /// None for a new file.
    mode: Option<Mode>,
    events: Vec<Entry>,
}

pub struct Writer<'a> {
    pub directory: &'a Path,
    pub policy: &'a Policy,
    pub now: Timestamp,
    pub vet: Vet<'a>,
}

impl Change {
    /// `written` is the file's new text, or None if it stays as it is.
    fn new(
        path: &Path,
        old: Option<&Fact>,
        file: &ExceptionFile,
        written: Option<String>,
        done: Done,
    ) -> Self {
        let before = old.map_or("", |fact| fact.file.text()).to_owned();
        let old_root = || old.and_then(|fact| fact.value.as_deref().cloned()).unwrap_or_default();
        Self {
            path: path.into(),
            changed: written.is_some(),
            root: if written.is_some() { file.to_node() } else { old_root() },
            after: written.unwrap_or_else(|| before.clone()),
            before,
            described: match done.outcome {
                Outcome::Frozen(index) | Outcome::StillFrozen(index) => file.freezes[index].terms_in_words(),
                _ => String::new(),
            },
            outcome: done.outcome,
            warnings: done.warnings,
            mode: old.and_then(mode_of),
            events: done.events,
        }
    }

    /// None where no terms are asked for, so that there is nothing to vet.
    pub fn draft(&self) -> Option<Draft> {
        let index = match self.outcome {
            Outcome::Frozen(index) => index,
            Outcome::StillFrozen(index) if self.changed => index,
            _ => return None,
        };
        Some(Draft { text: self.after.clone(), key: ExceptionFile::key_of(index) })
    }

    pub fn change_control(&self) -> Node {
        self.root.get(FIRST).cloned().unwrap_or_else(|| Node::map([]))
    }

    pub fn other_freezes(&self) -> Node {
        Value::List(self.root.get(OTHERS).map_or(&[][..], Node::items).to_vec()).into()
    }

    fn write(&self) -> Result<()> {
        match self.mode {
            Some(mode) => atomic::rewrite(&self.path, self.after.as_bytes(), mode.0),
            None => atomic::write(&self.path, self.after.as_bytes(), NEW_FILE.0),
        }
    }
}

impl Writer<'_> {
    pub fn apply(&self, request: &Request, effect: Effect) -> Result<Change> {
        if matches!(request, Request::Freeze(_)) {
            directory::refuse_parent_of_facts(self.directory)?;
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

        let journal = Journal::lock(self.directory)?;
        let mut change = plan()?;
        if change.changed {
            // A journal that cannot be written must not stand in the way of a freeze.
            let announced = journal.announce(&change.events, layout::NAME, Some(change.after.as_bytes()));
            change.write()?;
            if let Err(error) = announced.and_then(|lines| journal.confirm(&lines)) {
                change.warnings.push(format!("the change is made, but is not in the journal: {error:#}"));
            }
        }
        Ok(change)
    }

    fn plan(&self, request: &Request, path: &Path) -> Result<Change> {
        // No `facts` or `not_flags` of a policy can hide a freeze from the writer.
        let policy = Policy { facts: Vec::new(), not_flags: Vec::new(), ..self.policy.clone() };
        let snapshot = read(path)?;
        let (old, judgement) = (snapshot.facts.first(), self.judge(&snapshot, &policy));
        let mut file = self.open(old, &judgement, &policy)?;

        let opened = file.to_node();
        let mut done = match request {
            Request::Freeze(freeze) => freeze.apply(&mut file, self.now)?,
            Request::Thaw(thaw) => thaw.apply(&mut file, self.now),
        };
        done.warnings.extend(warnings_about_the_rest(request, old, &judgement, path));
        let changed = match done.outcome {
            // INI is rewritten as JSON, so that its flag becomes a real boolean.
            Outcome::Frozen(_) | Outcome::StillFrozen(_) => {
                old.is_none_or(|fact| fact.syntax != Syntax::Json) || file.to_node() != opened
            }
            Outcome::Lifted(_) => true,
            Outcome::Several(_) | Outcome::NoneToLift => false,
        };
        let written = changed.then(|| self.checked_text(&file, &done, &judgement)).transpose()?;
        let change = Change::new(path, old, &file, written, done);
        if let Some(draft) = change.draft() {
            (self.vet)(&draft)?;
        }
        Ok(change)
    }

    /// The file's records, with every age written down.
    fn open<'p>(
        &self,
        old: Option<&Fact>,
        judgement: &Judgement,
        policy: &'p Policy,
    ) -> Result<ExceptionFile<'p>> {
        let Some(old) = old else { return ExceptionFile::new(Node::map([]), policy) };
        let mtime = old.written_at().map_or(self.now, |mtime| mtime.min(self.now));
        let mut root = editable(old)?;
        ages::pin_recognised(&mut root, judgement, mtime, policy);
        let mut file = ExceptionFile::new(root, policy)?;
        ages::pin_unclear(&mut file, mtime);
        file.finish_handovers(self.now);
        Ok(file)
    }

    fn checked_text(&self, file: &ExceptionFile, done: &Done, before: &Judgement) -> Result<String> {
        let (text, limit) = (file.to_node().to_pretty_json() + "\n", Limits::default().size);
        if text.len() > limit {
            bail!("it would grow past the size limit of {limit} bytes, and could not be read");
        }
        let written = evidence::File::new(layout::NAME, evidence::Outcome::Read(Vec::from(&*text).into()));
        let snapshot = interpret(Evidence::of_file(self.directory, written), Origin::Repository);
        let mut named = done.named.clone();
        named.extend(file.had_stand_in.then_some(None));
        side_effects::refuse(before, &self.judge(&snapshot, file.policy), &named, self.now)?;
        Ok(text)
    }

    fn judge(&self, snapshot: &Snapshot, policy: &Policy) -> Judgement {
        judge(snapshot, Inventory::default(), policy, JudgedAt { now: self.now, tickets: None })
    }
}

/// It has no fact if the file does not exist.
fn read(path: &Path) -> Result<Snapshot> {
    let mut snapshot = interpret(gather_file(path, &Options::default()), Origin::Directory);
    match path.symlink_metadata() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => snapshot.facts.clear(),
        Err(error) => bail!("{}", describe(&error)),
        Ok(_) => {}
    }
    Ok(snapshot)
}

fn mode_of(fact: &Fact) -> Option<Mode> {
    fact.file.stat.as_ref().map(|stat| stat.mode)
}

fn warnings_about_the_rest(
    request: &Request,
    old: Option<&Fact>,
    judgement: &Judgement,
    path: &Path,
) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(mode) = old.and_then(mode_of).filter(|mode| !mode.everyone_reads()) {
        warnings.push(format!(
            "{} keeps its mode {mode}, so a play cannot read it without `become`",
            path.display()
        ));
    }
    for freeze in judgement.exemptions.iter().filter(|freeze| !layout::is_liftable(freeze.key())) {
        warnings.push(format!(
            "`{}` is not the `{FLAG}` of `{FIRST}`, so only an edit can lift it",
            freeze.key()
        ));
    }
    if let Some(terms) = judgement.overriding.as_ref().filter(|_| matches!(request, Request::Freeze(_))) {
        warnings.push(format!("changes still pass, under the override {}", terms.describe()));
    }
    warnings
}
