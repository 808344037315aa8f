//! What is certain of a template's output without rendering it.

use std::collections::HashSet;

use crate::parse::jinja::{Expr, Kind, Piece, Role};
use crate::value::Span;

#[derive(Default)]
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
    /// The outputs that are surely true or false. Each stands as false, which declares no freeze.
    booleans: Vec<Span>,
    loop_ends: Vec<Span>,
    /// Of the tags, and so of the digits that stand for them.
    widths: HashSet<usize>,
}

/// What `| bool`, and any filter that only respells it, writes for false.
fn boolean_word(expr: &Expr) -> Option<&'static str> {
    let (Kind::Filter(name), [input]) = (&expr.kind, &expr.parts[..]) else { return None };
    match name.as_str() {
        "bool" => Some("False"),
        "string" => boolean_word(input),
        "lower" => boolean_word(input).map(|_| "false"),
        "to_json" => matches!(&input.kind, Kind::Filter(inner) if inner == "bool").then_some("false"),
        _ => None,
    }
}

/// The first of `tags`, which are in order, that overlaps the span.
fn overlapping(tags: &[Span], span: Span) -> Option<Span> {
    let next = tags.partition_point(|tag| tag.end <= span.start);
    tags.get(next).copied().filter(|tag| tag.start < span.end)
}

impl Outline {
    pub fn new(template: &str, pieces: &[Piece]) -> Self {
        let mut bytes = vec![b'\n'; template.len()];
        let (mut uncertain, mut is_partial) = (Vec::new(), false);
        let (mut booleans, mut loop_ends) = (Vec::new(), Vec::new());
        for piece in pieces.iter().filter(|piece| !piece.is_aside) {
            let range = piece.span.range();
            let (before, after) = (&template[..range.start], &template[range.end..]);
            let starts_line =
                before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| last == '\n');
            let output = piece.expressions.first().filter(|_| piece.role == Role::Output);
            let ends_in = |filter: &str| {
                output.is_some_and(|expr| matches!(&expr.kind, Kind::Filter(name) if name == filter))
            };
            let is_comment = ends_in("comment") && output.is_some_and(|expr| expr.parts.len() == 1);
            let has_only_comments = |written: &[u8]| {
                written
                    .split(|byte| *byte == b'\n')
                    .all(|line| matches!(line.trim_ascii(), [] | [b'#', ..] | b"---"))
            };
            match (piece.role, output.and_then(boolean_word)) {
                (Role::Output, _) if starts_line && is_comment => bytes[range].fill(b'#'),
                (Role::Output, _)
                    if ends_in("to_nice_yaml")
                        && uncertain.is_empty()
                        && has_only_comments(&bytes[..range.start]) =>
                {
                    bytes[range.start..][..4].copy_from_slice(b"a: 1");
                    is_partial = true;
                }
                (Role::Output, Some(word)) if !starts_line => {
                    // Quotes around the tag close up around the word, so that no padding is inside them.
                    let is_quoted = before.ends_with('"') && after.starts_with('"');
                    let room = &mut bytes[range.start - usize::from(is_quoted)..range.end];
                    let word = if is_quoted { format!("\"{word}") } else { word.into() };
                    let at = if is_quoted { room.len() - word.len() } else { 0 };
                    room.fill(b' ');
                    room[at..][..word.len()].copy_from_slice(word.as_bytes());
                    uncertain.push(piece.span);
                    booleans.push(piece.span);
                }
                (Role::Text, _) => bytes[range.clone()].copy_from_slice(&template.as_bytes()[range]),
                (Role::Silent, _) if starts_line => {}
                (Role::Output, _) if !starts_line || after.starts_with(',') => {
                    bytes[range].fill(b'1');
                    uncertain.push(piece.span);
                    is_partial |= starts_line;
                }
                (role, _) => {
                    uncertain.push(piece.span);
                    loop_ends.extend((role == Role::LoopEnd).then_some(piece.span));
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
        let text = String::from_utf8_lossy(&bytes).into();
        let widths = uncertain.iter().map(|tag| tag.range().len()).collect();
        Self { text, uncertain, is_partial, head, booleans, loop_ends, widths }
    }

    /// For a template that cannot be followed.
    pub fn opaque() -> Self {
        Self { uncertain: vec![Span::new(0, usize::MAX)], is_partial: true, ..Self::default() }
    }

    /// The message with `{{ }}` for the digits that stand for each output.
    pub fn without_stand_ins(&self, message: &str) -> String {
        let runs = message.as_bytes().chunk_by(|one, other| (*one == b'1') == (*other == b'1'));
        let is_stand_in = |run: &[u8]| run[0] == b'1' && self.widths.contains(&run.len());
        runs.map(|run| if is_stand_in(run) { "{{ ... }}".into() } else { String::from_utf8_lossy(run) })
            .collect()
    }

    /// The output that writes a boolean here.
    pub fn boolean_at(&self, span: Span) -> Option<Span> {
        overlapping(&self.booleans, span)
    }

    /// Whether this comma ends each turn of a loop, and a closing bracket follows the last.
    pub fn is_after_last_item(&self, comma: Span) -> bool {
        let rest = self.text.get(comma.end as usize..).unwrap_or_default();
        let closer = self.text.len() - rest.trim_start().len();
        let tags = self.uncertain.iter().filter(|tag| (comma.end..closer as u32).contains(&tag.start));
        comma.slice(&self.text) == ","
            && rest.trim_start().starts_with([']', '}'])
            && matches!(Vec::from_iter(tags)[..], [tag] if self.loop_ends.contains(tag))
    }

    pub fn touches(&self, span: Span) -> bool {
        overlapping(&self.uncertain, span).is_some()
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
