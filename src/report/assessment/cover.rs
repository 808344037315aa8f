//! What stands at the head of an assessment: its period, its scope, its counts and how far it can be trusted.

use crate::audit::register::Register;
use crate::audit::summary::Summary;
use crate::freeze::judge::exemption::State;
use crate::freeze::judge::judgement::Verdict;
use crate::history::figures::Counts;
use crate::history::holds::HoldState;
use crate::history::span::History;
use crate::packages::state::Part;
use crate::parse::text::count;
use crate::parse::time;
use crate::policy::rule_name::Severity;
use crate::report::tables::document::{Cover, Tally};
use crate::report::{judged_by, patching, text};
use crate::survey::chain::Verification;

/// The tables, or `factsd verify`, list the rest.
const MOST_PROBLEMS: usize = 5;

pub fn of(register: &Register, summary: &Summary, past: Option<&(History, Verification)>) -> Cover {
    let date = time::date(summary.as_of);
    let (period, chain) = match past {
        Some((history, verification)) => (period(history), chain(verification)),
        None => (
            format!("{date} alone, since only surveys show the past."),
            "None, since no source is a survey.".into(),
        ),
    };
    let mut terms = vec![("Period", period), ("Scope", scope(summary))];
    terms.extend(text::data_age(summary).map(|age| ("Data", age)));
    terms.push(("Chain of surveys", chain));
    terms.extend(patching::most_dangerous(register).map(|words| ("Most dangerous", format!("The {words}"))));
    Cover {
        title: format!("Patch exemptions as of {date}"),
        terms,
        counts: counts(register, summary),
        coverage: coverage(register, summary),
        judged_by: judged_by::all_lines(&summary.judged_by),
    }
}

fn period(history: &History) -> String {
    let (start, until) = (time::date(history.start()), time::date(history.until));
    let gaps = if history.gaps.is_empty() { "no gap".into() } else { count(history.gaps.len(), "gap") };
    format!("{start} to {until}, with {} and {gaps} in the evidence.", count(history.counts.len(), "survey"))
}

fn scope(summary: &Summary) -> String {
    let mut lines = judged_by::scope_lines(&summary.judged_by);
    if summary.judged_by.selection.is_none() {
        lines.insert(0, "Every host of the sources".into());
    }
    let missing = summary.unknown.iter().filter(|unknown| unknown.host.is_empty()).take(MOST_PROBLEMS);
    let missing: String = missing.map(|unknown| format!(" Not seen: {unknown}.")).collect();
    format!("{}: {}.{missing}", lines.join(". "), count(summary.hosts, "host"))
}

fn chain(verification: &Verification) -> String {
    let Verification { surveys, problems, newest, archived } = verification;
    let surveys = count(surveys.len(), "survey");
    let finding = match (problems.len(), verification.unchained().count()) {
        (0, 0) if verification.surveys.len() == 1 => "Not checked, since one survey is no chain.".into(),
        (0, 0) => format!("It holds: there is no sign of an edit in {surveys}."),
        (0, unchained) => {
            format!("Incomplete: no later survey holds the hash of {unchained} of the {surveys}.")
        }
        (number, _) => {
            let named: Vec<String> = problems.iter().take(MOST_PROBLEMS).map(ToString::to_string).collect();
            format!(
                "Broken: `factsd verify` finds {} in {surveys}. {}.",
                count(number, "problem"),
                named.join("; ")
            )
        }
    };
    let hash = newest.as_ref().map(|newest| {
        format!(" Only a copy of its hash, kept elsewhere, vouches for the newest: {}.", newest.sha256)
    });
    let earlier = if archived.is_empty() { "" } else { " Earlier surveys were taken, and are not here." };
    finding + earlier + &hash.unwrap_or_default()
}

fn counts(register: &Register, summary: &Summary) -> Vec<Tally> {
    let hosts = Verdict::ALL.map(|verdict| (verdict.name(), summary.hosts_with(verdict)));
    let exemptions = [State::Active, State::Scheduled, State::Stale, State::Expired]
        .map(|state| (state.name(), register.exemptions.iter().filter(|row| row.state == state).count()));
    let holds = [HoldState::Active, HoldState::Stale, HoldState::Unknown]
        .map(|state| (state.into(), register.holds.iter().filter(|hold| hold.state == state).count()));
    let findings = Severity::WORST_FIRST.map(|severity| (severity.name(), summary.count(severity)));

    let tally = |title, by_state: &[_]| Tally { title, by_state: by_state.into() };
    let mut all = vec![
        tally("Hosts", &hosts),
        tally("Exemptions", &exemptions),
        tally("Findings", &findings),
        tally("Freezes out of sight", &[("unknown", summary.unknown_exemptions)]),
    ];
    if summary.shows_overrides() || !register.overrides.is_empty() {
        all.push(tally("Overrides in force", &[("active", register.overrides.len())]));
    }
    if summary.packages_read.contains_key(&Part::Holds) || !register.holds.is_empty() {
        all.push(tally("Holds", &holds));
    }
    all
}

fn coverage(register: &Register, summary: &Summary) -> Vec<String> {
    let mut lines = vec![format!("{} read.", count(summary.facts, "fact"))];
    lines.extend(register.unlisted(summary).map(|unknown| format!("Not seen: {unknown}")));
    let not_checked = summary.not_checked();
    if !not_checked.is_empty() {
        lines.push(format!("Not checked, or not on every host: {}.", not_checked.join(", ")));
    }
    lines.extend(text::partly_checked(summary));
    if summary.ignored > 0 {
        lines.push(format!("The policy hides {}.", count(summary.ignored, "finding")));
    }
    lines
}

/// The counts of each survey, and last those of this report if time or the tickets have changed them since.
pub fn trend(history: &History, register: &Register, summary: &Summary) -> Vec<Counts> {
    let now = Counts {
        survey: "this report".into(),
        time: history.until,
        hosts: summary.hosts,
        clear: summary.hosts_with(Verdict::Clear),
        frozen: summary.hosts_with(Verdict::Frozen),
        stale: summary.hosts_with(Verdict::Stale),
        unknown: summary.hosts_with(Verdict::Unknown),
        exemptions: register.exemptions.len(),
        overdue: register.exemptions.iter().filter(|row| row.state.is_overdue()).count(),
        unknown_exemptions: summary.unknown_exemptions,
    };
    let is_the_same =
        |last: &Counts| *last == Counts { survey: last.survey.clone(), time: last.time, ..now.clone() };
    let mut trend = history.counts.clone();
    if !trend.last().is_some_and(is_the_same) {
        trend.push(now);
    }
    trend
}
