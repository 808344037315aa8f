//! Runs every rule over one snapshot, and turns the places that they name into lines and excerpts.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::finding::Finding;
use super::fix::Fix;
use super::registry;
use super::rule::{Advice, Check, Context, Draft, Plays, Rule, Subject, TicketUser};
use crate::facts::cause::{Cause, FaultKind};
use crate::facts::snapshot::{Fact, Origin, Snapshot};
use crate::facts::value::Search;
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::Judgement;
use crate::freeze::judge::ticket::Ticket;
use crate::parse::fact::Syntax;
use crate::parse::lines::Lines;
use crate::parse::value::each_mapping;
use crate::policy::settings::Policy;
use crate::repo::observation::Observed;
use crate::repo::uses::Use;

type Checks = Vec<(&'static Rule, &'static Check)>;

/// Sorted once by how often they run, since a fleet has millions of mappings.
#[derive(Default)]
struct Schedule {
    per_host: Checks,
    per_fact: Checks,
    per_fault: Checks,
    per_mapping: Checks,
    of_plays: Checks,
}

static SCHEDULE: LazyLock<Schedule> = LazyLock::new(|| {
    let mut schedule = Schedule::default();
    for rule in registry::all() {
        for check in rule.checks {
            let list = match check {
                Check::Directory(_)
                | Check::Exemption(_)
                | Check::Hold(_)
                | Check::Host(_)
                | Check::Ticket(_) => &mut schedule.per_host,
                Check::Fact(_) => &mut schedule.per_fact,
                Check::Fault(_) | Check::FixableFault(..) => &mut schedule.per_fault,
                Check::Mapping(_) => &mut schedule.per_mapping,
                Check::Use(_) | Check::Task(_) => &mut schedule.of_plays,
            };
            list.push((rule, check));
        }
    }
    schedule
});

pub fn check(
    snapshot: &Snapshot,
    policy: &Policy,
    judged_at: JudgedAt,
    judgement: &Judgement,
    context: Context,
) -> Vec<Finding> {
    let mut subject = Subject {
        snapshot,
        policy,
        judged_at,
        judgement,
        context,
        rule: SCHEDULE.per_host[0].0,
        drafts: Vec::new(),
        reported: HashMap::new(),
    };
    check_host(&mut subject);
    for fact in &snapshot.facts {
        check_fact(&mut subject, fact);
        check_mappings(&mut subject, fact);
    }
    place(subject.drafts, snapshot.origin)
}

/// The findings have no place yet.
pub fn check_use(plays: &Plays, used: &Use) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (rule, check) in &SCHEDULE.of_plays {
        if let Check::Use(check) = check {
            findings.extend(
                check(plays, used)
                    .map(|advice| finding_of(rule, Advice { key: Some(used.path()), ..advice })),
            );
        }
    }
    findings
}

/// Nor have these.
pub fn check_task(plays: &Plays, observed: &Observed) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (rule, check) in &SCHEDULE.of_plays {
        if let Check::Task(check) = check {
            findings.extend(check(plays, observed).map(|advice| finding_of(rule, advice)));
        }
    }
    findings
}

fn finding_of(rule: &Rule, Advice { message, help, severity, key }: Advice) -> Finding {
    Finding { key, severity: severity.unwrap_or(rule.severity), ..rule.finding(String::new(), message, help) }
}

fn check_host(subject: &mut Subject) {
    for &(rule, check) in &SCHEDULE.per_host {
        subject.rule = rule;
        match check {
            Check::Host(check) => check(subject),
            Check::Hold(check) => subject.context.holds.iter().for_each(|hold| check(subject, hold)),
            Check::Ticket(check) => check_tickets(subject, *check),
            Check::Directory(check) => {
                for directory in &subject.snapshot.directories {
                    check(subject, directory);
                }
            }
            Check::Exemption(check) => {
                for exemption in &subject.judgement.exemptions {
                    check(subject, exemption);
                }
            }
            _ => {}
        }
    }
}

fn check_tickets(subject: &mut Subject, check: fn(&mut Subject, TicketUser, &Ticket)) {
    let (judgement, Some(tickets)) = (subject.judgement, subject.judged_at.tickets) else { return };
    for exemption in &judgement.exemptions {
        if let Some(ticket) = &exemption.ticket {
            check(subject, TicketUser::Freeze(exemption), ticket);
        }
    }
    if let Some(terms) = &judgement.overriding {
        check(subject, TicketUser::Override(terms), &tickets.find(&terms.ticket));
    }
}

fn check_fact<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    let of_faults = if fact.fault.is_some() { &SCHEDULE.per_fault[..] } else { &[] };
    for &(rule, check) in of_faults.iter().chain(&SCHEDULE.per_fact) {
        subject.rule = rule;
        match check {
            Check::Fact(check) => check(subject, fact),
            Check::Fault(kind) => report_fault(subject, fact, *kind, |_| None),
            Check::FixableFault(kind, fix) => report_fault(subject, fact, *kind, *fix),
            _ => {}
        }
    }
}

fn report_fault<'a>(
    subject: &mut Subject<'a>,
    fact: &'a Fact,
    kind: FaultKind,
    fix: fn(&Cause) -> Option<Fix>,
) {
    let Some(fault) = fact.fault.as_ref().filter(|fault| fault.kind() == kind) else { return };
    let help = fault.cause.help(&subject.snapshot.path(fact));
    subject
        .report(fact, format!("{}: {}", fact.file.name, fault.cause), help)
        .at(fault.span)
        .fix(fix(&fault.cause));
}

fn check_mappings<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    let Some(value) = fact.value.as_ref().filter(|_| fact.fault.is_none()) else { return };
    value.search(Search::Findings, &subject.policy.id, |value| {
        let before = subject.drafts.len();
        each_mapping(value, &fact.root(), &mut |path, mapping| {
            for &(rule, check) in &SCHEDULE.per_mapping {
                subject.rule = rule;
                if let Check::Mapping(check) = check {
                    check(subject, fact, path, mapping);
                }
            }
        });
        // A finding may also have joined an earlier one, or have given way to a doubt.
        subject.drafts.len() > before || !subject.reported.is_empty() || !subject.judgement.doubts.is_empty()
    });
}

fn place(mut drafts: Vec<Draft>, origin: Origin) -> Vec<Finding> {
    let offset = |draft: &Draft| draft.finding.span.map(|span| span.start);
    drafts.sort_by(|one, other| (&one.finding.path, offset(one)).cmp(&(&other.finding.path, offset(other))));
    drop_inherited_options(&mut drafts);

    let is_on_this_machine = matches!(origin, Origin::Directory | Origin::Repository);
    let is_same_fact =
        |one: &Draft, other: &Draft| one.fact.map(std::ptr::from_ref) == other.fact.map(std::ptr::from_ref);
    for of_one_fact in drafts.chunk_by_mut(is_same_fact) {
        let Some(file) = of_one_fact[0].fact.map(|fact| &fact.file).filter(|file| !file.text().is_empty())
        else {
            continue;
        };
        let lines = Lines::of_fact(file.text(), file.stem());
        for Draft { finding, .. } in of_one_fact {
            let Some(span) = finding.span else { continue };
            // A line of a script's output is no line of the script.
            if file.script.is_none() {
                finding.position = Some(lines.locate(span.start as usize));
                finding.end = Some(lines.locate(span.end.max(span.start) as usize));
            }
            if is_on_this_machine {
                finding.excerpt = Some(lines.excerpt(span));
            }
        }
    }
    drafts.into_iter().map(|draft| draft.finding).collect()
}

/// An option under `[DEFAULT]` is in every section, but is written once.
fn drop_inherited_options(drafts: &mut Vec<Draft>) {
    let mut seen = HashSet::new();
    drafts.retain(|draft| match (draft.fact, draft.finding.span) {
        (Some(fact), Some(span)) if fact.syntax == Syntax::Ini => {
            seen.insert((std::ptr::from_ref(fact), draft.finding.rule, span))
        }
        _ => true,
    });
}
