//! The guard: reads a host's facts afresh, and says whether the host may be changed.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::exemption::{Exemption, JudgedAt, State};
use super::judgement::{Judgement, Problem, Verdict, judge};
use super::overriding::Override;
use super::row::Row;
use super::{outlook, scope};
use crate::facts::dialect::ansible;
use crate::facts::evidence::{Directory, Evidence, Listing};
use crate::facts::gather::gather;
use crate::facts::interpret::interpret;
use crate::facts::options::{Detail, Options, Scripts};
use crate::facts::snapshot::{Origin, Snapshot};
use crate::freeze::recognise::doubt::can_be_plain_data;
use crate::freeze::recognise::inventory::Inventory;
use crate::parse::text::{brief, printable, shell_word};
use crate::policy::action::Action;
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// Of the guard's JSON. Fields are added, never renamed.
const VERSION: u32 = 1;
/// How many grounds `msg` gives, and how many keys the advice names.
const MOST_NAMED: usize = 20;

/// What the guard is asked.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub host: &'a str,
    /// With none, every freeze in force counts.
    pub actions: &'a [Action],
    pub inventory: Inventory<'a>,
    pub policy: &'a Policy,
    pub now: Timestamp,
}

/// A host as it is now. It answers a question about any action.
pub struct JudgedHost {
    pub snapshot: Snapshot,
    pub judgement: Judgement,
}

#[derive(Serialize)]
pub struct Guard {
    version: u32,
    pub verdict: Verdict,
    pub may_change: bool,
    /// When the change is first allowed, if nobody does anything. None if that is far off, or cannot be told.
    pub next_clear: Option<Timestamp>,
    /// The verdict and its grounds, in a line.
    pub msg: String,
    /// Those that block come first.
    exemptions: Vec<Row>,
    problems: Vec<Problem>,
    /// The facts in scope.
    pub read: Vec<String>,
    #[serde(rename = "override")]
    pub overriding: Option<Override>,
    /// The ways past what blocks the host.
    pub help: Vec<String>,
    #[serde(skip)]
    pub grounds: Vec<String>,
    /// The freezes that are declared, and do not block now.
    #[serde(skip)]
    pub dormant: Vec<String>,
    /// The directories and facts that were asked for, and do not exist.
    #[serde(skip)]
    pub missing: Vec<String>,
}

/// Gathers what a verdict needs, and runs only the scripts that are trusted.
pub fn gather_evidence(paths: &[PathBuf], options: Options, policy: &Policy, now: Timestamp) -> Evidence {
    let trusting = Options { scripts: Scripts::RunTrusted(policy.owners.clone()), ..options };
    let mut evidence = gather(paths, &trusting, Detail::Full);
    // Facter shows an ordinary user none of the system's facts, so a freeze there would read as none.
    let dialect = trusting.dialect.descriptor();
    if evidence.uid == 0 || paths != (dialect.default_directories)() {
        return evidence;
    }
    let unrun = Options { scripts: Scripts::Skip, ..trusting };
    for path in dialect.roots_directories {
        let snapshot = interpret(gather(&[path.into()], &unrun, Detail::Full), Origin::Directory);
        let judgement = judge(&snapshot, Inventory::default(), policy, JudgedAt { now, tickets: None });
        if !judgement.exemptions.is_empty()
            || judgement.problems.iter().any(|problem| problem.path.starts_with(path))
        {
            let listing = Listing::Failed(
                "it may hold a freeze, and is read only as root; use sudo or `become`".into(),
            );
            // Files that come from no directory point past the last one.
            for file in evidence.files.iter_mut().filter(|file| file.directory >= evidence.directories.len())
            {
                file.directory += 1;
            }
            evidence.directories.push(Directory { path: (*path).into(), listing, ..Directory::default() });
        }
    }
    evidence
}

impl<'a> Question<'a> {
    /// About any change, with no inventory.
    pub fn new(host: &'a str, policy: &'a Policy, now: Timestamp) -> Self {
        Self { host, actions: &[], inventory: Inventory::default(), policy, now }
    }

    pub fn ask(self, paths: &[PathBuf], options: Options) -> Guard {
        self.answer(&self.read(paths, options))
    }

    pub fn read(self, paths: &[PathBuf], options: Options) -> JudgedHost {
        let options = Options { only: self.policy.facts.clone(), ..options };
        self.judge(interpret(gather_evidence(paths, options, self.policy, self.now), Origin::Directory))
    }

    /// For a host that cannot hold facts.
    pub fn without_facts(self) -> JudgedHost {
        self.judge(Snapshot::default())
    }

    /// For a host whose facts cannot be known.
    pub fn unseen(self, cause: String) -> JudgedHost {
        let mut host = self.without_facts();
        host.judgement.mark_unseen(cause);
        host
    }

    fn judge(self, snapshot: Snapshot) -> JudgedHost {
        let judgement =
            judge(&snapshot, self.inventory, self.policy, JudgedAt { now: self.now, tickets: None });
        JudgedHost { snapshot, judgement }
    }

    pub fn answer(self, JudgedHost { snapshot, judgement }: &JudgedHost) -> Guard {
        let verdict = judgement.verdict_for(self.actions);
        let may_change = verdict == Verdict::Clear || judgement.overriding.is_some();
        let (blocking, dormant): (Vec<&Exemption>, Vec<&Exemption>) = judgement
            .freezes()
            .filter(|freeze| !freeze.has_ended())
            .partition(|freeze| freeze.blocks(self.actions));
        let problems: Vec<Problem> = judgement.problems_for(self.actions).cloned().collect();
        let next_clear = match may_change {
            true => Some(self.now),
            false if problems.is_empty() => outlook::next_clear(judgement.freezes(), self.actions, self.now),
            false => None,
        };
        let absent = scope::absent(snapshot, self.policy);
        let read = snapshot
            .facts
            .iter()
            .filter(|fact| !fact.file.is_ignored() && scope::includes(fact, self.policy, &absent));
        let missing = snapshot.directories.iter().filter(|directory| directory.listing == Listing::Missing);

        let mut guard = Guard {
            version: VERSION,
            verdict,
            may_change,
            next_clear,
            msg: String::new(),
            exemptions: blocking
                .iter()
                .chain(&dormant)
                .map(|freeze| Row::new(self.host, freeze, self.now))
                .collect(),
            read: read.map(|fact| snapshot.path(fact)).collect(),
            help: Vec::new(),
            grounds: blocking
                .iter()
                .map(|freeze| freeze.describe())
                .chain(problems.iter().map(ToString::to_string))
                .collect(),
            dormant: dormant.iter().map(|freeze| describe_dormant(freeze)).collect(),
            missing: missing
                .map(|directory| directory.path.to_string())
                .chain(absent.iter().map(|name| format!("the fact `{name}`")))
                .collect(),
            problems,
            overriding: judgement.overriding.clone(),
        };
        let look_alikes = advise_on_look_alikes(&blocking, judgement).filter(|_| !may_change);
        guard.msg = guard.in_a_line(snapshot, look_alikes.as_deref());
        guard.help.extend(look_alikes);
        guard.help.extend(advise_override(snapshot).filter(|_| !may_change));
        guard
    }
}

impl Guard {
    /// None unless freezes, and nothing else, are in the way.
    pub fn outlook(&self) -> Option<String> {
        match self.next_clear {
            _ if self.may_change || !self.problems.is_empty() => None,
            Some(time) => Some(format!("next clear at {time}")),
            None => {
                Some(format!("not clear within {} days, unless someone lifts a freeze", outlook::DAYS_AHEAD))
            }
        }
    }

    fn in_a_line(&self, snapshot: &Snapshot, advice: Option<&str>) -> String {
        let mut parts: Vec<String> = self.grounds.iter().take(MOST_NAMED).cloned().collect();
        if self.grounds.len() > MOST_NAMED {
            parts.push(format!("and {} more", self.grounds.len() - MOST_NAMED));
        }
        if parts.is_empty() {
            parts.push(match snapshot.directory_paths().join(", ") {
                _ if !self.dormant.is_empty() => "no freeze blocks this now".into(),
                paths if paths.is_empty() => "no freeze is declared".into(),
                paths if snapshot.is_nowhere() => {
                    format!("no freeze is declared, since {paths} does not exist")
                }
                paths => format!("no freeze is declared in {paths}"),
            });
        }
        parts.extend(self.outlook());
        parts.extend(advice.map(String::from));
        parts.extend(self.overriding.iter().map(|terms| format!("overridden under {}", terms.describe())));
        printable(&format!("{}: {}", self.verdict.name(), parts.join("; "))).into()
    }
}

fn describe_dormant(freeze: &Exemption) -> String {
    let why = if freeze.state == State::Scheduled { "not in force now" } else { "not for this action" };
    format!("{why}: {}", freeze.describe())
}

/// A flag with no ticket and no reason, like any doubt, may be some program's data.
fn advise_on_look_alikes(blocking: &[&Exemption], judgement: &Judgement) -> Option<String> {
    let is_bare =
        |freeze: &&&Exemption| freeze.text(Field::Ticket).is_none() && freeze.text(Field::Reason).is_none();
    let flags = blocking
        .iter()
        .filter(is_bare)
        .filter(|freeze| can_be_plain_data(freeze.record.source, freeze.key()));
    let doubts = judgement.doubts.iter().filter(|doubt| doubt.may_be_plain_data());
    let keys = flags.map(|freeze| freeze.key()).chain(doubts.map(|doubt| doubt.key.as_str()));
    let listed: Vec<String> = keys.take(MOST_NAMED).map(|key| as_pattern(&brief(key))).collect();
    (!listed.is_empty())
        .then(|| format!("if that is no freeze, add to factsd.yml: not_flags: [{}]", listed.join(", ")))
}

/// A glob that matches this key alone, as YAML.
fn as_pattern(key: &str) -> String {
    let is_plain = key.contains('.')
        && key.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter));
    if is_plain { key.into() } else { serde_json::Value::from(glob::Pattern::escape(key)).to_string() }
}

fn advise_override(snapshot: &Snapshot) -> Option<String> {
    let directory = snapshot.directories.iter().rfind(|directory| directory.listing == Listing::Listed);
    let path = &directory.or(snapshot.directories.first())?.path;
    let named = if path == ansible::DIRECTORY { String::new() } else { format!(" {}", shell_word(path)) };
    Some(format!(
        "in an emergency, on the host: factsd override{named} --ticket TICKET --reason REASON --for 2h"
    ))
}
