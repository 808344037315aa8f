//! The tables of an assessment, in the order in which they are read.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use crate::audit::host::HostReport;
use crate::audit::register::Register;
use crate::audit::summary::Summary;
use crate::history::figures::Counts;
use crate::history::span::History;
use crate::packages::state::Part;
use crate::policy::rule_name::{RuleName, Severity};
use crate::report::grouped::{Group, Groups};
use crate::report::tables::document::Section;
use crate::report::tables::document::SectionKind::{self, Details, Figures, Records};
use crate::report::tables::table::{Cell, Column, Table};
use crate::report::{history, patching, register};
use crate::rules::finding::Finding;

const NONE: &str = "None.";
const NONE_KNOWN: &str = "None is known, but not everything could be seen.";

pub struct ListedHost {
    name: String,
    /// For one that only the history has, why it has none.
    verdict: &'static str,
    groups: Vec<String>,
    calendar: Option<usize>,
}

pub struct ListedFinding {
    host: Option<String>,
    rule: RuleName,
    severity: Severity,
    path: String,
    position: Option<(usize, usize)>,
    key: Option<String>,
    message: String,
    help: String,
}

const HOSTS: &[Column<ListedHost>] = &[
    ("host", "", |host| Cell::of(&host.name)),
    ("verdict", "", |host| Cell::of(host.verdict)),
    ("groups", "", |host| Cell::of_all(&host.groups)),
    ("calendar", "", |host| Cell::count_of(host.calendar)),
];

const FINDINGS: &[Column<ListedFinding>] = &[
    ("host", "", |finding| Cell::text(finding.host.as_ref())),
    ("severity", "", |finding| Cell::of(finding.severity)),
    ("rule", "", |finding| Cell::of(finding.rule)),
    ("message", "", |finding| Cell::of(&finding.message)),
    ("path", "", |finding| Cell::of(&finding.path)),
    ("line", "", |finding| Cell::count_of(finding.position.unzip().0)),
    ("column", "", |finding| Cell::count_of(finding.position.unzip().1)),
    ("key", "", |finding| Cell::text(finding.key.as_ref())),
    ("help", "", |finding| Cell::of(&finding.help)),
];

impl ListedHost {
    pub fn of(report: &HostReport, calendar: Option<usize>) -> Self {
        let verdict = report.judgement.verdict().name();
        Self { name: report.host.clone(), verdict, groups: report.groups.clone(), calendar }
    }
}

impl ListedFinding {
    pub fn of(finding: &Finding, host: Option<&str>) -> Self {
        let Finding { rule, severity, path, position, key, message, help, .. } = finding.clone();
        Self { host: host.map(String::from), rule, severity, path, position, key, message, help }
    }
}

impl Section {
    fn new(id: &'static str, title: &'static str, table: Table, if_empty: &'static str) -> Self {
        Self { id, title, about: "", table, if_empty, kind: Records }
    }

    fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    fn of_kind(self, kind: SectionKind) -> Self {
        Self { kind, ..self }
    }
}

pub fn of_the_present(register: &Register, summary: &Summary) -> Vec<Section> {
    let none = if register.unknown.is_empty() && summary.unknown.is_empty() { NONE } else { NONE_KNOWN };
    let not_read = "Not checked, since no host's patch state was read.";
    let no_holds = match register.patching.iter().any(|host| host.is_read) {
        false => not_read,
        true if summary.has_read(Part::Holds) => none,
        true => NONE_KNOWN,
    };
    let no_overrides =
        if summary.shows_overrides() { none } else { "None is known, but stored facts cannot show one." };
    let shared = SectionKind::Summary { of: "holds-by-host", by: &["package", "kind", "state", "ticket"] };
    vec![
        Section::new("register", "Register", register::exemption_table(&register.exemptions), none)
            .about("Each freeze that stands, with the most security updates behind it first."),
        Section::new("unknown", "Unknown hosts", Table::of("", register::UNKNOWN, &register.unknown), NONE)
            .about("Any of these may be frozen."),
        Section::new(
            "out-of-sight",
            "Freezes out of sight",
            register::exemption_table(&register.out_of_sight),
            none,
        )
        .about("What unknown hosts had when they were last seen. Nothing shows that these have ended."),
        Section::new("calendar", "Calendar", register::calendar_table(register), NONE)
            .about("The policy's freezes of whole groups."),
        Section::new("overrides", "Overrides in force", register::override_table(register), no_overrides)
            .about("Each lets changes past a host's freezes for a short time."),
        Section::new("holds", "Held packages", patching::shared_holds(&register.holds), no_holds)
            .about("A hold keeps a package back, and blocks no play.")
            .of_kind(shared),
        Section::new(
            "holds-by-host",
            "Holds by host",
            Table::of("", patching::HOLDS, &register.holds),
            no_holds,
        )
        .of_kind(Details),
        Section::new("patching", "Patch state", patching::by_updates_waiting(&register.patching), not_read)
            .about("The hosts whose packages were read. An empty cell is not known."),
    ]
}

pub fn of_the_findings(findings: &[ListedFinding], groups: &mut Groups, summary: &Summary) -> [Section; 3] {
    let none = if summary.unknown.is_empty() { "None, by the rules that could run." } else { NONE_KNOWN };
    [
        Section::new("rules", "Findings by rule", by_rule(groups), none).about("Findings are about what stands now. The freezes in the period have the faults of past approvals.")
            .of_kind(SectionKind::Summary { of: "findings", by: &["rule", "severity", "key"] }),
        Section::new("findings-by-host", "Findings by host", by_host(findings), none)
            .of_kind(SectionKind::Summary { of: "findings", by: &["host"] }),
        Section::new("findings", "Findings", Table::of("", FINDINGS, findings), none).of_kind(Details),
    ]
}

fn by_rule(groups: &mut Groups) -> Table {
    let columns: &[Column<Group>] = &[
        ("rule", "Rule", |group| Cell::of(group.first.rule)),
        ("severity", "Severity", |group| Cell::of(group.first.severity)),
        ("hosts", "Hosts", |group| Cell::count(group.hosts)),
        ("key", "", |group| Cell::text(group.first.key.as_ref())),
        ("", "Where", |group| Cell::of(group.first.key.as_ref().unwrap_or(&group.first.path))),
        ("example", "For example", |group| Cell::of_all(group.variants.keys())),
        ("help", "How to mend it", |group| Cell::of(&group.first.help)),
    ];
    Table::of("", columns, groups.sorted())
}

fn by_host(findings: &[ListedFinding]) -> Table {
    let mut hosts = IndexMap::<_, Vec<&ListedFinding>>::new();
    for finding in findings.iter().filter(|finding| finding.host.is_some()) {
        hosts.entry(&finding.host).or_default().push(finding);
    }
    let columns: &[Column<Vec<&ListedFinding>>] = &[
        ("host", "Host", |its| Cell::text(its[0].host.as_ref())),
        ("severity", "Severity", |its| Cell::text(its.iter().map(|finding| finding.severity).max())),
        ("findings", "Findings", |its| Cell::count(its.len())),
        ("rules", "Rules", |its| {
            Cell::of_all(IndexSet::<_>::from_iter(its.iter().map(|finding| finding.rule)))
        }),
    ];
    Table::of("", columns, hosts.values())
}

pub fn of_the_past(history: &History, trend: &[Counts]) -> Vec<Section> {
    let none = if history.gaps.is_empty() { NONE } else { "None is known, but the evidence has gaps." };
    let of_packages = "None is known. Only the surveys that read a host's patch state can show one.";
    let ended_holds = history.holds.iter().filter(|hold| hold.period.ended.is_some());
    vec![
        Section::new("months", "Months", history::month_table(history), NONE)
            .about("What the surveys show. A renewal ends one freeze and opens another. With no survey, a month may lack some.")
            .of_kind(Figures),
        Section::new("periods", "Freezes in the period", history::period_table(history), none)
            .about("Each freeze under one ticket. A date after \"by\" is known only to within a survey."),
        Section::new("past-overrides", "Overrides in the period", history::override_table(history), none),
        Section::new("ended-holds", "Ended holds", Table::of("", patching::HOLDS, ended_holds), of_packages),
        Section::new(
            "changed",
            "Changed while frozen",
            Table::of("", patching::BREACHES, &history.breaches),
            of_packages,
        )
        .about("The packages that changed while a freeze blocked that, with no override."),
        Section::new("gaps", "Gaps", Table::of("", history::GAPS, &history.gaps), NONE)
            .about("The times for which there is no evidence."),
        Section::new("surveys", "Surveys", Table::of("", history::COUNTS, trend), NONE)
            .about(
                "The counts at each survey, judged without tickets. The last row has those of this report.",
            )
            .of_kind(Figures),
    ]
}

pub fn of_the_hosts(mut hosts: Vec<ListedHost>, history: Option<&History>) -> Section {
    let present: HashSet<&str> = hosts.iter().map(|host| host.name.as_str()).collect();
    let only_in_history =
        history.iter().flat_map(|history| &history.hosts).filter(|host| !present.contains(&*host.name));
    let only_in_history: Vec<ListedHost> = only_in_history
        .map(|host| {
            let verdict = if host.has_left { "retired" } else { "out-of-scope" };
            ListedHost { name: host.name.clone(), verdict, groups: host.groups.clone(), calendar: None }
        })
        .collect();
    hosts.extend(only_in_history);
    Section::new("hosts", "Hosts", Table::of("", HOSTS, &hosts), NONE)
        .about("Every host, with the number of its calendar. One that is retired or out of scope is not counted.")
        .of_kind(Details)
}
