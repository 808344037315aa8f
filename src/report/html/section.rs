//! The parts that the page is made of.

use maud::{Markup, html};

use crate::report::tables::table::Table;

/// The columns that hold one of the legend's words.
const BADGES: [&str; 3] = ["State", "Severity", "Status"];

pub fn section(id: &str, title: &str, content: Markup) -> Markup {
    html! { "\n" section id=(id) { h2 { (title) } (content) } }
}

/// The script finds a row's host, state, owner, ticket and rule by the titles of the columns.
pub fn listing(id: &str, title: &str, table: &Table) -> Markup {
    if table.is_empty() {
        return section(id, title, html! { p { "None." } });
    }
    let titles = table.titles();
    let content = html! {
        // A narrow screen shows each row as a card, and takes the cells' labels from these.
        table style={ @for (place, title) in titles.iter().enumerate() { "--title" (place + 1) ":'" (title) "';" } } {
            thead { tr { @for title in &titles { th scope="col" { (title) } } } }
            tbody {
                @for row in table.shown() {
                    "\n"
                    tr { @for (title, text) in titles.iter().zip(&row) { td { (cell(title, text)) } } }
                }
            }
        }
    };
    section(id, title, content)
}

fn cell(title: &str, text: &str) -> Markup {
    if BADGES.contains(&title) {
        badge(text)
    } else {
        html! { (text) }
    }
}

pub fn badge(word: &str) -> Markup {
    html! { span class={ "badge " (word) } { (word) } }
}
