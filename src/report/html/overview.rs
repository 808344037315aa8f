//! The head of the page, the filters, and the words that the page uses.

use maud::{Markup, html};

use super::section::badge;
use crate::parse::text::printable;
use crate::report::tables::document::{Cover, Tally};

const OF_A_HOST: &[(&str, &str)] = &[
    ("clear", "Nothing stops a change to it."),
    ("frozen", "A freeze or the calendar stops changes."),
    ("stale", "Only freezes that are stale or expired stop changes, and they still do."),
    ("unknown", "It was not reached, its data is old, or a fact that may hold a freeze cannot be read."),
    ("retired", "It has left the inventory, and only the history has it."),
    ("out-of-scope", "It matched the report's scope earlier in the period, and no longer does."),
];

const OF_AN_EXEMPTION: &[(&str, &str)] = &[
    ("active", "It is in force, and is neither stale nor expired."),
    ("scheduled", "It is not in force now."),
    (
        "stale",
        "It is older than the policy allows, its ticket is closed or unapproved, or a term cannot be read.",
    ),
    ("expired", "Its expiry has passed, and it still stops changes."),
    ("lifted", "It was removed."),
    ("renewed", "It was replaced by one under another ticket."),
    ("unknown", "It was never seen to end, and is no longer seen."),
];

pub fn head(cover: &Cover) -> Markup {
    html! {
        header {
            h1 { (cover.title) }
            dl { @for (label, words) in &cover.terms { dt { (label) } dd { (printable(words)) } } }
        }
        div #tiles { @for tally in &cover.counts { (tile(tally)) } }
    }
}

fn tile(tally: &Tally) -> Markup {
    html! {
        div {
            h2 { (tally.title) ": " (tally.total()) }
            dl {
                @for (word, number) in &tally.by_state {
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
            label { "Host, ticket or person" input type="search" name="search" autocomplete="off"; }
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
    html! {
        @for (title, words) in [("A host", OF_A_HOST), ("An exemption", OF_AN_EXEMPTION)] {
            h3 { (title) }
            dl { @for (word, meaning) in words { dt { (badge(word)) } dd { (meaning) } } }
        }
    }
}
