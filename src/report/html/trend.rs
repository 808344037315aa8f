//! How the numbers have changed from survey to survey.

use maud::{Markup, html};

use super::section::section;
use crate::history::figures::Counts;
use crate::parse::text::count;
use crate::parse::time;

/// More columns than this leave no room for their numbers on a phone.
const MOST: usize = 14;

/// `counts` are oldest first.
pub fn chart(counts: &[Counts]) -> Markup {
    if counts.len() < 2 {
        return html! {};
    }
    let step = (counts.len() - 1).div_ceil(MOST - 1);
    let shown: Vec<&Counts> = counts.iter().rev().step_by(step).rev().collect();
    let tallest =
        shown.iter().map(|counts| counts.exemptions + counts.unknown_exemptions).max().unwrap_or(0).max(1);
    let height = |number: usize| format!("height:{:.1}px", number as f64 * 90.0 / tallest as f64);
    let content = html! {
        p {
            "The freezes at each survey, and last in this report: "
            i .key.active {} "active or scheduled, " i .key.expired {} "stale or expired, and "
            i .key.unknown {} "out of sight, which are counted after the plus."
            @if step > 1 { " One survey in " (step) " is drawn." }
        }
        div .columns {
            @for Counts { time, exemptions, overdue, unknown_exemptions, unknown, .. } in &shown {
                div title={ (time::date(*time)) ": " (overdue) " of " (exemptions) " stale or expired, " (count(*unknown, "unknown host")) } {
                    span { (exemptions) } @if *unknown_exemptions > 0 { span { "+" (unknown_exemptions) } }
                    i .unknown style=(height(*unknown_exemptions)) {}
                    i .active style=(height(exemptions - overdue)) {}
                    i .expired style=(height(*overdue)) {}
                }
            }
        }
        div .axis { span { (time::date(shown[0].time)) } span { (time::date(counts[counts.len() - 1].time)) } }
    };
    section("trend", "Trend", content)
}
