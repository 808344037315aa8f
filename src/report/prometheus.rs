//! Gauges for node_exporter's textfile collector.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::Report;
use crate::audit::{HostReport, Summary};
use crate::exemption::{State, Verdict};
use crate::policy::Field;
use crate::text::printable;

/// By their labels, since a series may appear only once.
type Series = BTreeMap<String, i64>;

#[derive(Default)]
pub struct Prometheus {
    states: [i64; 3],
    since: Series,
    expiry: Series,
    unknown: Series,
}

fn labels(pairs: &[(&str, &str)]) -> String {
    let pair = |(name, value): &(&str, &str)| {
        format!("{name}=\"{}\"", printable(value).replace('\\', "\\\\").replace('"', "\\\""))
    };
    format!("{{{}}}", pairs.iter().map(pair).collect::<Vec<_>>().join(","))
}

impl Report for Prometheus {
    fn add(&mut self, report: &HostReport, _: &mut dyn Write) -> io::Result<()> {
        let Some((host, judgement)) = report.host.as_ref().zip(report.judgement.as_ref()) else {
            return Ok(());
        };
        if judgement.verdict == Verdict::Unknown {
            self.unknown.insert(labels(&[("host", host)]), 1);
        }
        for exemption in &judgement.exemptions {
            self.states[exemption.state as usize] += 1;
            let ticket = exemption.text(Field::Ticket).unwrap_or_default();
            let labels = labels(&[
                ("host", host),
                ("key", &exemption.key),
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
        let states =
            State::ALL.map(|state| (labels(&[("state", state.name())]), self.states[state as usize]));
        let finding = |rule, severity| labels(&[("rule", rule), ("severity", severity)]);
        // A zero for each rule lets an alert resolve.
        let mut findings: Series =
            crate::rules::all().map(|rule| (finding(rule.name, rule.severity.name()), 0)).collect();
        findings.extend(
            summary
                .by_rule
                .iter()
                .map(|((severity, rule), tally)| (finding(rule, severity.0.name()), tally.findings as i64)),
        );
        let observed = summary.observed.map_or(summary.as_of, |(oldest, _)| oldest);
        for (name, help, series) in [
            ("hosts", "Hosts by verdict.", &Series::from(hosts)),
            ("exemptions", "Exemptions by state.", &Series::from(states)),
            ("findings", "Findings by rule and severity.", &findings),
            (
                "unseen",
                "Hosts, directories and scripts that could not be looked at.",
                &Series::from([(String::new(), summary.unseen.len() as i64)]),
            ),
            ("host_unknown", "A host whose verdict is unknown.", &self.unknown),
            ("exemption_since_timestamp_seconds", "When an exemption began.", &self.since),
            ("exemption_expiry_timestamp_seconds", "When an exemption expires.", &self.expiry),
            (
                "data_timestamp_seconds",
                "When the oldest of the data was collected.",
                &Series::from([(String::new(), observed.as_second())]),
            ),
        ] {
            writeln!(out, "# HELP factsd_{name} {help}\n# TYPE factsd_{name} gauge")?;
            series.iter().try_for_each(|(labels, value)| writeln!(out, "factsd_{name}{labels} {value}"))?;
        }
        Ok(())
    }
}
