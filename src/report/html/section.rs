//! The parts that the page is made of.

use maud::{Markup, html};

use crate::report::tables::document::Section;

/// The columns that hold one of the legend's words.
const BADGES: [&str; 2] = ["State", "Severity"];

pub fn section(id: &str, title: &str, content: Markup) -> Markup {
    html! { "\n" section id=(id) { h2 { (title) } (content) } }
}

/// Its rows are in the order of the section's data, which is how the script finds what each is about.
pub fn listing(Section { id, title, about, table, if_empty, .. }: &Section) -> Markup {
    if table.is_empty() {
        return section(id, title, html! { p { (if_empty) } });
    }
    let titles = table.titles();
    let content = html! {
        p { (about) " " span .count {} }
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
