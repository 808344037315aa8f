//! A job's events as AWX's API returns them, in pages of `count`, `next` and `results`.

use std::collections::HashSet;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Deserialize)]
struct Page {
    count: usize,
    next: Option<String>,
    results: Vec<Box<RawValue>>,
}

/// What orders an event among the others, and tells it from them.
#[derive(Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd)]
struct Place {
    job: Option<u64>,
    counter: Option<u64>,
    id: Option<u64>,
}

#[derive(Default)]
pub struct Pages {
    pages: Vec<Page>,
}

impl Pages {
    /// Returns whether the text is of pages, one after another. Whatever follows the last whole one is passed over.
    pub fn add(&mut self, text: &str) -> bool {
        let before = self.pages.len();
        self.pages.extend(serde_json::Deserializer::from_str(text).into_iter::<Page>().map_while(Result::ok));
        self.pages.len() > before
    }

    /// The text of each event in its order, and whether a page is missing.
    pub fn events(&self) -> Result<(Vec<&str>, bool)> {
        let mut events = Vec::new();
        for event in self.pages.iter().flat_map(|page| &page.results) {
            events.push((serde_json::from_str::<Place>(event.get())?, event.get()));
        }
        let mut seen = HashSet::new();
        events.retain(|(_, text)| seen.insert(*text));
        events.sort_by(|(one, _), (other, _)| one.cmp(other));

        // Each list ends in one page with no `next`, and every page of it has the list's length.
        let last_pages = self.pages.iter().filter(|page| page.next.is_none());
        let lengths: HashSet<(usize, Option<&str>)> =
            last_pages.map(|page| (page.count, page.results.last().map(|event| event.get()))).collect();
        let has_its_end = |page: &Page| lengths.iter().any(|(length, _)| *length == page.count);
        let is_whole = self.pages.iter().all(has_its_end)
            && events.len() >= lengths.iter().map(|(length, _)| length).sum();
        Ok((events.into_iter().map(|(_, text)| text).collect(), !is_whole))
    }
}
