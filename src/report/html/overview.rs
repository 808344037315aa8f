//! The headline counts, the filters, and the words that the page uses.

use maud::{Markup, html};

use super::section::{badge, section};
use crate::audit::summary::Summary;
use crate::freeze::judge::exemption::State;
use crate::freeze::judge::judgement::Verdict;
use crate::freeze::judge::row::Row;
use crate::policy::rule_name::Severity;

const OF_A_HOST: &[(&str, &str)] = &[
    ("clear", "Nothing stops a change to it."),
    ("frozen", "An exemption or the calendar stops changes, even if that exemption is stale or expired."),
    ("unknown", "It was not reached, its data is old, or a fact that may hold a freeze cannot be read."),
];

const OF_AN_EXEMPTION: &[(&str, &str)] = &[
    ("active", "It is in force, and in order."),
    ("scheduled", "It is not in force now."),
    (
        "stale",
        "It is older than the policy allows, its ticket is closed or unapproved, or a term cannot be read.",
    ),
    ("expired", "Its expiry has passed, and it still stops changes."),
    ("lifted", "It was removed. A date after \"by\" is known only to within a survey."),
    ("renewed", "It was replaced by one under another ticket."),
];

/// The page keeps the word `stale` for exemptions, so a host with that verdict is frozen here.
pub fn status(verdict: Verdict) -> &'static str {
    if verdict == Verdict::Stale { Verdict::Frozen.name() } else { verdict.name() }
}

pub fn tiles(summary: &Summary, rows: &[Row]) -> Markup {
    let hosts = [
        ("clear", summary.hosts_with(Verdict::Clear)),
        ("frozen", summary.hosts_with(Verdict::Frozen) + summary.hosts_with(Verdict::Stale)),
        ("unknown", summary.hosts_with(Verdict::Unknown)),
    ];
    let exemptions = [State::Active, State::Scheduled, State::Stale, State::Expired]
        .map(|state| (state.name(), rows.iter().filter(|row| row.state == state).count()));
    let findings = [Severity::Error, Severity::Warning, Severity::Note]
        .map(|severity| (severity.name(), summary.count(severity)));
    html! {
        div #tiles { (tile("Hosts", &hosts)) (tile("Exemptions", &exemptions)) (tile("Findings", &findings)) }
    }
}

fn tile(title: &str, counts: &[(&str, usize)]) -> Markup {
    let total: usize = counts.iter().map(|(_, number)| number).sum();
    html! {
        div {
            h2 { (title) ": " (total) }
            dl {
                @for (word, number) in counts {
                    div class=[(*number > 0).then_some(word)] { dt { (word) } dd { (number) } }
                }
            }
        }
    }
}

/// The script fills the lists, and shows the form.
pub fn filters() -> Markup {
    html! {
        form #filters hidden {
            label { "Host or ticket" input type="search" name="search" autocomplete="off"; }
            @for (name, label) in [("state", "State"), ("owner", "Owner"), ("group", "Group"), ("rule", "Rule")] {
                label { (label) select name=(name) { option value="" { "any" } } }
            }
            a href="#" { "Show all" }
        }
        p #filtered role="status" {}
        div #cards {}
    }
}

pub fn legend() -> Markup {
    let content = html! {
        @for (title, words) in [("A host", OF_A_HOST), ("An exemption", OF_AN_EXEMPTION)] {
            h3 { (title) }
            dl { @for (word, meaning) in words { dt { (badge(word)) } dd { (meaning) } } }
        }
        p { "An override lets changes past a host's exemptions for a short time, under a ticket of its own." }
    };
    section("legend", "Legend", content)
}
