//! Runs every rule over one snapshot, and turns the places that they name into lines and excerpts.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::{Check, Plays, Rule};
use crate::evidence::Trust;
use crate::exemption::{Judgement, Occasion};
use crate::finding::{Finding, Severity};
use crate::policy::Policy;
use crate::repo::reviewed::Reviewed;
use crate::repo::uses::Use;
use crate::snapshot::{Fact, Origin, Snapshot};
use crate::text::Lines;
use crate::value::{Span, each_mapping};

/// The host being checked, and what has been found on it so far.
pub struct Subject<'a> {
    pub snapshot: &'a Snapshot,
    pub policy: &'a Policy,
    pub occasion: Occasion<'a>,
    pub judgement: &'a Judgement,
    pub reviewed: Option<&'a Reviewed>,
    rule: &'static Rule,
    drafts: Vec<Draft<'a>>,
    seen: HashSet<(&'static str, String)>,
}

/// A finding before its place has been looked up.
pub struct Draft<'a> {
    finding: Finding,
    fact: Option<&'a Fact>,
    span: Option<Span>,
}

impl Draft<'_> {
    pub fn at(&mut self, span: Span) -> &mut Self {
        self.span = Some(span).filter(|span| *span != Span::default());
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
}

impl Rule {
    pub fn finding(
        &'static self,
        path: String,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Finding {
        let (message, help) = (message.into(), help.into());
        Finding {
            rule: self.name,
            severity: self.severity,
            path,
            span: None,
            position: None,
            key: None,
            message,
            why: self.why,
            help,
            excerpt: None,
        }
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
        self.drafts.push(Draft { finding: self.rule.finding(path, message, help), fact: None, span: None });
        &mut self.drafts[index]
    }

    /// Whether this rule meets this cause for the first time.
    pub fn first(&mut self, cause: String) -> bool {
        self.seen.insert((self.rule.name, cause))
    }

    pub fn trust(&self) -> Trust<'a> {
        Trust { uid: self.snapshot.uid, owners: &self.policy.owners }
    }
}

type Checks = Vec<(&'static Rule, &'static Check)>;

/// The checks that run for each mapping, for each fact, and once.
static CHECKS: LazyLock<[Checks; 3]> = LazyLock::new(|| {
    let mut lists: [Checks; 3] = Default::default();
    for (rule, check) in super::all().flat_map(|rule| rule.checks.iter().map(move |check| (rule, check))) {
        let list = match check {
            Check::Mapping(_) => 0,
            Check::Fact(_) | Check::Fault(_) => 1,
            Check::Directory(_) | Check::Exemption(_) | Check::Host(_) => 2,
            Check::Use(_) => continue,
        };
        lists[list].push((rule, check));
    }
    lists
});

pub fn check(
    snapshot: &Snapshot,
    policy: &Policy,
    occasion: Occasion,
    judgement: &Judgement,
    reviewed: Option<&Reviewed>,
) -> Vec<Finding> {
    let [per_mapping, per_fact, once] = &*CHECKS;
    let mut subject = Subject {
        snapshot,
        policy,
        occasion,
        judgement,
        reviewed,
        rule: once[0].0,
        drafts: Vec::new(),
        seen: HashSet::new(),
    };
    for &(rule, check) in once {
        subject.rule = rule;
        match check {
            Check::Directory(check) => {
                snapshot.directories.iter().for_each(|directory| check(&mut subject, directory))
            }
            Check::Exemption(check) => {
                judgement
                    .exemptions
                    .iter()
                    .for_each(|exemption| check(&mut subject, &snapshot.facts[exemption.fact], exemption));
            }
            Check::Host(check) => check(&mut subject),
            _ => {}
        }
    }
    for fact in &snapshot.facts {
        for &(rule, check) in per_fact {
            subject.rule = rule;
            match (check, &fact.fault) {
                (Check::Fact(check), _) => check(&mut subject, fact),
                (Check::Fault(kind), Some(fault)) if fault.kind == *kind => {
                    subject
                        .report(fact, format!("{}: {}", fact.file.name, fault.cause), &fault.help)
                        .at(fault.span);
                }
                _ => {}
            }
        }
        let Some(value) = fact.known() else { continue };
        each_mapping(value, &fact.root(), &mut |path, mapping| {
            for &(rule, check) in per_mapping {
                subject.rule = rule;
                if let Check::Mapping(check) = check {
                    check(&mut subject, fact, path, mapping);
                }
            }
        });
    }
    place(subject.drafts, snapshot.origin)
}

/// The findings have no place yet.
pub fn check_use(plays: &Plays, used: &Use) -> Vec<Finding> {
    let advice = super::all().flat_map(|rule| rule.checks.iter().map(move |check| (rule, check))).filter_map(
        |(rule, check)| match check {
            Check::Use(check) => check(plays, used).map(|advice| (rule, advice)),
            _ => None,
        },
    );
    advice
        .map(|(rule, (message, help))| Finding {
            key: Some(used.path()),
            ..rule.finding(String::new(), message, help)
        })
        .collect()
}

fn place(mut drafts: Vec<Draft>, origin: Origin) -> Vec<Finding> {
    let order = |draft: &Draft| draft.span.map(|span| span.start);
    drafts.sort_by(|one, other| (&one.finding.path, order(one)).cmp(&(&other.finding.path, order(other))));
    // An option under `[DEFAULT]` is in every section, but is written once.
    let mut seen = HashSet::new();
    drafts.retain(|draft| match (draft.fact, draft.span) {
        (Some(fact), Some(span)) if fact.syntax == crate::parse::fact::Syntax::Ini => {
            seen.insert((std::ptr::from_ref(fact), draft.finding.rule, span))
        }
        _ => true,
    });
    let is_local = matches!(origin, Origin::Directory | Origin::Repository);
    let mut current: Option<(&Fact, Lines)> = None;
    let mut findings = Vec::with_capacity(drafts.len());
    for Draft { mut finding, fact, span } in drafts {
        if let Some((fact, span)) = fact.zip(span).filter(|(fact, _)| !fact.file.text().is_empty()) {
            current = current.filter(|(open, _)| std::ptr::eq(*open, fact));
            let (_, lines) = current.get_or_insert_with(|| (fact, Lines::new(fact.file.text())));
            // A line of a script's output is no line of the script.
            finding.position = fact.file.script.is_none().then(|| lines.locate(span.start as usize));
            finding.excerpt = is_local.then(|| lines.excerpt(span));
        }
        findings.push(Finding { span, ..finding });
    }
    findings
}
