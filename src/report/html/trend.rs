//! How the numbers have changed from survey to survey.

use maud::{Markup, html};

use super::section::section;
use crate::history::figures::Counts;
use crate::parse::time;
use crate::report::tables::table::{Cell, Column};

/// More columns than this leave no room for their numbers on a phone.
const MOST: usize = 14;

pub const SURVEYS: &[Column<Counts>] = &[
    ("", "Survey", |counts| Cell::Day(time::date(counts.time))),
    ("", "Hosts", |counts| Cell::count(counts.hosts)),
    ("", "Clear", |counts| Cell::count(counts.clear)),
    ("", "Frozen", |counts| Cell::count(counts.frozen + counts.stale)),
    ("", "Unknown", |counts| Cell::count(counts.unknown)),
    ("", "Exemptions", |counts| Cell::count(counts.exemptions)),
    ("", "Stale or expired", |counts| Cell::count(counts.overdue)),
];

/// `counts` are oldest first.
pub fn chart(counts: &[Counts]) -> Markup {
    if counts.len() < 2 {
        return html! {};
    }
    let step = (counts.len() - 1).div_ceil(MOST - 1);
    let shown: Vec<&Counts> = counts.iter().rev().step_by(step).rev().collect();
    let tallest = shown.iter().map(|counts| counts.exemptions).max().unwrap_or(0).max(1);
    let height = |number: usize| format!("height:{:.1}px", number as f64 * 90.0 / tallest as f64);
    let content = html! {
        p {
            "The exemptions in each survey. The red part of a column is those that were stale or expired."
            @if step > 1 { " One survey in " (step) " is drawn." }
        }
        div .columns {
            @for counts in &shown {
                div title={ (time::date(counts.time)) ": " (counts.overdue) " of " (counts.exemptions) } {
                    (counts.exemptions)
                    i .active style=(height(counts.exemptions - counts.overdue)) {}
                    i .expired style=(height(counts.overdue)) {}
                }
            }
        }
        div .axis { span { (time::date(shown[0].time)) } span { (time::date(counts[counts.len() - 1].time)) } }
    };
    section("trend", "Trend", content)
}
