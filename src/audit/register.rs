//! The register: who is exempt, since when, until when and under which ticket, and who is unknown.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

use super::host::HostReport;
use super::summary::Summary;
use crate::freeze::judge::exemption::{Exemption, State};
use crate::freeze::judge::judgement::Verdict;
use crate::freeze::judge::outlook::Calendar;
use crate::freeze::judge::overriding::Override;
use crate::freeze::judge::row::Row;
use crate::freeze::judge::ticket::TicketState;
use crate::history::holds::{HoldState, JudgedHold};
use crate::packages::state::{Part, PatchState};
use crate::policy::action::Action;
use crate::policy::rule_name::Severity;
use crate::rules::settled::Findings;
use crate::sources::unknown::Unknown;

/// These fields are public: add, and never rename.
#[derive(Default, Serialize)]
pub struct Register {
    /// Those with the most security updates behind them come first, then the worst, then the oldest.
    pub exemptions: Vec<Row>,
    /// The unknown hosts, then whatever else was not seen, under an empty name.
    pub unknown: Vec<UnknownHost>,
    pub clear: Vec<String>,
    pub calendar: Vec<Blackout>,
    /// The hosts that nothing but the calendar freezes, and that so have no row.
    pub frozen_by_calendar: Vec<String>,
    pub overrides: Vec<HostOverride>,
    pub patching: Vec<HostPatching>,
    /// In the order of the exemptions.
    #[serde(skip)]
    pub holds: Vec<JudgedHold>,
    /// Those of the unknown hosts' `last_exemptions` that are not among the `exemptions`.
    #[serde(skip)]
    pub out_of_sight: Vec<Row>,
    /// Each policy's calendar, with the number of hosts that share it.
    #[serde(skip)]
    calendars: IndexMap<usize, (Arc<Calendar>, usize)>,
}

/// An entry of the policy's calendar.
#[derive(Serialize)]
pub struct Blackout {
    #[serde(flatten)]
    pub row: Row,
    pub hosts: usize,
    /// The number of each calendar that has it.
    #[serde(skip)]
    pub calendars: Vec<usize>,
}

#[derive(Serialize)]
pub struct HostOverride {
    pub host: String,
    #[serde(flatten)]
    pub terms: Override,
    pub ticket_state: Option<&'static str>,
}

#[derive(Clone, Serialize)]
pub struct UnknownHost {
    #[serde(flatten)]
    pub unknown: Unknown,
    /// When its freezes could last be read, and those freezes, judged as of the report.
    pub last_seen: Option<Timestamp>,
    pub last_exemptions: Vec<Row>,
}

#[derive(Default, Serialize)]
pub struct HostPatching {
    pub host: String,
    pub last_patched: Option<Timestamp>,
    pub pending_security: Option<usize>,
    pub metadata_date: Option<Timestamp>,
    pub reboot_pending: Option<bool>,
    /// Why each part is null, or may lack something.
    pub not_checked: BTreeMap<Part, String>,
    /// False if the source has no patch state of the host.
    pub is_read: bool,
}

impl HostPatching {
    fn of(host: &str, packages: Option<&PatchState>) -> Self {
        let Some(packages) = packages else { return Self { host: host.into(), ..Self::default() } };
        let PatchState { last_patched, metadata_date, reboot_pending, .. } = *packages;
        let (pending_security, not_checked) = (packages.pending_count(), packages.unread.clone());
        Self {
            host: host.into(),
            last_patched,
            pending_security,
            metadata_date,
            reboot_pending,
            not_checked,
            is_read: true,
        }
    }
}

impl Register {
    pub fn add(&mut self, report: &HostReport, now: Timestamp) {
        let HostReport { host, judgement, findings, hidden, last_seen, packages, holds, .. } = report;
        let patching = HostPatching::of(host, packages.as_deref());
        let row = |exemption: &Exemption| {
            let blocks_packages = Action::overlap(&exemption.terms.only, &[Action::Packages]);
            Row {
                pending_security: patching.pending_security.filter(|_| blocks_packages),
                faults: faults_of(exemption, findings),
                ..Row::new(host, exemption, now)
            }
        };
        self.holds.extend_from_slice(holds);
        self.exemptions.extend(judgement.exemptions.iter().map(row));
        self.out_of_sight.extend(hidden.iter().map(row));
        if !judgement.calendar.is_empty() {
            self.calendars
                .entry(Arc::as_ptr(&judgement.calendar).addr())
                .or_insert((judgement.calendar.clone(), 0))
                .1 += 1;
        }
        if let Some(terms) = judgement.overriding.clone() {
            let ticket_state = report.ticket_of_override.map(TicketState::name);
            self.overrides.push(HostOverride { host: host.clone(), terms, ticket_state });
        }
        let verdict = judgement.verdict();
        // A freeze that is out of sight is listed even if another keeps its host frozen.
        if verdict == Verdict::Unknown || !hidden.is_empty() {
            let causes: Vec<String> = judgement.problems.iter().map(ToString::to_string).collect();
            let last_exemptions = judgement.exemptions.iter().chain(hidden).map(row).collect();
            self.unknown.push(UnknownHost {
                unknown: Unknown::new(host, causes.join("; ")),
                last_seen: *last_seen,
                last_exemptions,
            });
        } else if verdict == Verdict::Clear {
            self.clear.push(host.clone());
        } else if !judgement.exemptions.iter().any(|exemption| exemption.blocks(&[])) {
            self.frozen_by_calendar.push(host.clone());
        }
        self.patching.push(patching);
    }

    /// Of a host that has been added. Hosts that share a policy share a number, and the first is 1.
    pub fn number_of_calendar(&self, report: &HostReport) -> Option<usize> {
        self.calendars.get_index_of(&Arc::as_ptr(&report.judgement.calendar).addr()).map(|index| index + 1)
    }

    /// Call it once every host is added.
    pub fn finish(&mut self, summary: &Summary) {
        let waiting = |row: &Row| row.pending_security.filter(|_| row.state != State::Scheduled).unwrap_or(0);
        self.exemptions.sort_by_key(|row| (Reverse(waiting(row)), row.state, row.since.is_none(), row.since));
        self.holds
            .sort_by_key(|hold| (Reverse(hold.pending_security.unwrap_or(0)), hold.state, hold.period.since));
        let of_no_host = summary.unknown.iter().filter(|unknown| unknown.host.is_empty()).cloned();
        self.unknown.extend(of_no_host.map(|unknown| UnknownHost {
            unknown,
            last_seen: None,
            last_exemptions: Vec::new(),
        }));

        // Policies that differ may still share an entry.
        let mut entries = IndexMap::new();
        for (number, (calendar, hosts)) in (1..).zip(self.calendars.values()) {
            for entry in calendar.iter() {
                let row = Row { key: "calendar".into(), ..Row::new("", entry, summary.as_of) };
                let entry = entries.entry(serde_json::json!(row).to_string());
                let entry = entry.or_insert(Blackout { row, hosts: 0, calendars: Vec::new() });
                entry.hosts += hosts;
                entry.calendars.push(number);
            }
        }
        self.calendar = entries.into_values().collect();
    }

    /// Those that are known, and those that unknown hosts had when they were last seen.
    pub fn all_rows(&self) -> impl Iterator<Item = &Row> {
        self.exemptions.iter().chain(self.unknown.iter().flat_map(|unknown| &unknown.last_exemptions))
    }

    pub fn tickets(&self) -> impl Iterator<Item = &str> {
        self.all_rows()
            .map(|row| &row.ticket)
            .chain(self.holds.iter().map(|hold| &hold.ticket))
            .flatten()
            .chain(self.overrides.iter().map(|lasting| &lasting.terms.ticket))
            .map(String::as_str)
    }

    pub fn has_overdue(&self) -> bool {
        self.exemptions.iter().any(|row| row.state.is_overdue())
            || self.holds.iter().any(|hold| hold.state == HoldState::Stale)
    }

    /// What was not seen of the hosts that are not listed as unknown.
    pub fn unlisted<'a>(&self, summary: &'a Summary) -> impl Iterator<Item = &'a Unknown> {
        let listed: HashSet<&String> = self.unknown.iter().map(|listed| &listed.unknown.host).collect();
        summary.unknown.iter().filter(move |unknown| !listed.contains(&unknown.host))
    }
}

fn faults_of(exemption: &Exemption, findings: &Findings) -> Vec<String> {
    let about_it = findings.iter().filter(|finding| {
        finding.severity >= Severity::Warning
            && finding.path == exemption.path
            && finding.key.as_deref() == Some(exemption.key())
    });
    about_it
        .map(|finding| finding.message.trim_start_matches(&exemption.title()).trim_start().into())
        .collect()
}
