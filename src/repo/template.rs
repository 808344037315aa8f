//! What is certain of a template's output without rendering it.

use crate::facts::cause::Cause;
use crate::facts::fault::Fault;
use crate::parse::cause::{JsonMistake, TextCause};
use crate::parse::ini;
use crate::parse::jinja::{Expr, Kind, Piece, Role};
use crate::parse::value::Span;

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
    /// The digit that stands for outputs.
    digit: u8,
}

/// `{{a}}`
const SHORTEST_TAG: usize = 5;

/// A digit that the template's own text cannot be taken for: it has no long run of it, and none beside a tag.
fn stand_in_for(template: &str) -> u8 {
    let is_free = |digit: &u8| {
        let digit = char::from(*digit).to_string();
        let taken = [digit.repeat(SHORTEST_TAG), format!("{digit}{{"), format!("}}{digit}")];
        !taken.iter().any(|text| template.contains(text))
    };
    (b'1'..=b'9').find(is_free).unwrap_or(b'1')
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

fn ends_in_filter(expr: &Expr, filter: &str) -> bool {
    matches!(&expr.kind, Kind::Filter(name) if name == filter)
}

/// `a`, of `'a' ~ b`, `'a' + b` and `'a' % b`.
fn leading_text(expr: &Expr) -> Option<&str> {
    match (&expr.kind, expr.parts.first()) {
        (Kind::Operator("~" | "+"), Some(left)) => leading_text(left),
        (Kind::Operator("%"), Some(left)) => leading_text(left)?.split('%').next(),
        _ => expr.as_text(),
    }
}

/// How the output starts, if that is plain text or a script's first line.
fn head(template: &str, pieces: &[Piece]) -> Option<String> {
    let writes =
        |piece: &&Piece| !piece.is_aside && piece.role != Role::Silent && piece.span.start < piece.span.end;
    let first = pieces.iter().find(writes)?;
    let start = match (first.role, first.expressions.first()) {
        (Role::Text, _) => first.span.slice(template),
        (Role::Output, Some(expr)) => leading_text(expr).filter(|text| text.starts_with("#!"))?,
        _ => return None,
    };
    if start.trim_end_matches(' ') == "#!" {
        return Some("#!/".into());
    }
    // The template module writes LF, whatever the template has.
    Some(start.replace('\r', ""))
}

/// An outline being drawn. Whatever is not drawn over stays a line break.
struct Drawing<'a> {
    template: &'a str,
    bytes: Vec<u8>,
    outline: Outline,
}

impl Drawing<'_> {
    fn add(&mut self, piece: &Piece) {
        let range = piece.span.range();
        let before = self.template[..range.start].trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with('\n');
        match (piece.role, piece.expressions.first()) {
            (Role::Text, _) => self.bytes[range.clone()].copy_from_slice(&self.template.as_bytes()[range]),
            (Role::Output, Some(expr)) => self.add_output(piece.span, expr, starts_line),
            (Role::Silent, _) if starts_line => {}
            (Role::LoopEnd, _) => {
                self.outline.loop_ends.push(piece.span);
                self.add_gap(piece.span);
            }
            _ => self.add_gap(piece.span),
        }
    }

    fn add_output(&mut self, tag: Span, expr: &Expr, starts_line: bool) {
        let range = tag.range();
        if starts_line && ends_in_filter(expr, "comment") && expr.parts.len() == 1 {
            self.bytes[range].fill(b'#');
        } else if ends_in_filter(expr, "to_nice_yaml") && self.has_only_comments_before(range.start) {
            self.bytes[range.start..][..4].copy_from_slice(b"a: 1");
            self.outline.is_partial = true;
        } else if let Some(word) = boolean_word(expr).filter(|_| !starts_line) {
            self.add_boolean(tag, word);
        } else if !starts_line || self.template[range.end..].starts_with(',') {
            self.bytes[range].fill(self.outline.digit);
            self.outline.uncertain.push(tag);
            self.outline.is_partial |= starts_line;
        } else {
            self.add_gap(tag);
        }
    }

    fn add_boolean(&mut self, tag: Span, word: &str) {
        let range = tag.range();
        let is_quoted =
            self.template[..range.start].ends_with('"') && self.template[range.end..].starts_with('"');
        if is_quoted {
            // The opening quote moves up to the word, so that no padding is inside the quotes.
            let quoted = format!("\"{word}");
            self.bytes[range.start - 1..range.end].fill(b' ');
            self.bytes[range.end - quoted.len()..range.end].copy_from_slice(quoted.as_bytes());
        } else {
            self.bytes[range.clone()].fill(b' ');
            self.bytes[range.start..][..word.len()].copy_from_slice(word.as_bytes());
        }
        self.outline.uncertain.push(tag);
        self.outline.booleans.push(tag);
    }

    /// A tag that may write or hide whole lines.
    fn add_gap(&mut self, tag: Span) {
        self.outline.uncertain.push(tag);
        self.outline.is_partial = true;
    }

    fn has_only_comments_before(&self, end: usize) -> bool {
        let mut lines = self.bytes[..end].split(|byte| *byte == b'\n');
        self.outline.uncertain.is_empty()
            && lines.all(|line| matches!(line.trim_ascii(), [] | [b'#', ..] | b"---"))
    }
}

impl Outline {
    pub fn new(template: &str, pieces: &[Piece]) -> Self {
        let mut drawing = Drawing {
            template,
            bytes: vec![b'\n'; template.len()],
            outline: Self { digit: stand_in_for(template), ..Self::default() },
        };
        for piece in pieces.iter().filter(|piece| !piece.is_aside) {
            drawing.add(piece);
        }
        Self {
            text: String::from_utf8_lossy(&drawing.bytes).into(),
            head: head(template, pieces),
            ..drawing.outline
        }
    }

    /// For a template that cannot be followed.
    pub fn opaque() -> Self {
        Self { uncertain: vec![Span::new(0, usize::MAX)], is_partial: true, ..Self::default() }
    }

    /// The message with `{{ }}` for the digits that stand for each output.
    pub fn without_stand_ins(&self, message: &str) -> String {
        let runs = message.as_bytes().chunk_by(|one, other| (*one == self.digit) == (*other == self.digit));
        let is_stand_in = |run: &[u8]| run[0] == self.digit && run.len() >= SHORTEST_TAG;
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

    /// Whether the fault is there however the template is rendered.
    pub fn is_surely_broken(&self, fault: &Fault) -> bool {
        let Some(first_tag) = self.uncertain.first() else { return true };
        let Cause::Text(cause) = &fault.cause else { return false };
        let at = fault.span;
        // `| bool` writes `True` or `False`, and JSON has neither.
        let is_at_a_tag = self.uncertain.iter().any(|tag| tag.start == at.start);
        if is_at_a_tag && cause.json_mistake() == Some(&JsonMistake::PythonLiteral) {
            return true;
        }
        let has_a_place = at != Span::default();
        has_a_place
            && self.is_apart_from_tags(at, cause)
            && (at.start < first_tag.start || self.is_local(at, cause))
    }

    /// Whether nothing that comes earlier could make this right.
    fn is_local(&self, at: Span, cause: &TextCause) -> bool {
        match cause {
            // A reference may be to an option that a tag writes.
            TextCause::Ini(ini::Error::Interpolation { .. }) => {
                !self.is_partial && !at.slice(&self.text).contains("%(")
            }
            _ => cause.json_mistake() == Some(&JsonMistake::TrailingComma),
        }
    }

    fn is_apart_from_tags(&self, at: Span, cause: &TextCause) -> bool {
        let start = self.text.floor_char_boundary(at.start as usize);
        let after = &self.text[self.text.ceil_char_boundary(start + 1)..];
        let through_next = Span::new(start, self.text.len() - after.trim_start().len() + 1);
        if self.is_partial {
            // A tag may have cut the line short.
            return !self.touches(Span { end: through_next.end.max(at.end + 1), ..at });
        }
        !self.touches(through_next) || matches!(cause, TextCause::CommentBeforeJson)
    }
}
