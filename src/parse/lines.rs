//! Places in users' text, and the excerpts that findings show of them.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::ops::Range;

use super::secret::Secrets;
use super::text::{printable, stray_byte};
use super::value::Span;

/// Finds lines and columns. It moves from the last place asked for, so a file's findings cost one pass.
pub struct Lines<'a> {
    text: &'a str,
    /// A byte offset, with its line and column.
    cursor: Cell<(usize, usize, usize)>,
    /// The stem of the file's name, if the text is a fact's.
    stem: &'a str,
    secrets: OnceCell<Cow<'a, Secrets>>,
}

/// The part of a line that a finding points at, with any secret masked.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub text: String,
    pub mark: Range<usize>,
    /// Whether the text starts where its line does.
    pub whole: bool,
}

impl<'a> Lines<'a> {
    const CONTEXT: usize = 160;

    pub fn new(text: &'a str) -> Self {
        Self::of_fact(text, "")
    }

    pub fn of_fact(text: &'a str, stem: &'a str) -> Self {
        Self { text, cursor: Cell::new((0, 1, 1)), stem, secrets: OnceCell::new() }
    }

    /// `start` is the offset at which that line starts.
    pub fn from_line(text: &'a str, line: usize, start: usize, secrets: &'a Secrets) -> Self {
        Self { text, cursor: Cell::new((start, line, 1)), stem: "", secrets: Cow::Borrowed(secrets).into() }
    }

    /// The line and column of a byte offset, both counted from 1.
    pub fn locate(&self, offset: usize) -> (usize, usize) {
        let offset = self.text.floor_char_boundary(offset);
        let (from, line, column) = self.cursor.get();
        let between = &self.text[from.min(offset)..from.max(offset)];
        let breaks = between.bytes().filter(|byte| *byte == b'\n').count();
        let column = match (breaks, offset >= from) {
            (0, true) => column + between.chars().count(),
            (0, false) => column - between.chars().count(),
            _ => self.text[..offset].rsplit('\n').next().map_or(0, |start| start.chars().count()) + 1,
        };
        let line = if offset >= from { line + breaks } else { line - breaks };
        self.cursor.set((offset, line, column));
        (line, column)
    }

    pub fn excerpt(&self, span: Span) -> Excerpt {
        let text = self.text;
        let start = text.floor_char_boundary(span.start as usize);
        let earliest = text.floor_char_boundary(start.saturating_sub(Self::CONTEXT));
        let latest = text.floor_char_boundary(start + Self::CONTEXT);
        let line_start = text[earliest..start].rfind('\n').map(|at| earliest + at + 1);
        let last = text[start..latest].find(['\r', '\n']).map_or(latest, |at| start + at);
        let end = text.floor_char_boundary(span.end as usize).clamp(start, last);
        let secrets = self.secrets.get_or_init(|| Cow::Owned(Secrets::in_data(text, self.stem)));
        let shown = |part| as_shown(&secrets.masked_part(text, part));
        let (before, marked) = (shown(line_start.unwrap_or(earliest)..start), shown(start..end));
        Excerpt {
            mark: before.len()..before.len() + marked.len(),
            text: before + &marked + &shown(end..last),
            whole: line_start.is_some() || earliest == 0,
        }
    }
}

fn as_shown(part: &str) -> String {
    let is_stray = |character| stray_byte(character).is_some();
    printable(&part.replace('\t', "    ").replace(is_stray, "\u{fffd}")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_found_in_any_order() {
        let lines = Lines::new("añb\ncd\n\nx");
        let asked = [3, 6, 5, 9, 0, 4, 1].map(|offset| lines.locate(offset));
        assert_eq!(asked, [(1, 3), (2, 2), (2, 1), (4, 1), (1, 1), (1, 4), (1, 2)]);
    }
}
