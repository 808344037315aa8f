//! What a rule is, and what its checks are given.

use std::collections::HashMap;

use super::finding::Finding;
use super::fix::{Edit, Fix};
use crate::facts::cause::{Cause, FaultKind};
use crate::facts::evidence::{Directory, Trust};
use crate::facts::own_files;
use crate::facts::snapshot::{Fact, Origin, Snapshot};
use crate::freeze::judge::exemption::{Exemption, JudgedAt};
use crate::freeze::judge::judgement::{Judgement, path_of};
use crate::freeze::judge::overriding::Override;
use crate::freeze::judge::ticket::{Detail, Ticket};
use crate::freeze::recognise::record::Source;
use crate::history::breaches::Breach;
use crate::history::holds::JudgedHold;
use crate::history::run::FreezeRun;
use crate::packages::state::{Part, PatchState};
use crate::parse::text::brief;
use crate::parse::value::{KeyPath, Node, Span};
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::policy::settings::Policy;
use crate::repo::catalog::Catalog;
use crate::repo::observation::Observed;
use crate::repo::reviewed::{Reviewed, Standing};
use crate::repo::uses::Use;
use crate::repo::variables::Variables;

pub struct Rule {
    pub name: RuleName,
    pub severity: Severity,
    pub needs: Needs,
    pub what: &'static str,
    /// Shown with each finding.
    pub why: &'static str,
    pub example: &'static str,
    pub remedy: &'static str,
    pub checks: &'static [Check],
}

/// What a rule looks at. One walk over a snapshot serves them all.
pub enum Check {
    /// Reports the facts that have this fault, in the fault's own words.
    Fault(FaultKind),
    /// The same, with a fix for some of its causes.
    FixableFault(FaultKind, fn(&Cause) -> Option<Fix>),
    Directory(for<'a> fn(&mut Subject<'a>, &'a Directory)),
    Fact(for<'a> fn(&mut Subject<'a>, &'a Fact)),
    /// Each mapping in each known fact, with its path.
    Mapping(for<'a> fn(&mut Subject<'a>, &'a Fact, &KeyPath, &'a Node)),
    Exemption(fn(&mut Subject, &Exemption)),
    Hold(fn(&mut Subject, &JudgedHold)),
    /// Each freeze and override that names a ticket, with what the exports say of it.
    Ticket(fn(&mut Subject, TicketUser, &Ticket)),
    Host(fn(&mut Subject)),
    /// Each place where a play or a template reads a fact.
    Use(fn(&Plays, &Use) -> Option<Advice>),
    /// What following the plays has shown of each task.
    Task(fn(&Plays, &Observed) -> Option<Advice>),
}

/// What names a ticket.
#[derive(Clone, Copy)]
pub enum TicketUser<'a> {
    Freeze(&'a Exemption),
    Override(&'a Override),
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Needs {
    Values,
    /// The file itself: its text or its mode.
    Files,
    /// The file where it is deployed.
    Host,
    /// What only a survey compares.
    Survey,
    Tickets,
    TicketsWith(Detail),
    /// `--repo`.
    Repository,
    /// `--repo`, and the files' hashes.
    Sources,
    /// These parts of each host's patch state.
    Packages(&'static [Part]),
    /// Only `lint` has them.
    Plays,
}

/// What is known of a repository's facts and variables.
pub struct Plays<'a> {
    pub catalog: &'a Catalog,
    pub variables: &'a Variables,
    pub uses_freezes: bool,
    /// Whether some level of the policy has enforcement only warn.
    pub only_warns: bool,
    pub policy: &'a Policy,
}

pub struct Advice {
    pub message: String,
    pub help: String,
    /// Where they are not the rule's own, and the path that is read.
    pub severity: Option<Severity>,
    pub key: Option<String>,
}

/// What is known of a host beyond its own facts.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// None for facts that are not deployed yet.
    pub host: Option<&'a str>,
    pub groups: &'a [String],
    /// The freezes that led up to those it has.
    pub run: Option<&'a FreezeRun>,
    pub packages: Option<&'a PatchState>,
    pub holds: &'a [JudgedHold],
    pub breaches: &'a [Breach],
    /// What the repository deploys, if one was given.
    pub reviewed: Option<&'a Reviewed>,
}

/// The host being checked, and what has been found on it so far.
pub struct Subject<'a> {
    pub snapshot: &'a Snapshot,
    pub policy: &'a Policy,
    pub judged_at: JudgedAt<'a>,
    pub judgement: &'a Judgement,
    pub context: Context<'a>,
    /// The rule whose check is running.
    pub(super) rule: &'static Rule,
    pub(super) drafts: Vec<Draft<'a>>,
    /// The index of the draft that each rule made for a cause that it reports only once.
    pub(super) reported: HashMap<(RuleName, String), usize>,
}

/// A finding before its line has been looked up.
pub struct Draft<'a> {
    pub(super) finding: Finding,
    pub(super) fact: Option<&'a Fact>,
}

impl Rule {
    pub fn finding(&self, path: String, message: impl Into<String>, help: impl Into<String>) -> Finding {
        Finding {
            rule: self.name,
            severity: self.severity,
            path,
            span: None,
            position: None,
            end: None,
            key: None,
            ticket: None,
            message: message.into(),
            why: self.why,
            help: help.into(),
            fix: None,
            excerpt: None,
        }
    }
}

impl Needs {
    pub fn met_by(self, origin: Origin) -> bool {
        match self {
            Self::Values
            | Self::Tickets
            | Self::TicketsWith(_)
            | Self::Repository
            | Self::Packages(_)
            | Self::Plays => true,
            Self::Files | Self::Sources => origin != Origin::Store,
            Self::Host => matches!(origin, Origin::Directory | Origin::Survey),
            Self::Survey => origin == Origin::Survey,
        }
    }
}

impl Advice {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into(), severity: None, key: None }
    }
}

impl<'a> Subject<'a> {
    pub fn report(
        &mut self,
        fact: &'a Fact,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> &mut Draft<'a> {
        let draft = self.report_path(self.snapshot.path(fact), message, help);
        draft.finding.key = fact.name.as_ref().map(ToString::to_string);
        draft.fact = Some(fact);
        draft
    }

    pub fn report_path(
        &mut self,
        path: String,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> &mut Draft<'a> {
        let index = self.drafts.len();
        self.drafts.push(Draft { finding: self.rule.finding(path, message, help), fact: None });
        &mut self.drafts[index]
    }

    /// Reports `predicate` of the exemption, at the field if it has it, else at its flag.
    pub fn report_freeze(
        &mut self,
        exemption: &Exemption,
        field: Option<Field>,
        predicate: &str,
        help: &str,
    ) {
        let span = field
            .and_then(|field| exemption.record.written(field))
            .map_or(exemption.record.span, |written| written.span);
        let message = format!("{} {predicate}", exemption.title());
        let draft = match exemption.record.source {
            Source::FORMER_FACT => self.report_path(exemption.path.clone(), message, help),
            source => self.report_in(source, message, help),
        };
        draft.key(exemption.key()).at(span);
        draft.finding.ticket = Some(exemption.text(Field::Ticket).unwrap_or_default().into());
    }

    pub fn report_ticket(&mut self, user: TicketUser, predicate: &str, help: &str) {
        match user {
            TicketUser::Freeze(exemption) => {
                self.report_freeze(exemption, Some(Field::Ticket), predicate, help)
            }
            TicketUser::Override(terms) => {
                self.report_override(format!("the override under {} {predicate}", brief(&terms.ticket)), help)
            }
        }
    }

    pub fn report_override(&mut self, message: String, help: &str) {
        // One that began and ended between two surveys is known only from the journal.
        let directories = &self.snapshot.directories;
        let its_own = directories.iter().find(|directory| directory.overriding.is_some());
        if let Some(directory) = its_own.or(directories.first()) {
            self.report_path(
                format!("{}/{}", directory.path.trim_end_matches('/'), own_files::OVERRIDE),
                message,
                help,
            );
        }
    }

    pub fn report_hold(&mut self, judged: &JudgedHold, predicate: &str, help: &str) {
        let hold = &judged.period.hold;
        self.report_path(hold.path.clone(), format!("the hold of {} {predicate}", hold.package), help)
            .key(&hold.package);
    }

    pub fn report_in(&mut self, source: Source, message: String, help: impl Into<String>) -> &mut Draft<'a> {
        match source {
            Source::Host(index) => self.report(&self.snapshot.facts[index], message, help),
            Source::Inventory | Source::Calendar => {
                self.report_path(path_of(source, self.snapshot), message, help)
            }
        }
    }

    /// The draft that this rule has made for this cause. If there is none, the next draft counts as it.
    pub fn already_reported(&mut self, cause: String) -> Option<&mut Draft<'a>> {
        let index = *self.reported.entry((self.rule.name, cause)).or_insert(self.drafts.len());
        self.drafts.get_mut(index)
    }

    pub fn trust(&self) -> Trust<'a> {
        Trust { uid: self.snapshot.uid, owners: &self.policy.owners }
    }

    /// None where there is no repository, or the policy expects the file to be written on the host.
    pub fn standing(&self, fact: &Fact) -> Option<Standing> {
        let (reviewed, name, file) = (self.context.reviewed?, fact.name.as_ref()?, &fact.file);
        if self
            .policy
            .allow_unmanaged
            .iter()
            .any(|pattern| pattern.matches(name) || pattern.matches(&file.name))
        {
            return None;
        }
        Some(reviewed.standing(&file.name, file.real_hash()))
    }
}

impl Draft<'_> {
    pub fn at(&mut self, span: Span) -> &mut Self {
        self.finding.span = Some(span).filter(|span| *span != Span::default());
        self
    }

    pub fn key(&mut self, key: impl ToString) -> &mut Self {
        self.finding.key = Some(key.to_string());
        self
    }

    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.finding.severity = severity;
        self
    }

    pub fn fix(&mut self, fix: impl Into<Option<Fix>>) -> &mut Self {
        self.finding.fix = fix.into();
        self
    }

    /// Adds to the edits that its fix makes.
    pub fn edit(&mut self, edit: Edit) {
        match &mut self.finding.fix {
            Some(Fix::Edit(edits)) => edits.push(edit),
            fix => *fix = Some(Fix::Edit(vec![edit])),
        }
    }
}
