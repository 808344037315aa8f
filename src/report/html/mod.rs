//! One self-contained page to hand over. Its tables read in full without its script, which sorts them,
//! filters them and looks hosts up.

mod overview;
mod records;
mod section;
mod timeline;
mod trend;

use std::io::{self, Write};

use base64::Engine;
use jiff::Timestamp;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::tables::document::{Cover, Section, SectionKind};
use crate::freeze::judge::row::Row;
use crate::history::figures::Counts;
use crate::parse::text::printable;
use section::{listing, section};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("records.js"),
    include_str!("cards.js"),
    include_str!("listing.js"),
    include_str!("page.js")
);

pub fn charts(trend: &[Counts], exemptions: &[Row], now: Timestamp) -> Markup {
    html! { div #charts { (trend::chart(trend)) (timeline::chart(exemptions, now)) } }
}

pub fn write(cover: &Cover, sections: &[Section], charts: Markup, out: &mut dyn Write) -> io::Result<()> {
    let script_hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT));
    let listed: Vec<&Section> =
        sections.iter().filter(|section| section.kind != SectionKind::Details).collect();
    let notes = [
        ("coverage", "Coverage", list(&cover.coverage)),
        ("judged-by", "Judged by", list(&cover.judged_by)),
        ("legend", "Legend", overview::legend()),
    ];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content={
                    "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" (script_hash) "'"
                };
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (cover.title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                (overview::head(cover))
                nav aria-label="Contents" {
                    @for each in &listed { a href={ "#" (each.id) } { (each.title) } " " }
                    @for (id, title, _) in &notes { a href={ "#" (id) } { (title) } " " }
                }
                (overview::filters())
                (charts)
                @for each in &listed { (listing(each)) }
                @for (id, title, content) in notes { (section(id, title, content)) }
                div #records hidden { (records::to_json(sections)) }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    writeln!(out, "{}", page.into_string())
}

fn list(lines: &[String]) -> Markup {
    html! { ul { @for line in lines { "\n" li { (printable(line)) } } } }
}
