//! JSON as Python reads it: `NaN`, integers of any size and repeated keys, with positions.

use compact_str::CompactString;
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::document::{Document, Limits, Mapping, Repeat, SyntaxError};
use super::value::{Entry, KeyPath, Node, Span, Value};

#[derive(Debug)]
pub enum Error {
    Syntax { kind: JsonErrorType, at: usize },
    TooDeep { at: usize },
}

impl Error {
    pub fn is_lone_surrogate(&self) -> bool {
        use JsonErrorType::{LoneLeadingSurrogateInHexEscape as Lone, UnexpectedEndOfHexEscape as Unpaired};
        matches!(self, Self::Syntax { kind: Lone | Unpaired, .. })
    }
}

impl From<JiterError> for Error {
    fn from(error: JiterError) -> Self {
        let kind = match error.error_type {
            JiterErrorType::JsonError(kind) => kind,
            JiterErrorType::WrongType { .. } => JsonErrorType::ExpectedSomeValue,
        };
        Self::Syntax { kind, at: error.index }
    }
}

impl From<Error> for SyntaxError {
    fn from(error: Error) -> Self {
        match error {
            Error::Syntax { kind, at } => Self::new(format!("not valid JSON: {kind}"), Span::new(at, at + 1)),
            Error::TooDeep { at } => Self::new("nested too deeply", Span::new(at, at + 1)),
        }
    }
}

pub fn parse(text: &str, max_depth: usize) -> Result<Document, Error> {
    parse_within(text, text, max_depth)
}

/// An object's keys, each with the text of its value, which is checked but not built.
pub fn members(text: &str) -> Result<Vec<(CompactString, &str)>, Error> {
    let mut jiter = Jiter::new(text.as_bytes()).with_allow_inf_nan();
    let mut members = Vec::new();
    let mut next = jiter.next_object()?.map(CompactString::from);
    while let Some(key) = next {
        let peek = jiter.peek()?;
        let start = jiter.current_index();
        jiter.known_skip(peek)?;
        members.push((key, &text[start..jiter.current_index()]));
        next = jiter.next_key()?.map(CompactString::from);
    }
    jiter.finish()?;
    Ok(members)
}

/// An object's members of these names.
pub fn parse_only(text: &str, keys: &[&str]) -> Result<Node, Error> {
    let wanted = members(text)?.into_iter().filter(|(key, _)| keys.contains(&key.as_str()));
    let entry = |(key, member)| Ok(Entry::new(key, parse_within(member, text, Limits::MAX_DEPTH / 4)?.root));
    Ok(Node::map(wanted.map(entry).collect::<Result<Vec<_>, Error>>()?))
}

/// Reads `body`, a slice of `text`. Positions count from the start of `text`.
pub fn parse_within(body: &str, text: &str, max_depth: usize) -> Result<Document, Error> {
    let base = Span::of(body, text).start as usize;
    let jiter = Jiter::new(body.as_bytes()).with_allow_inf_nan();
    let mut reader = Reader { jiter, body: body.as_bytes(), base, repeats: Vec::new() };
    match reader.document(max_depth) {
        Ok(root) => Ok(Document { root, repeats: reader.repeats }),
        Err(Error::Syntax { kind, at }) => Err(Error::Syntax { kind, at: at + base }),
        Err(Error::TooDeep { at }) => Err(Error::TooDeep { at: at + base }),
    }
}

struct Reader<'a> {
    jiter: Jiter<'a>,
    body: &'a [u8],
    base: usize,
    repeats: Vec<Repeat>,
}

impl Reader<'_> {
    fn document(&mut self, max_depth: usize) -> Result<Node, Error> {
        let peek = self.jiter.peek()?;
        let root = self.node(peek, &KeyPath::Root, max_depth)?;
        self.jiter.finish()?;
        Ok(root)
    }

    fn node(&mut self, peek: Peek, path: &KeyPath, depth_left: usize) -> Result<Node, Error> {
        let start = self.jiter.current_index();
        let value = match peek {
            Peek::Array | Peek::Object if depth_left == 0 => return Err(Error::TooDeep { at: start }),
            Peek::Array => self.list(path, depth_left - 1)?,
            Peek::Object => self.mapping(path, depth_left - 1)?,
            Peek::String => Value::Text(self.jiter.known_str()?.into()),
            Peek::True | Peek::False => Value::Bool(self.jiter.known_bool(peek)?),
            Peek::Null => self.jiter.known_null().map(|()| Value::Null)?,
            _ => number(str::from_utf8(self.jiter.known_number_bytes(peek)?).unwrap_or_default()),
        };
        Ok(Node { value, span: Span::new(self.base + start, self.base + self.jiter.current_index()) })
    }

    fn list(&mut self, path: &KeyPath, depth_left: usize) -> Result<Value, Error> {
        let mut items = Vec::new();
        let mut next = self.jiter.known_array()?;
        while let Some(peek) = next {
            items.push(self.node(peek, &KeyPath::Index(path, items.len()), depth_left)?);
            next = self.jiter.array_step()?;
        }
        if items.len() == 1 {
            // Lists of one, nested, would otherwise take four times their room.
            items.shrink_to_fit();
        }
        Ok(Value::List(items))
    }

    fn mapping(&mut self, path: &KeyPath, depth_left: usize) -> Result<Value, Error> {
        let mut mapping = Mapping::default();
        let mut from = self.jiter.current_index();
        let mut next = self.jiter.known_object()?.map(CompactString::from);
        while let Some(key) = next {
            let key_span = self.quoted_since(from);
            let peek = self.jiter.peek()?;
            let node = self.node(peek, &KeyPath::Key(path, &key), depth_left)?;
            mapping.insert_noting(Entry { key, key_span, node }, path, &mut self.repeats);
            from = self.jiter.current_index();
            next = self.jiter.next_key()?.map(CompactString::from);
        }
        if mapping.entries.len() == 1 {
            mapping.entries.shrink_to_fit();
        }
        Ok(Value::Map(mapping.entries))
    }

    /// jiter takes a key with the punctuation around it, so the key is what lies between the outer quotes.
    fn quoted_since(&self, from: usize) -> Span {
        let taken = &self.body[from..self.jiter.current_index()];
        let first = taken.iter().position(|byte| *byte == b'"').unwrap_or(0);
        let last = taken.iter().rposition(|byte| *byte == b'"').unwrap_or(0);
        Span::new(self.base + from + first, self.base + from + last + 1)
    }
}

pub(super) fn number(token: &str) -> Value {
    if token.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') {
        token.parse().map_or_else(|_| Value::BigInt(token.into()), Value::Int)
    } else {
        Value::Float(token.parse().unwrap_or(f64::NAN))
    }
}

/// The same text with `\ufffd` for each escaped half of a surrogate pair that lacks its other half.
/// Python reads such a string, and Rust cannot hold it.
pub fn without_lone_surrogates(text: &str) -> String {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
    };
    let (mut mended, mut copied, mut at) = (String::new(), 0, 0);
    while at < text.len() {
        at += match unit(at) {
            Some(0xd800..=0xdbff) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => 12,
            Some(0xd800..=0xdfff) => {
                mended.extend([&text[copied..at], "\\ufffd"]);
                copied = at + 6;
                6
            }
            _ if text.as_bytes()[at] == b'\\' => 2,
            _ => 1,
        };
    }
    mended + &text[copied..]
}
