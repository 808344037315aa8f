//! Writing and lifting the freeze in `exception.fact`.

use std::fs::File as OpenFile;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};

use super::flag;
use super::judgement::{Exemption, Occasion, judge};
use crate::facts::cause::FaultKind;
use crate::facts::gather::gather;
use crate::facts::interpret::interpret;
use crate::facts::options::{Detail, Options};
use crate::facts::snapshot::{Fact, Origin};
use crate::parse::date::{self, Moment};
use crate::parse::fact::Syntax;
use crate::parse::value::{Node, Value, is_within};
use crate::parse::{ini, quantity, time};
use crate::policy::field::Field;
use crate::policy::settings::Policy;
use crate::sys::{accounts, atomic};

pub const FILE: &str = "exception.fact";
const MAPPING: &str = "change_control";
const FLAG: &str = "frozen";
const MODE: u32 = 0o644;

pub struct Freeze {
    pub ticket: String,
    pub reason: String,
    pub expires: Moment,
    pub owner: Option<String>,
}

pub enum Request {
    Freeze(Freeze),
    Thaw,
}

pub struct Change {
    pub path: PathBuf,
    pub before: String,
    pub after: String,
    pub changed: bool,
    /// The `change_control` mapping as it now stands.
    pub record: Node,
    pub warnings: Vec<String>,
}

/// The expiry that `until` or `length` gives. Whole days run to the end of a day.
pub fn expiry(until: Option<&str>, length: Option<&str>, policy: &Policy, now: Timestamp) -> Result<Moment> {
    match (until, length) {
        (Some(until), None) => date::parse(until, policy.date_order)
            .ok()
            .with_context(|| format!("`{until}` is not a clear date; write YYYY-MM-DD")),
        (None, Some(length)) => {
            let length = quantity::duration(length).map_err(anyhow::Error::msg)?;
            let end = time::after(now, length);
            Ok(if length.as_secs() % time::DAY == 0 { Moment::day_of(end) } else { Moment::Instant(end) })
        }
        _ => bail!("a freeze needs exactly one of `for` and `until`"),
    }
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Effect {
    Write,
    Preview,
}

/// Refuses the file's new text, if the freeze in it is not fit to be written.
pub type Vet<'a> = &'a dyn Fn(&str) -> Result<()>;

pub fn apply(
    directory: &Path,
    request: &Request,
    policy: &Policy,
    now: Timestamp,
    effect: Effect,
    vet: Vet,
) -> Result<Change> {
    let path = directory.join(FILE);
    if effect == Effect::Write && !directory.exists() && plan(directory, request, policy, now, vet)?.changed {
        atomic::create_directory(directory, 0o755)?;
    }
    // Held until the write is done, so that no concurrent change is lost.
    let lock = OpenFile::open(directory).ok().filter(|_| effect == Effect::Write);
    lock.iter()
        .try_for_each(OpenFile::lock)
        .with_context(|| format!("cannot lock {}", directory.display()))?;
    let change = plan(directory, request, policy, now, vet)
        .with_context(|| format!("{} is left as it was", path.display()))?;
    if effect == Effect::Write && change.changed {
        atomic::write(&path, change.after.as_bytes(), MODE)?;
    }
    Ok(change)
}

fn plan(directory: &Path, request: &Request, policy: &Policy, now: Timestamp, vet: Vet) -> Result<Change> {
    let occasion = Occasion { now, tickets: None };
    let mut snapshot =
        interpret(gather(&[directory.into()], &Options::default(), Detail::Values), Origin::Directory);
    if let Some(problem) = snapshot.directories.iter().find_map(|directory| directory.listing.problem()) {
        bail!(problem);
    }
    snapshot.facts.retain(|fact| fact.file.name == FILE);
    let old = snapshot.facts.first();
    let before = old.map_or("", |fact| fact.file.text()).to_owned();
    let mut root = old.map_or_else(|| Ok(Node::map([])), editable)?;
    let old_record = root.get(MAPPING).cloned();

    // Judged under the default scope and flags, which no policy can hide this freeze from.
    let plain = Policy { fields: policy.fields.clone(), date_order: policy.date_order, ..Policy::default() };
    let judgement = judge(&snapshot, &plain, occasion);
    let running = judgement
        .exemptions
        .iter()
        .find(|exemption| exemption.key.rsplit_once('.').is_some_and(|(parent, _)| is_ours(parent)));
    let record = record(request, old_record.as_ref(), running, policy, now);
    root.set(MAPPING, record.clone());
    let mut warnings = Vec::new();
    for exemption in &judgement.exemptions {
        let is_running = running.is_some_and(|running| running.key == exemption.key);
        match request {
            _ if !is_running => warnings
                .push(format!("`{}` is outside `{MAPPING}`, so only an edit can lift it", exemption.key)),
            Request::Freeze(freeze) if exemption.text(Field::Ticket) != Some(freeze.ticket.trim()) => {
                let until = exemption.expires().map(|expires| format!(", which ran until {expires}"));
                warnings.push(format!("this replaces {}{}", exemption.title(), until.unwrap_or_default()));
            }
            _ => {}
        }
    }
    let after = root.to_pretty_json() + "\n";

    let same = old_record.as_ref() == Some(&record) && old.is_some_and(|fact| fact.syntax == Syntax::Json);
    let changed = match request {
        Request::Thaw => old_record.is_some() && !same,
        Request::Freeze(_) => {
            vet(&after)?;
            !same || old.and_then(|fact| fact.file.stat.as_ref()).is_none_or(|stat| stat.mode.0 != MODE)
        }
    };
    Ok(Change {
        path: directory.join(FILE),
        after: if changed { after } else { before.clone() },
        before,
        changed,
        record,
        warnings,
    })
}

/// Whether a freeze writes this key, as opposed to leaving it as it was.
pub fn is_written(key: &str) -> bool {
    let is_field = |name: &str| name == FLAG || Field::ALL.map(Field::name).contains(&name);
    is_ours(key) && key.split('.').nth(2).is_none_or(is_field)
}

pub fn is_ours(key: &str) -> bool {
    key.strip_prefix("exception.").is_some_and(|inner| is_within(inner, MAPPING))
}

/// The file's value, if writing it back would lose nothing.
fn editable(fact: &Fact) -> Result<Node> {
    let text = fact.file.text();
    if fact.file.script.is_some() || text.starts_with("#!") {
        bail!("it is a script, or has the execute bit");
    } else if let Some(fault) =
        fact.fault.as_ref().filter(|fault| fault.kind() != FaultKind::Empty || text.contains("[DEFAULT]"))
    {
        bail!("{}; {}", fault.cause, fault.cause.help(FILE));
    } else if let Some(repeat) = fact.repeats.first() {
        bail!("`{}` is written twice; keep one of the two", repeat.path);
    } else if fact.file.stat.is_none() {
        bail!("it is not a regular file");
    }
    let mut root = fact.value.clone().filter(Node::is_map).context("it does not hold a mapping")?;
    if root.get(MAPPING).is_some_and(|record| !record.is_map()) {
        bail!("its `{MAPPING}` is not a mapping");
    }
    let comments = if fact.syntax == Syntax::Ini { ini::comments(text) } else { Vec::new() };
    if !comments.is_empty() && root.get(ini::COMMENTS).is_none() {
        root.set(ini::COMMENTS, Value::List(comments).into());
    }
    Ok(root)
}

fn record(
    request: &Request,
    old: Option<&Node>,
    running: Option<&Exemption>,
    policy: &Policy,
    now: Timestamp,
) -> Node {
    let mut record = Node::map([]);
    record.set(FLAG, Value::Bool(matches!(request, Request::Freeze(_))).into());
    if let Request::Freeze(freeze) = request {
        let kept = |field| running.and_then(|running| running.text(field)).map(String::from);
        let start = running.and_then(|running| running.start).map_or(now, |(start, _)| start);
        let since = kept(Field::Since).filter(|since| date::parse(since, policy.date_order).is_ok());
        // A length of hours gives a new instant each second, and a rerun must not count as a change.
        let is_near = |old: &Moment| {
            matches!(old, Moment::Instant(_))
                && old.end().duration_until(freeze.expires.end()).abs() < SignedDuration::from_mins(1)
        };
        let expires = running.and_then(Exemption::expires).filter(is_near).unwrap_or(freeze.expires);
        for (field, text) in [
            (Field::Ticket, freeze.ticket.clone()),
            (Field::Reason, freeze.reason.clone()),
            (
                Field::Owner,
                freeze.owner.clone().or_else(|| kept(Field::Owner)).unwrap_or_else(accounts::caller),
            ),
            (Field::Since, since.unwrap_or_else(|| start.to_string())),
            (Field::Expires, expires.to_string()),
        ] {
            record.set(field.name(), Node::text(text));
        }
    }
    for entry in old.into_iter().flat_map(Node::entries) {
        if entry.key != FLAG && flag::field(&entry.key, FLAG, policy).is_none() {
            record.set(&entry.key, entry.node.clone());
        }
    }
    record
}
