//! Gauges for node_exporter's textfile collector.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::findings::Report;
use super::judged_by;
use crate::audit::host::HostReport;
use crate::audit::summary::Summary;
use crate::freeze::judge::exemption::State;
use crate::freeze::judge::judgement::Verdict;
use crate::history::holds::JudgedHold;
use crate::packages::state::Part;
use crate::parse::text::printable;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::registry;
use crate::rules::rule::{Needs, Rule};
use crate::rules::settled::Findings;

/// By their labels, since a series may appear only once.
type Series = BTreeMap<String, i64>;

#[derive(Default)]
pub struct Prometheus {
    states: BTreeMap<State, i64>,
    overrides: i64,
    since: Series,
    expiry: Series,
    unknown: Series,
    holds: Series,
    hold_since: Series,
    pending: Series,
    last_patched: Series,
    metadata: Series,
    reboot: Series,
}

fn labels(pairs: &[(&str, &str)]) -> String {
    let pair = |(name, value): &(&str, &str)| {
        format!("{name}=\"{}\"", printable(value).replace('\\', "\\\\").replace('"', "\\\""))
    };
    format!("{{{}}}", pairs.iter().map(pair).collect::<Vec<_>>().join(","))
}

fn gauge(out: &mut dyn Write, name: &str, help: &str, series: &Series) -> io::Result<()> {
    writeln!(out, "# HELP factsd_{name} {help}\n# TYPE factsd_{name} gauge")?;
    for (labels, value) in series {
        writeln!(out, "factsd_{name}{labels} {value}")?;
    }
    Ok(())
}

fn single(value: i64) -> Series {
    Series::from([(String::new(), value)])
}

fn findings_by_rule(summary: &Summary) -> Series {
    let labels_of = |rule: RuleName, severity: Severity| {
        labels(&[("rule", rule.as_str()), ("severity", severity.name())])
    };
    // A zero lets an alert resolve, so a rule that could not run has none.
    let not_checked = summary.not_checked();
    let has_run = |rule: &&Rule| {
        !summary.origins.is_empty()
            && rule.needs != Needs::Plays
            && !not_checked.contains(&rule.name.as_str())
    };
    let mut series: Series =
        registry::all().filter(has_run).map(|rule| (labels_of(rule.name, rule.severity), 0)).collect();
    for ((severity, rule), tally) in &summary.by_rule {
        series.insert(labels_of(*rule, severity.0), tally.findings as i64);
    }
    series
}

impl Prometheus {
    /// What is not known of a host has no series, so that it is not taken for a zero.
    fn add_packages(&mut self, HostReport { host, packages, holds, .. }: &HostReport) {
        for JudgedHold { period, state, .. } in holds {
            let (kind, state) = (period.hold.kind.to_string(), state.to_string());
            *self.holds.entry(labels(&[("state", &state)])).or_default() += 1;
            let labels = labels(&[
                ("host", host),
                ("package", &period.hold.package),
                ("kind", &kind),
                ("state", &state),
            ]);
            self.hold_since.insert(labels, period.since.as_second());
        }
        let Some(packages) = packages else { return };
        if packages.is_read(Part::Holds) {
            ["active", "stale"]
                .iter()
                .for_each(|state| _ = self.holds.entry(labels(&[("state", state)])).or_default());
        }
        let of_host = |value: i64| (labels(&[("host", host)]), value);
        self.pending.extend(packages.pending_count().map(|number| of_host(number as i64)));
        self.last_patched.extend(packages.last_patched.map(|time| of_host(time.as_second())));
        self.metadata.extend(packages.metadata_date.map(|time| of_host(time.as_second())));
        self.reboot.extend(packages.reboot_pending.map(|is| of_host(is.into())));
    }
}

impl Report for Prometheus {
    /// They are only counted, and the summary has the counts.
    fn add_findings(&mut self, _: Option<&str>, _: &Findings, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }

    fn add_host(
        &mut self,
        report @ HostReport { host, judgement, .. }: &HostReport,
        _: &mut dyn Write,
    ) -> io::Result<()> {
        self.add_packages(report);
        self.overrides += i64::from(judgement.overriding.is_some());
        if judgement.verdict() == Verdict::Unknown {
            self.unknown.insert(labels(&[("host", host)]), 1);
        }
        for exemption in &judgement.exemptions {
            *self.states.entry(exemption.state).or_default() += 1;
            let ticket = exemption.text(Field::Ticket).unwrap_or_default();
            let labels = labels(&[
                ("host", host),
                ("key", exemption.key()),
                ("ticket", ticket),
                ("state", exemption.state.name()),
            ]);
            self.since.extend(exemption.start.map(|(start, _)| (labels.clone(), start.as_second())));
            self.expiry.extend(exemption.expires().map(|expires| (labels, expires.end().as_second())));
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        let hosts = Verdict::ALL
            .map(|verdict| (labels(&[("verdict", verdict.name())]), summary.hosts_with(verdict) as i64));
        let in_state = |state| self.states.get(&state).copied().unwrap_or(0);
        let states = State::ALL.map(|state| (labels(&[("state", state.name())]), in_state(state)));
        let unseen = single(summary.unknown.len() as i64);
        let oldest = summary
            .observed
            .map(|(oldest, _)| oldest)
            .or((!summary.origins.is_empty()).then_some(summary.as_of));
        let oldest = oldest
            .filter(|_| summary.downloaded == 0)
            .map(|oldest| single(oldest.as_second()))
            .unwrap_or_default();

        for line in judged_by::lines(&summary.judged_by) {
            writeln!(out, "# {}", printable(&line))?;
        }
        gauge(out, "hosts", "Hosts by verdict.", &hosts.into())?;
        gauge(out, "exemptions", "Exemptions by state.", &states.into())?;
        let out_of_sight = single(summary.unknown_exemptions as i64);
        gauge(
            out,
            "unknown_exemptions",
            "Freezes that are out of sight, and were never seen to end.",
            &out_of_sight,
        )?;
        if summary.shows_overrides() || self.overrides > 0 {
            gauge(out, "overrides", "Overrides in force.", &single(self.overrides))?;
        }
        gauge(out, "findings", "Findings by rule and severity.", &findings_by_rule(summary))?;
        gauge(out, "unseen", "Hosts, directories and scripts that could not be looked at.", &unseen)?;
        gauge(out, "host_unknown", "A host whose verdict is unknown.", &self.unknown)?;
        gauge(out, "exemption_since_timestamp_seconds", "When an exemption began.", &self.since)?;
        gauge(out, "exemption_expiry_timestamp_seconds", "When an exemption expires.", &self.expiry)?;
        for (name, help, series) in [
            ("holds", "Held packages by state.", &self.holds),
            ("hold_since_timestamp_seconds", "When a hold began.", &self.hold_since),
            ("pending_security_updates", "The packages that a security update waits for.", &self.pending),
            ("last_patched_timestamp_seconds", "When a package was last upgraded.", &self.last_patched),
            (
                "package_metadata_timestamp_seconds",
                "The date of the metadata that shows the updates.",
                &self.metadata,
            ),
            ("reboot_pending", "Whether a host must reboot to use what is installed.", &self.reboot),
        ] {
            if !series.is_empty() {
                gauge(out, name, help, series)?;
            }
        }
        gauge(out, "data_timestamp_seconds", "When the oldest of the data was collected.", &oldest)
    }
}
