//! Findings for a terminal, laid out as rustc lays out its own.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};

use super::findings::Report;
use super::grouped::{Group, Groups};
use super::judged_by;
use super::tables::table::{Cell, Table};
use super::tables::terminal;
use crate::audit::summary::Summary;
use crate::facts::snapshot;
use crate::freeze::judge::judgement::Verdict;
use crate::parse::text::{count, printable};
use crate::parse::time;
use crate::policy::rule_name::Severity;
use crate::rules::finding::Finding;
use crate::rules::settled::Findings;

const MOST_HOSTS: usize = 20;

pub struct Text {
    /// For a fleet. One directory's findings are printed as they come, with excerpts.
    groups: Option<Groups>,
}

impl Text {
    pub fn new(is_fleet: bool) -> Self {
        Self { groups: is_fleet.then(|| Groups::new(MOST_HOSTS)) }
    }
}

impl Report for Text {
    fn add_findings(
        &mut self,
        host: Option<&str>,
        findings: &Findings,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        for finding in findings.iter() {
            match (&mut self.groups, host) {
                (Some(groups), Some(host)) => groups.add(finding, host),
                _ => render(out, finding, &finding.message, excerpt(finding), None)?,
            }
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        let is_fleet = self.groups.is_some();
        for group in self.groups.iter_mut().flat_map(Groups::sorted) {
            render_group(out, group)?;
        }
        if !summary.by_rule.is_empty() {
            terminal::write(&rule_table(summary, is_fleet), out)?;
        }
        let judged_by = if is_fleet {
            judged_by::lines(&summary.judged_by)
        } else {
            judged_by::narrowing_lines(&summary.judged_by)
        };
        for line in [unseen_lines(summary, is_fleet), closing_lines(summary), judged_by].concat() {
            writeln!(out, "{}", printable(&line))?;
        }
        Ok(())
    }
}

fn rule_table(summary: &Summary, is_fleet: bool) -> Table {
    let columns = if is_fleet { 4 } else { 3 };
    let rows = summary.by_rule.iter().map(|((severity, rule), tally)| {
        vec![Cell::of(severity.0), Cell::of(rule), Cell::count(tally.findings), Cell::count(tally.hosts)]
    });
    Table::of_rows(&["Severity", "Rule", "Findings", "Hosts"][..columns], rows)
}

fn unseen_lines(summary: &Summary, is_fleet: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for unseen in summary.unknown.iter().take(MOST_HOSTS) {
        lines.push(if is_fleet {
            format!("unknown: {unseen}")
        } else {
            format!("unknown: {}", unseen.cause)
        });
    }
    if summary.unknown.len() > MOST_HOSTS {
        lines.push(format!(
            "unknown: and {} more; `--format json` lists them",
            summary.unknown.len() - MOST_HOSTS
        ));
    }
    lines
}

fn closing_lines(summary: &Summary) -> Vec<String> {
    let counts = Severity::WORST_FIRST.map(|severity| (summary.count(severity), severity.name()));
    let counts: Vec<String> =
        counts.iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(*number, noun)).collect();
    let found = match (counts.is_empty(), summary.unknown.is_empty()) {
        (true, true) => "No findings".into(),
        (true, false) => "Not everything could be seen. No findings".into(),
        (false, _) => counts.join(", "),
    };
    let ignored =
        if summary.ignored > 0 { format!(" ({} more ignored)", summary.ignored) } else { String::new() };
    let mut lines = vec![format!("{found} in {}{ignored}.", count(summary.facts, "fact"))];
    lines.extend(partly_checked(summary));
    lines.extend(verdicts(summary));
    lines.extend(data_age(summary));
    if summary.origins.contains(&snapshot::Origin::Store) {
        lines.push(format!(
            "Stored facts have no files, modes or owners. Not checked: {}.",
            summary.not_checked().join(", ")
        ));
    }
    if summary.unevaluated > 0 {
        let unevaluated = summary.unevaluated;
        lines.push(format!("{unevaluated} of them could not be checked in full: templates are not rendered, not every source can be traced, and scripts run only with `--run`."));
    }
    if !summary.untraced.is_empty() {
        let named = &summary.untraced[..summary.untraced.len().min(MOST_HOSTS)];
        let more = if named.len() < summary.untraced.len() { ", ..." } else { "" };
        let facts = count(summary.untraced.len(), "fact");
        lines.push(format!("Plays read {facts} whose source was not found: {}{more}.", named.join(", ")));
    }
    lines
}

pub fn undated(summary: &Summary) -> Option<String> {
    let freezes = count(summary.undated, "freeze");
    (summary.undated > 0)
        .then(|| format!("Not checked: stale-freeze, for {freezes} whose age nothing shows."))
}

/// What was read, but not in full.
pub fn partly_checked(summary: &Summary) -> Vec<String> {
    let unread = summary.packages_unread.as_ref().map(|(first, hosts)| {
        format!("Not checked in full: the patch state of {}, such as {first}.", count(*hosts, "host"))
    });
    undated(summary).into_iter().chain(unread).collect()
}

/// `24 hosts: 5 clear, 8 frozen, 2 stale, 9 unknown.`
pub fn verdicts(summary: &Summary) -> Option<String> {
    let counts = Verdict::ALL.map(|verdict| format!("{} {}", summary.hosts_with(verdict), verdict.name()));
    match summary.hosts {
        0 => None,
        1 if summary.facts == 0 && !summary.unknown.is_empty() => None,
        1 => summary.verdicts.keys().next().map(|verdict| format!("Verdict: {}.", verdict.name())),
        hosts => Some(format!("{hosts} hosts: {}.", counts.join(", "))),
    }
}

pub fn data_age(summary: &Summary) -> Option<String> {
    let (oldest, newest) = summary.observed?;
    if summary.downloaded > 0 {
        let hosts = count(summary.downloaded, "host");
        return Some(format!(
            "Not checked: the age of the data of {hosts}, since only its download has a time."
        ));
    }
    let age = match oldest.duration_until(summary.as_of) {
        _ if summary.as_of.duration_until(newest).as_secs() > 120 => {
            format!("after {}, the time of this report", summary.as_of)
        }
        age if age.as_secs() < 120 => "fresh".into(),
        age => format!("{} old", time::spell(age)),
    };
    let until =
        if time::date(oldest) == time::date(newest) { String::new() } else { format!(" to {newest}") };
    let part = if summary.is_partial { " It covers part of its inventory; `-i` names the rest." } else { "" };
    Some(format!("The data is from {oldest} ({age}){until}.{part}"))
}

fn location(finding: &Finding) -> Origin<'_> {
    let origin = Origin::path(printable(&finding.path));
    match finding.position {
        Some((line, column)) => origin.line(line).char_column(column),
        None => origin,
    }
}

fn excerpt(finding: &Finding) -> Vec<Element<'_>> {
    let Some(excerpt) = &finding.excerpt else { return vec![location(finding).into()] };
    let snippet =
        Snippet::source(&excerpt.text).annotation(AnnotationKind::Primary.span(excerpt.mark.clone()));
    let path = printable(&finding.path);
    match finding.position {
        Some((line, column))
            if excerpt.whole && excerpt.text[..excerpt.mark.start].chars().count() + 1 == column =>
        {
            vec![snippet.line_start(line).path(path).into()]
        }
        // The excerpt is cut or respelt, so the column cannot be counted from it.
        Some((line, _)) => vec![location(finding).into(), snippet.line_start(line).into()],
        None => {
            vec![Origin::path(format!("{path} (its output)")).into(), snippet.line_numbering(false).into()]
        }
    }
}

fn render_group(out: &mut dyn Write, group: &Group) -> io::Result<()> {
    let finding = &group.first;
    let mut lines: Vec<String> = match group.variants.len() {
        1 => group.variants.values().map(|hosts| hosts.join(", ")).collect(),
        _ => {
            group.variants.iter().map(|(message, hosts)| format!("{}: {message}", hosts.join(", "))).collect()
        }
    };
    if group.hosts > group.listed {
        lines.push(format!("and {} more; `--format json` lists them", group.hosts - group.listed));
    }
    let title = match (group.hosts, group.variants.len()) {
        (1, _) => finding.message.clone(),
        (hosts, 1) => format!("{} ({hosts} hosts)", finding.message),
        (hosts, _) => format!("on {hosts} hosts, at `{}`", finding.key.as_ref().unwrap_or(&finding.path)),
    };
    let hosts = lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n");
    render(out, finding, &title, vec![location(finding).into()], Some(hosts))
}

fn render(
    out: &mut dyn Write,
    finding: &Finding,
    title: &str,
    place: Vec<Element>,
    hosts: Option<String>,
) -> io::Result<()> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let group = level
        .primary_title(printable(title))
        .id(finding.rule.as_str())
        .elements(place)
        .elements(hosts.map(|hosts| Level::NOTE.with_name("hosts").message(hosts)))
        .element(Level::NOTE.with_name("why").message(finding.why))
        .element(Level::HELP.message(printable(&finding.help)));
    writeln!(out, "{}\n", Renderer::styled().render(&[group]))
}
