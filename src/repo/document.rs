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
    /// For each visible character, its offset in the value and its place in the file.
    characters: Vec<(u32, Span)>,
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
        let characters = visible.map_while(|(offset, wanted)| {
            let (at, _) = written.find(|(_, character)| *character == wanted)?;
            Some((offset as u32, Span::new(base + at, base + at + wanted.len_utf8())))
        });
        Locator { whole: scalar.span, characters: characters.collect() }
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
        let before = |offset: u32| self.characters.partition_point(|(at, _)| *at < offset);
        match &self.characters[before(part.start).min(before(part.end))..before(part.end)] {
            [] => self.whole,
            [(_, first), .., (_, last)] => Span { start: first.start, end: last.end },
            [(_, only)] => *only,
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
