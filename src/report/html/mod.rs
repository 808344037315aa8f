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
use super::grouped::Groups;
use super::register::{self, Register};
use super::table::Table;
use super::{history, judged_by, text};
use crate::audit::host::HostReport;
use crate::audit::summary::Summary;
use crate::history::History;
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
        self.register.sort();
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
                    }
                    (overview::tiles(summary, &self.register.rows))
                    (overview::filters())
                    div #charts {
                        (trend::chart(counts))
                        (timeline::chart(&self.register.rows, summary.as_of))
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
            (listing("register", "Register", &register::exemption_table(&register.rows)))
            (listing("unknown", "Unknown hosts, which may be frozen", &register::unknown_table(&register.unknown)))
            (listing("calendar", "Calendar", &register.calendar_table()))
            (listing("overrides", "Overrides in force", &register.override_table()))
        }
    }

    fn past(&self) -> Markup {
        let Some(History { periods, overrides, counts, gaps, .. }) = &self.history else {
            return section("ended", "Ended exemptions", html! { p { "Only surveys show the past." } });
        };
        let periods = history::period_table(periods.iter().filter(|period| period.ended.is_some()));
        let overrides = history::override_table(overrides.iter().filter(|period| period.ended.is_some()));
        html! {
            (listing("ended", "Ended exemptions", &periods))
            (listing("ended-overrides", "Ended overrides", &overrides))
            (listing("gaps", "Gaps in the history", &history::gap_table(gaps)))
            (listing("surveys", "Surveys", &trend::table(counts)))
        }
    }

    fn coverage(&self, summary: &Summary) -> Vec<String> {
        let mut lines = vec![format!("{} read.", count(summary.facts, "fact"))];
        for unseen in self.register.other_unseen(summary) {
            lines.push(format!("Not seen: {unseen}"));
        }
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
    let mut table = Table::new(["Rule", "Severity", "Hosts", "Where", "For example", "How to mend it"]);
    for group in groups.sorted() {
        let first = &group.first;
        let messages: Vec<&str> = group.variants.keys().map(String::as_str).collect();
        table.push([
            first.rule.as_str(),
            first.severity.name(),
            &group.hosts.to_string(),
            first.key.as_ref().unwrap_or(&first.path),
            &messages.join("; "),
            &first.help,
        ]);
    }
    table
}

fn list(lines: &[String]) -> Markup {
    html! { ul { @for line in lines { "\n" li { (printable(line)) } } } }
}
