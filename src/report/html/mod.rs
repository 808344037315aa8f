//! One self-contained page to hand over. Its tables read in full without its script, which sorts them,
//! filters them and looks hosts up.

mod directory;
mod overview;
mod section;
mod timeline;
mod trend;

use std::io::{self, Write};

use base64::Engine;
use jiff::Timestamp;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::findings::Report;
use super::grouped::{Group, Groups};
use super::tables::table::{Cell, Table};
use super::{history, judged_by, patching, register, text};
use crate::audit::host::HostReport;
use crate::audit::register::Register;
use crate::audit::summary::Summary;
use crate::history::span::History;
use crate::parse::text::{count, printable};
use crate::parse::time;
use crate::rules::settled::Findings;
use directory::Directory;
use section::{listing, section};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub struct Html {
    now: Timestamp,
    register: Register,
    groups: Groups,
    directory: Directory,
    /// None where no source is a survey.
    history: Option<History>,
}

impl Report for Html {
    fn shows_the_past(&self) -> bool {
        true
    }

    fn add_history(&mut self, history: History) {
        self.history = Some(history);
    }

    fn add_findings(&mut self, host: Option<&str>, findings: &Findings, _: &mut dyn Write) -> io::Result<()> {
        for finding in findings.iter() {
            self.groups.add(finding, host.unwrap_or_default());
        }
        Ok(())
    }

    fn add_host(&mut self, report: &HostReport, out: &mut dyn Write) -> io::Result<()> {
        self.directory.add(report);
        self.register.add(report, self.now);
        self.add_findings(Some(&report.host), &report.findings, out)
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        self.register.finish(summary);
        let by_rule = rule_table(&mut self.groups);
        writeln!(out, "{}", self.page(summary, &by_rule).into_string())
    }
}

impl Html {
    pub fn new(now: Timestamp) -> Self {
        let (register, directory) = Default::default();
        Self { now, register, groups: Groups::new(1), directory, history: None }
    }

    fn page(&self, summary: &Summary, by_rule: &Table) -> Markup {
        let date = time::date(summary.as_of);
        let script_hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT));
        let counts = self.history.as_ref().map_or(&[][..], |history| &history.counts);
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content={
                        "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" (script_hash) "'"
                    };
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "Patch exemptions, " (date) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    header {
                        h1 { "Patch exemptions and local facts" }
                        p { "As of " (date) ". " (text::data_age(summary).unwrap_or_default()) }
                        @if let Some(sentence) = patching::most_dangerous(&self.register) { p { strong { (printable(&sentence)) } } }
                    }
                    (overview::tiles(summary, &self.register.exemptions))
                    (overview::filters())
                    div #charts {
                        (trend::chart(counts))
                        (timeline::chart(&self.register.exemptions, summary.as_of))
                    }
                    (self.present())
                    (self.past())
                    (listing("rules", "Findings by rule", by_rule))
                    (listing("hosts", "Findings by host", &self.directory.table()))
                    (section("coverage", "Coverage", list(&self.coverage(summary))))
                    (section("basis", "What this report was judged by", list(&judged_by::all_lines(&summary.judged_by))))
                    (overview::legend())
                    div #directory hidden { (self.directory.to_json()) }
                    script { (PreEscaped(SCRIPT)) }
                }
            }
        }
    }

    fn present(&self) -> Markup {
        let register = &self.register;
        html! {
            (listing("register", "Register", &register::exemption_table(&register.exemptions)))
            @if register.patching.iter().any(|host| host.is_read) || !register.holds.is_empty() {
                (listing("holds", "Held packages", &patching::shared_holds(&register.holds)))
                (listing("patching", "Patch state", &patching::by_updates_waiting(&register.patching)))
            }
            (listing("unknown", "Unknown hosts, which may be frozen", &Table::of("", register::UNKNOWN, &register.unknown)))
            (listing("calendar", "Calendar", &Table::of("", register::CALENDAR, &register.calendar)))
            (listing("overrides", "Overrides in force", &Table::of("", register::OVERRIDES, &register.overrides)))
        }
    }

    fn past(&self) -> Markup {
        let Some(History { periods, overrides, counts, gaps, holds, breaches, .. }) = &self.history else {
            return section("ended", "Ended exemptions", html! { p { "Only surveys show the past." } });
        };
        let periods =
            Table::of("", history::PERIODS, periods.iter().filter(|listed| listed.period.ended.is_some()));
        let overrides =
            Table::of("", history::OVERRIDES, overrides.iter().filter(|period| period.ended.is_some()));
        html! {
            (listing("ended", "Ended exemptions", &periods))
            (listing("ended-overrides", "Ended overrides", &overrides))
            @if !holds.is_empty() {
                (listing("ended-holds", "Ended holds", &Table::of("", patching::HOLDS, holds.iter().filter(|hold| hold.period.ended.is_some()))))
            }
            @if !breaches.is_empty() {
                (listing("changed", "Changed while frozen", &Table::of("", patching::BREACHES, breaches)))
            }
            (listing("gaps", "Gaps in the history", &Table::of("", history::GAPS, gaps)))
            (listing("surveys", "Surveys", &Table::of("", trend::SURVEYS, counts)))
        }
    }

    fn coverage(&self, summary: &Summary) -> Vec<String> {
        let mut lines = vec![format!("{} read.", count(summary.facts, "fact"))];
        lines.extend(self.register.unlisted(summary).map(|unknown| format!("Not seen: {unknown}")));
        let not_checked = summary.not_checked();
        if !not_checked.is_empty() {
            lines.push(format!("Not checked: {}.", not_checked.join(", ")));
        }
        if summary.ignored > 0 {
            lines.push(format!("The policy hides {}.", count(summary.ignored, "finding")));
        }
        lines
    }
}

fn rule_table(groups: &mut Groups) -> Table {
    let rows = groups.sorted().map(|Group { first, hosts, variants, .. }| {
        let (place, messages) = (first.key.as_ref().unwrap_or(&first.path), variants.keys().collect());
        vec![
            Cell::of(first.rule),
            Cell::of(first.severity),
            Cell::count(*hosts),
            Cell::of(place),
            Cell::list(Some(&messages)),
            Cell::of(&first.help),
        ]
    });
    Table::of_rows(["Rule", "Severity", "Hosts", "Where", "For example", "How to mend it"], rows)
}

fn list(lines: &[String]) -> Markup {
    html! { ul { @for line in lines { "\n" li { (printable(line)) } } } }
}
