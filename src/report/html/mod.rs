//! One self-contained page to hand over. It reads in full without its script, which only sorts and filters.

mod escaped;
mod timeline;

use std::io::{self, Write};

use base64::Engine;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::findings::Report;
use super::grouped::Groups;
use super::register::{self, Register};
use super::{basis, text};
use crate::audit::host::HostReport;
use crate::audit::summary::Summary;
use crate::freeze::exemption::State;
use crate::freeze::judgement::Verdict;
use crate::parse::text::count;
use crate::parse::time;
use crate::policy::rule_name::Severity;
use crate::rules::settled::Findings;
use escaped::Escaped;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub struct Html {
    now: Timestamp,
    register: Register,
    groups: Groups,
    /// Each host with findings: its name, verdict and rules.
    hosts: Vec<[String; 3]>,
}

impl Html {
    pub fn new(now: Timestamp) -> Self {
        Self { now, register: Register::default(), groups: Groups::new(20), hosts: Vec::new() }
    }

    fn add(&mut self, host: &str, verdict: &str, findings: &Findings) {
        let mut rules = indexmap::IndexSet::new();
        for finding in findings.iter() {
            self.groups.add(finding, host);
            rules.insert(finding.rule.as_str());
        }
        if !rules.is_empty() {
            self.hosts.push([host.into(), verdict.into(), Vec::from_iter(rules).join(", ")]);
        }
    }

    fn headline(&self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        let in_state = |state| self.register.rows.iter().filter(|row| row.state == state).count();
        writeln!(out, "<dl class=tiles>")?;
        for (number, label, class) in [
            (summary.hosts, "hosts", ""),
            (summary.hosts_with(Verdict::Clear), "clear hosts", "clear"),
            (summary.hosts_with(Verdict::Unknown), "unknown hosts", "unknown"),
            (in_state(State::Active), "active exemptions", "active"),
            (in_state(State::Stale), "stale exemptions", "stale"),
            (in_state(State::Expired), "expired exemptions", "expired"),
            (summary.count(Severity::Error), "errors", "error"),
            (summary.count(Severity::Warning), "warnings", "warning"),
        ] {
            writeln!(
                out,
                "<div class=\"{}\"><dt>{label}</dt><dd>{number}</dd></div>",
                if number == 0 { "" } else { class }
            )?;
        }
        writeln!(out, "</dl>")
    }

    fn findings(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let rows: Vec<[String; 6]> = self
            .groups
            .sorted()
            .map(|group| {
                let first = &group.first;
                let variants =
                    group.variants.iter().map(|(message, hosts)| format!("{}: {message}", hosts.join(", ")));
                let more = (group.hosts > group.listed)
                    .then(|| format!("and {} more, listed by host below", group.hosts - group.listed));
                let what = variants.chain(more).collect::<Vec<_>>().join(LINE);
                let place = first.key.clone().unwrap_or_else(|| first.path.clone());
                [
                    first.rule.to_string(),
                    first.severity.name().into(),
                    group.hosts.to_string(),
                    place,
                    what,
                    first.help.clone(),
                ]
            })
            .collect();
        table(
            out,
            "rules",
            "Findings by rule",
            &["Rule", "Severity", "Hosts", "Where", "What", "How to mend it"],
            rows,
        )?;
        table(
            out,
            "hosts",
            "Findings by host",
            &["Host", "Verdict", "Rules"],
            std::mem::take(&mut self.hosts),
        )
    }

    fn coverage(&self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "<section id=coverage><h2>Coverage</h2><ul>")?;
        let unseen: std::collections::BTreeSet<_> =
            summary.unseen.iter().map(|unseen| &unseen.host).collect();
        let seen = format!(
            "{} read. {} of {} could be seen in full.",
            count(summary.facts, "fact"),
            summary.hosts.saturating_sub(unseen.len()),
            count(summary.hosts, "host")
        );
        let not_checked = Some(summary.not_checked())
            .filter(|rules| !rules.is_empty())
            .map(|rules| format!("Not checked: {}.", rules.join(", ")));
        let ignored =
            (summary.ignored > 0).then(|| format!("The policy hides {}.", count(summary.ignored, "finding")));
        for line in [Some(seen), text::verdicts(summary), text::data_age(summary), not_checked, ignored]
            .into_iter()
            .flatten()
        {
            writeln!(out, "<li>{}</li>", Escaped(&line))?;
        }
        for line in basis::all_lines(&summary.basis) {
            writeln!(out, "<li>{}</li>", Escaped(&line))?;
        }
        writeln!(out, "</ul></section>")
    }
}

/// Parts a cell's lines. No name or message can hold it.
const LINE: &str = "\0\n";

/// The second column, if it holds a state or a severity, is shown as a badge.
fn table<const N: usize>(
    out: &mut dyn Write,
    id: &str,
    title: &str,
    titles: &[&str; N],
    rows: Vec<[String; N]>,
) -> io::Result<()> {
    writeln!(out, "<section id={id}><h2>{title}</h2>")?;
    if rows.is_empty() {
        return writeln!(out, "<p>None.</p></section>");
    }
    let header: String = titles.iter().map(|title| format!("<th scope=col>{title}</th>")).collect();
    writeln!(out, "<table><thead><tr>{header}</tr></thead><tbody>")?;
    for row in rows {
        write!(out, "<tr>")?;
        for (index, cell) in row.iter().enumerate() {
            let lines: Vec<String> = cell.split(LINE).map(|line| Escaped(line).to_string()).collect();
            match lines.join("<br>") {
                text if index == 1 && N > 2 => {
                    write!(out, "<td><span class=\"badge {text}\">{text}</span></td>")?
                }
                text => write!(out, "<td>{text}</td>")?,
            }
        }
        writeln!(out, "</tr>")?;
    }
    writeln!(out, "</tbody></table></section>")
}

impl Report for Html {
    fn add_findings(&mut self, host: Option<&str>, findings: &Findings, _: &mut dyn Write) -> io::Result<()> {
        self.add(host.unwrap_or_default(), "", findings);
        Ok(())
    }

    fn add_host(&mut self, report: &HostReport, _: &mut dyn Write) -> io::Result<()> {
        self.add(&report.host, report.judgement.verdict().name(), &report.findings);
        self.register.add(report, self.now);
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        self.register.sort();
        let date = time::date(summary.as_of);
        let script_hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT));
        writeln!(
            out,
            "<!doctype html>\n<html lang=en><head><meta charset=utf-8>\
             <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'\">\
             <meta name=viewport content=\"width=device-width, initial-scale=1\">\
             <title>Patch exemptions, {date}</title><style>{STYLE}</style></head><body>\n\
             <header><h1>Patch exemptions and local facts</h1><p>As of {date}, by factsd {}. {}</p></header>",
            env!("CARGO_PKG_VERSION"),
            text::data_age(summary).unwrap_or_default(),
        )?;
        self.headline(summary, out)?;
        timeline::write(out, &self.register.rows, summary.as_of)?;
        table(
            out,
            "register",
            "Register",
            &register::TITLES,
            self.register.rows.iter().map(register::cells).collect(),
        )?;
        let unknown =
            self.register.unknown.iter().map(|unknown| [unknown.host.clone(), unknown.cause.clone()]);
        table(out, "unknown", "Unknown hosts, which may be frozen", &["Host", "Cause"], unknown.collect())?;
        self.findings(out)?;
        self.coverage(summary, out)?;
        writeln!(out, "<script>{SCRIPT}</script></body></html>")
    }
}
