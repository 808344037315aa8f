//! A playbook, a file of tasks or variables, or a template, and places in it.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::parse::lines::Lines;
use crate::parse::secret::Secrets;
use crate::parse::value::{Node, Span};

pub struct Document {
    pub path: PathBuf,
    pub text: String,
    /// None for a template.
    pub root: Option<Node>,
    line_starts: OnceLock<Vec<usize>>,
    secrets: OnceLock<Secrets>,
}

#[derive(Clone)]
pub struct Place {
    pub document: Arc<Document>,
    pub span: Span,
}

/// Finds where parts of a scalar's value are written. Quotes, escapes and folding come between, so the
/// value's visible characters are matched against the file's in turn.
pub struct Locator {
    whole: Span,
    /// Each stretch of the value that is written as it reads, with its offset in the file.
    stretches: Vec<(Span, u32)>,
}

impl Document {
    pub fn new(path: PathBuf, text: String, root: Option<Node>) -> Self {
        Self { path, text, root, line_starts: OnceLock::new(), secrets: OnceLock::new() }
    }

    /// The plays or the tasks that it lists.
    pub fn items(&self) -> &[Node] {
        self.root.as_ref().map_or(&[], Node::items)
    }

    pub fn locator(&self, scalar: &Node) -> Locator {
        let mut written = scalar.span.slice(&self.text).char_indices();
        let base = scalar.span.range().start;
        let visible = scalar
            .as_str()
            .unwrap_or_default()
            .char_indices()
            .filter(|(_, character)| !character.is_whitespace());
        let mut stretches: Vec<(Span, u32)> = Vec::new();
        for (offset, wanted) in visible {
            let Some((at, _)) = written.find(|(_, character)| *character == wanted) else { break };
            let (in_value, in_file) = (Span::new(offset, offset + wanted.len_utf8()), (base + at) as u32);
            match stretches.last_mut() {
                Some((last, start)) if in_file - *start == in_value.start - last.start => {
                    last.end = in_value.end
                }
                _ => stretches.push((in_value, in_file)),
            }
        }
        Locator { whole: scalar.span, stretches }
    }

    /// `site.yml:12`
    pub fn cite(&self, span: Span) -> String {
        format!("{}:{}", self.path.display(), self.line_of(span).0)
    }

    /// For finding one place, without counting the lines above it again.
    pub fn lines_near(&self, span: Span) -> Lines<'_> {
        let (line, start) = self.line_of(span);
        Lines::from_line(
            &self.text,
            line,
            start,
            self.secrets.get_or_init(|| Secrets::in_data(&self.text, "")),
        )
    }

    /// The line's number, and where it starts.
    fn line_of(&self, span: Span) -> (usize, usize) {
        let after_breaks = || self.text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = self.line_starts.get_or_init(|| std::iter::once(0).chain(after_breaks()).collect());
        let line = starts.partition_point(|start| *start <= span.range().start);
        (line, starts[line - 1])
    }
}

impl Locator {
    pub fn locate(&self, part: Span) -> Span {
        let first = self.stretches.partition_point(|(stretch, _)| stretch.end <= part.start);
        let end = self.stretches.partition_point(|(stretch, _)| stretch.start < part.end);
        let in_file = |(stretch, start): (Span, u32), at: u32| {
            start + at.clamp(stretch.start, stretch.end) - stretch.start
        };
        if first >= end || part.start >= part.end {
            return self.whole;
        }
        Span {
            start: in_file(self.stretches[first], part.start),
            end: in_file(self.stretches[end - 1], part.end),
        }
    }
}

impl Place {
    pub fn cite(&self) -> String {
        self.document.cite(self.span)
    }

    /// The same for one place, whichever play it was reached from.
    pub fn identity(&self) -> (usize, Span) {
        (Arc::as_ptr(&self.document).addr(), self.span)
    }
}
