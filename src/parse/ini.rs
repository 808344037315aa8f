//! INI as Ansible reads it, which is Python's `configparser` with its default settings.

use compact_str::CompactString;

use super::document::Mapping;
use super::python::{is_space, repr, strip};
use super::value::{Entry, Node, Span, Value};

pub const DEFAULT: &str = "DEFAULT";
const MAX_REFERENCE_DEPTH: usize = 10;

/// What ends a line. Python turns a lone CR in a file into LF, but not one in a script's output.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Newlines {
    Universal,
    LineFeed,
}

#[derive(Debug)]
pub enum Error {
    NoSection(Span),
    NotAnOption(Span),
    Repeated {
        path: String,
        span: Span,
    },
    /// `span` is the first option at fault. `setup` reports Python's words for the last.
    Interpolation {
        key: String,
        span: Span,
        python: String,
    },
    TooLarge,
}

impl Error {
    pub fn span(&self) -> Span {
        match self {
            Self::NoSection(span)
            | Self::NotAnOption(span)
            | Self::Repeated { span, .. }
            | Self::Interpolation { span, .. } => *span,
            Self::TooLarge => Span::default(),
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::NoSection(_) => write!(out, "there is no `[section]` line before the first option"),
            Self::NotAnOption(_) => write!(out, "a line is neither `[section]` nor `name = value`"),
            Self::Repeated { path, .. } => write!(out, "`{path}` is written twice"),
            Self::Interpolation { key, .. } => {
                write!(out, "`{key}` has a `%` that is neither `%%` nor a usable `%(option)s`")
            }
            Self::TooLarge => write!(out, "it expands beyond the size limit"),
        }
    }
}

/// The sections as written, before `[DEFAULT]` and `%` take effect.
#[derive(Default)]
pub struct Sections {
    defaults: Mapping,
    /// Names and places only. The options of each are at the same index of `options`.
    headers: Mapping,
    options: Vec<Mapping>,
}

fn lines(body: &str, newlines: Newlines) -> impl Iterator<Item = &str> {
    body.split('\n').flat_map(move |line| {
        let line = line.strip_suffix('\r').unwrap_or(line);
        line.split(move |character| character == '\r' && newlines == Newlines::Universal)
    })
}

/// The key under which a file's comments are kept when it is rewritten as JSON.
pub const COMMENTS: &str = "_comments";

pub fn comments(text: &str) -> Vec<Node> {
    lines(text, Newlines::Universal)
        .map(strip)
        .filter(|line| line.starts_with(['#', ';']))
        .map(Node::text)
        .collect()
}

/// Reads `body`, a slice of `text`. Positions count from the start of `text`.
pub fn parse(body: &str, text: &str, newlines: Newlines) -> Result<Sections, Error> {
    let mut sections = Sections::default();
    let mut section: Option<&str> = None;
    // The indent of the option that a deeper line would continue, and the blank lines since it.
    let mut open: Option<(usize, usize)> = None;
    for line in lines(body, newlines) {
        let content = strip(line);
        let span = Span::of(content, text);
        let indent = line.chars().take_while(|character| is_space(*character)).count();
        if content.starts_with(['#', ';']) {
            continue;
        } else if content.is_empty() {
            open = open.map(|(indent, blanks)| (indent, blanks + 1));
        } else if let Some((level, blanks)) = open.filter(|(level, _)| indent > *level) {
            if let Some(Entry { node, .. }) =
                sections.current(section).and_then(|open| open.entries.last_mut())
                && let Value::Text(value) = &mut node.value
            {
                value.extend(std::iter::repeat_n('\n', blanks + 1));
                value.push_str(content);
                node.span.end = span.end;
            }
            open = Some((level, 0));
        } else if let Some(name) = header(content) {
            sections.begin(name, Span::of(name, text))?;
            (section, open) = (Some(name), None);
        } else {
            let options = sections.current(section).ok_or(Error::NoSection(span))?;
            let entry = option(content, text).ok_or(Error::NotAnOption(span))?;
            let span = entry.key_span;
            if let Some(first) = options.insert(entry) {
                return Err(Error::Repeated {
                    path: format!("{}.{}", section.unwrap_or(""), first.key),
                    span,
                });
            }
            open = Some((indent, 0));
        }
    }
    Ok(sections)
}

/// The name runs to the last `]`, and anything after that is dropped.
fn header(line: &str) -> Option<&str> {
    let (name, _) = line.strip_prefix('[')?.rsplit_once(']')?;
    (!name.is_empty()).then_some(name)
}

fn option(line: &str, text: &str) -> Option<Entry> {
    let (name, value) = line.split_once(['=', ':'])?;
    let (name, value) = (strip(name), strip(value));
    let node = Node { value: Value::Text(value.into()), span: Span::of(value, text) };
    let key = CompactString::from_str_to_lowercase(name);
    (!name.is_empty()).then(|| Entry { key, key_span: Span::of(name, text), node })
}

impl Sections {
    fn begin(&mut self, name: &str, span: Span) -> Result<(), Error> {
        if name != DEFAULT {
            if self
                .headers
                .insert(Entry { key: name.into(), key_span: span, node: Node::default() })
                .is_some()
            {
                return Err(Error::Repeated { path: name.into(), span });
            }
            self.options.push(Mapping::default());
        }
        Ok(())
    }

    fn current(&mut self, section: Option<&str>) -> Option<&mut Mapping> {
        if section? == DEFAULT { Some(&mut self.defaults) } else { self.options.last_mut() }
    }

    pub fn has_defaults(&self) -> bool {
        !self.defaults.entries.is_empty()
    }

    /// The value that a play sees. `budget` caps the bytes that defaults and references may multiply into.
    pub fn resolve(&self, mut budget: usize) -> Result<Node, Error> {
        let mut failure: Option<(String, Span, String)> = None;
        let mut sections = Vec::with_capacity(self.options.len());
        for (header, own) in self.headers.entries.iter().zip(&self.options) {
            let inherited = self.defaults.entries.iter().filter(|entry| own.place(&entry.key).is_none());
            let mut options = Vec::with_capacity(own.entries.len());
            for (index, entry) in own.entries.iter().chain(inherited).enumerate() {
                let mut expansion = Expansion {
                    scopes: [own, &self.defaults],
                    section: &header.key,
                    entry,
                    out: CompactString::default(),
                    budget: &mut budget,
                };
                let copied = if index < own.entries.len() { 0 } else { size_of::<Entry>() + entry.key.len() };
                match expansion.spend(copied).and_then(|()| expansion.expand(raw(entry), 1)) {
                    Ok(()) => options.push(Entry {
                        key: entry.key.clone(),
                        key_span: entry.key_span,
                        node: Node { value: Value::Text(expansion.out), span: entry.node.span },
                    }),
                    Err(Refusal::TooLarge) => return Err(Error::TooLarge),
                    Err(Refusal::Python(words)) => {
                        let key = || format!("{}.{}", header.key, entry.key);
                        failure.get_or_insert_with(|| (key(), entry.node.span, String::new())).2 = words;
                    }
                }
            }
            sections.push(Entry {
                node: Node { value: Value::Map(options), span: header.key_span },
                ..header.clone()
            });
        }
        match failure {
            Some((key, span, python)) => Err(Error::Interpolation { key, span, python }),
            None => Ok(Value::Map(sections).into()),
        }
    }
}

fn raw(entry: &Entry) -> &str {
    entry.node.as_str().unwrap_or_default()
}

enum Refusal {
    Python(String),
    TooLarge,
}

/// One option's `%%` and `%(name)s` being replaced.
struct Expansion<'a> {
    scopes: [&'a Mapping; 2],
    section: &'a str,
    entry: &'a Entry,
    out: CompactString,
    budget: &'a mut usize,
}

impl Expansion<'_> {
    fn spend(&mut self, bytes: usize) -> Result<(), Refusal> {
        *self.budget = self.budget.checked_sub(bytes).ok_or(Refusal::TooLarge)?;
        Ok(())
    }

    fn expand(&mut self, mut rest: &str, depth: usize) -> Result<(), Refusal> {
        self.spend(rest.len())?;
        if depth > MAX_REFERENCE_DEPTH {
            let what = format!("which cannot be substituted in {MAX_REFERENCE_DEPTH} steps");
            return Err(self.refuse("Recursion limit exceeded in value substitution", &what));
        }
        while let Some(percent) = rest.find('%') {
            self.out.push_str(&rest[..percent]);
            rest = &rest[percent..];
            rest = if let Some(after) = rest.strip_prefix("%%") {
                self.out.push('%');
                after
            } else if let Some(reference) = rest.strip_prefix("%(") {
                let (name, after) = reference
                    .split_once(')')
                    .and_then(|(name, after)| Some((name, after.strip_prefix('s')?)))
                    .filter(|(name, _)| !name.is_empty())
                    .ok_or_else(|| {
                        Refusal::Python(format!("bad interpolation variable reference {}", repr(rest)))
                    })?;
                self.substitute(&name.to_lowercase(), depth)?;
                after
            } else {
                return Err(Refusal::Python(format!(
                    "'%' must be followed by '%' or '(', found: {}",
                    repr(rest)
                )));
            };
        }
        self.out.push_str(rest);
        Ok(())
    }

    fn substitute(&mut self, name: &str, depth: usize) -> Result<(), Refusal> {
        let found = self.scopes.into_iter().find_map(|scope| Some(raw(&scope.entries[scope.place(name)?])));
        let missing = || format!("{} which is not a valid option name", repr(name));
        let value = found.ok_or_else(|| self.refuse("Bad value substitution", &missing()))?;
        // A value with no `%` is not a further step.
        self.expand(value, if value.contains('%') { depth + 1 } else { depth })
    }

    fn refuse(&self, title: &str, what: &str) -> Refusal {
        Refusal::Python(format!(
            "{title}: option {} in section {} contains an interpolation key {what}. Raw value: {}",
            repr(&self.entry.key),
            repr(self.section),
            repr(raw(self.entry)),
        ))
    }
}
