//! What is certain of a template's output without rendering it.

use crate::parse::jinja::{Expr, Kind, Piece, Role};
use crate::value::Span;

pub struct Outline {
    /// One way that it could come out, with everything at its place in the template. Each output is
    /// digits, which are at home in a JSON string, as a JSON value and in INI.
    pub text: String,
    /// The outputs, and the tags that decide what is written.
    pub uncertain: Vec<Span>,
    /// Whether it may have keys that are not seen here, or lack some that are.
    pub is_partial: bool,
    /// How the output starts, if that is certain.
    pub head: Option<String>,
}

impl Outline {
    pub fn new(template: &str, pieces: &[Piece]) -> Self {
        let mut bytes = vec![b'\n'; template.len()];
        let (mut uncertain, mut is_partial) = (Vec::new(), false);
        for piece in pieces.iter().filter(|piece| !piece.is_aside) {
            let range = piece.span.range();
            let starts_line = template[..range.start]
                .trim_end_matches([' ', '\t'])
                .chars()
                .next_back()
                .is_none_or(|last| last == '\n');
            let ends_in = |filter: &str| matches!(&piece.expressions[..], [Expr { kind: Kind::Filter(name), parts, .. }] if name == filter && parts.len() == 1);
            match piece.role {
                Role::Output if starts_line && ends_in("comment") => bytes[range].fill(b'#'),
                Role::Output if !starts_line && ends_in("bool") => {
                    bytes[range.clone()].copy_from_slice(format!("{:1$}", "True", range.len()).as_bytes());
                    uncertain.push(piece.span);
                }
                Role::Text => bytes[range.clone()].copy_from_slice(&template.as_bytes()[range]),
                Role::Silent if starts_line => {}
                Role::Output if !starts_line => {
                    bytes[range].fill(b'1');
                    uncertain.push(piece.span);
                }
                _ => {
                    uncertain.push(piece.span);
                    is_partial = true;
                }
            }
        }
        let mut written = pieces.iter().filter(|piece| {
            !piece.is_aside && piece.role != Role::Silent && piece.span.start < piece.span.end
        });
        let head = written.next().filter(|first| first.role == Role::Text).map(|first| {
            match first.span.slice(template) {
                start if start.trim_end_matches(' ') == "#!" => "#!/".into(),
                // The template module writes LF, whatever the template has.
                start => start.replace('\r', ""),
            }
        });
        Self { text: String::from_utf8_lossy(&bytes).into(), uncertain, is_partial, head }
    }

    pub fn touches(&self, span: Span) -> bool {
        let next = self.uncertain.partition_point(|tag| tag.end <= span.start);
        self.uncertain.get(next).is_some_and(|tag| tag.start < span.end)
    }

    /// Whether text that fails to parse here fails however the template is rendered.
    pub fn is_surely_broken(&self, at: Span, cause: &str) -> bool {
        let start = self.text.floor_char_boundary(at.start as usize);
        let after = &self.text[self.text.ceil_char_boundary(start + 1)..];
        let through_next = Span::new(start, self.text.len() - after.trim_start().len() + 1);
        let comes_first = self.uncertain.first().is_none_or(|first| at.start < first.start);
        let is_local = cause.contains("trailing comma")
            || cause.contains("`%`") && !self.is_partial && !at.slice(&self.text).contains("%(");
        let is_apart = match self.is_partial {
            // A tag may have cut the line short.
            true => !self.touches(Span { end: through_next.end.max(at.end + 1), ..at }),
            false => !self.touches(through_next) || cause.contains("before the JSON"),
        };
        // `| bool` writes `True` or `False`, and JSON has neither.
        let is_python = cause.contains("Python's") && self.uncertain.iter().any(|tag| tag.start == at.start);
        self.uncertain.is_empty()
            || is_python
            || at != Span::default() && is_apart && (comes_first || is_local)
    }
}
