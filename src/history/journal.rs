//! How far each of a host's journals has been read, so that every line counts once and a lost one is noticed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::facts::evidence::{Directory, Listing};
use crate::freeze::write::journal_entry::Entry;
use crate::parse::text::count;
use crate::parse::{hash, secret};

/// By the path of the facts directory.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Bookmarks(BTreeMap<String, Bookmark>);

#[derive(Clone, Default, Deserialize, Serialize)]
struct Bookmark {
    /// The hash of the last line that was read. None once the journal has lost that line.
    line: Option<String>,
    /// Of the last entry that was read.
    time: Option<Timestamp>,
}

#[derive(Default)]
pub struct NewLines {
    pub entries: Vec<Entry>,
    /// Why entries may be missing.
    pub gap: Option<String>,
}

impl Bookmarks {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn read(&mut self, directory: &Directory) -> NewLines {
        let (path, text) = (directory.path.as_str(), directory.journal.as_deref().unwrap_or_default());
        if let Some(error) = &directory.journal_error {
            return NewLines {
                entries: Vec::new(),
                gap: Some(format!("its journal cannot be read: {error}")),
            };
        }
        let is_listed = matches!(directory.listing, Listing::Listed | Listing::Missing);
        if !is_listed || text.is_empty() && directory.journal_follows.is_none() && !self.0.contains_key(path)
        {
            return NewLines::default();
        }
        let bookmark = self.0.entry(path.into()).or_default();
        let unread = bookmark.unread_in(directory);
        let lines: Vec<&str> =
            unread.unwrap_or(text).lines().filter(|line| !line.trim().is_empty()).collect();
        let mut entries: Vec<Entry> = lines.iter().copied().filter_map(Entry::read).collect();
        let gap = match lines.len() - entries.len() {
            _ if unread.is_none() && lines.is_empty() => Some("its journal was deleted".into()),
            _ if unread.is_none() => {
                Some("its journal has lost lines: it was rotated, cut or replaced".into())
            }
            0 => None,
            damaged => Some(format!("{} of its journal cannot be read", count(damaged, "line"))),
        };

        // With the bookmark lost, only an entry's time shows whether it is new.
        if unread.is_none() || bookmark.line.is_none() {
            entries.retain(|entry| Some(entry.time) > bookmark.time);
            bookmark.line.clone_from(&directory.journal_follows);
        }
        bookmark.line = lines.last().copied().map(hash_of).or(bookmark.line.take());
        bookmark.time = entries.last().map(|entry| entry.time).or(bookmark.time);
        NewLines { entries, gap }
    }

    pub fn drop_read_lines(&self, directory: &mut Directory) {
        let Some(bookmark) = self.0.get(directory.path.as_str()) else { return };
        if let (Some(line), Some(unread)) = (&bookmark.line, bookmark.unread_in(directory)) {
            (directory.journal, directory.journal_follows) = (Some(unread.into()), Some(line.clone()));
        }
    }
}

impl Bookmark {
    /// None if the journal does not go on from here.
    fn unread_in<'a>(&self, directory: &'a Directory) -> Option<&'a str> {
        let text = directory.journal.as_deref().unwrap_or_default();
        if self.line == directory.journal_follows {
            return Some(text);
        }
        let mut end = text.len();
        for line in text.split_inclusive('\n').rev() {
            if Some(hash_of(line)) == self.line {
                return Some(&text[end..]);
            }
            end -= line.len();
        }
        None
    }
}

/// It is the same in a survey that masks secrets as in one that does not.
fn hash_of(line: &str) -> String {
    hash::sha256(secret::masked_prose(line.trim()).as_bytes())[..16].into()
}
