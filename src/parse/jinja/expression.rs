//! Jinja's expressions. Only what the rules ask about has a kind of its own.

use super::error::{Error, mistake};
use super::lexer::{Class, Token};
use crate::parse::value::{Span, Value};

const MAX_DEPTH: usize = 60;
const MAX_TOKENS: usize = 2000;

pub struct Expr {
    pub kind: Kind,
    /// What it acts on comes first, then any arguments.
    pub parts: Vec<Expr>,
    pub span: Span,
}

pub enum Kind {
    Name(String),
    Literal(Value),
    Attribute(String),
    Item,
    Call,
    Filter(String),
    Test(String),
    /// Binary, or `not`.
    Operator(&'static str),
    /// The test, then the branches.
    Conditional,
    List,
    Other,
}

impl Expr {
    pub fn as_text(&self) -> Option<&str> {
        if let Kind::Literal(Value::Text(text)) = &self.kind { Some(text) } else { None }
    }
}

pub struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    next: usize,
    end: usize,
    depth: usize,
}

type Parsed = Result<Expr, Error>;

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 8] = [
    &["or"],
    &["and"],
    &[],
    &["==", "!=", "<", "<=", ">", ">=", "in"],
    &["+", "-"],
    &["~"],
    &["*", "/", "//", "%"],
    &["**"],
];

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, tokens: Vec<Token>, end: usize) -> Result<Self, Error> {
        // Skipping one that is this long keeps every walk over a tree shallow.
        if tokens.len() > MAX_TOKENS {
            Err(Error::Unsupported)
        } else {
            Ok(Self { text, tokens, next: 0, end, depth: 0 })
        }
    }

    pub fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.next + ahead).map_or("", |(_, range)| &self.text[range.clone()])
    }

    fn class(&self) -> Option<Class> {
        self.tokens.get(self.next).map(|(class, _)| *class)
    }

    pub fn take(&mut self, word: &str) -> bool {
        let found = self.peek(0) == word;
        self.next += usize::from(found);
        found
    }

    pub fn refuse<T>(&self, expected: &str) -> Result<T, Error> {
        match self.tokens.get(self.next) {
            Some((Class::Text, range)) => {
                mistake(format!("expected {expected}, found a string"), range.start, range.end)
            }
            Some((_, range)) => {
                mistake(format!("expected {expected}, found `{}`", self.peek(0)), range.start, range.end)
            }
            None => mistake(
                format!("expected {expected} before the tag ends"),
                self.end.saturating_sub(2),
                self.end,
            ),
        }
    }

    pub fn expect(&mut self, word: &str) -> Result<(), Error> {
        if self.take(word) { Ok(()) } else { self.refuse(&format!("`{word}`")) }
    }

    pub fn finish(&self) -> Result<(), Error> {
        if self.class().is_none() { Ok(()) } else { self.refuse("the end of the expression") }
    }

    pub fn name(&mut self) -> Result<&'a str, Error> {
        let name = self.peek(0);
        if self.class() == Some(Class::Name) && self.take(name) { Ok(name) } else { self.refuse("a name") }
    }

    fn start(&self) -> usize {
        self.tokens.get(self.next).map_or(self.end, |(_, range)| range.start)
    }

    fn node(&self, start: usize, kind: Kind, parts: Vec<Expr>) -> Expr {
        let end = self.next.checked_sub(1).map_or(start, |last| self.tokens[last].1.end);
        Expr { kind, parts, span: Span::new(start, end.max(start)) }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        self.depth += 1;
        let parsed = if self.depth > MAX_DEPTH { Err(Error::Unsupported) } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    /// Expressions with commas between. `if` ends one in the tags that give `if` a meaning of their own.
    pub fn tuple(&mut self, conditional: bool) -> Parsed {
        let (start, mut items) = (self.start(), Vec::new());
        loop {
            let item = if conditional { self.expression() } else { self.binary(0) }?;
            if self.peek(0) != "," && items.is_empty() {
                return Ok(item);
            }
            items.push(item);
            if !self.take(",") || ["", ")", "recursive"].contains(&self.peek(0)) {
                return Ok(self.node(start, Kind::List, items));
            }
        }
    }

    pub fn expression(&mut self) -> Parsed {
        self.nested(|parser| {
            let start = parser.start();
            let mut expr = parser.binary(0)?;
            while parser.take("if") {
                let mut parts = vec![parser.binary(0)?, expr];
                if parser.take("else") {
                    parts.push(parser.expression()?);
                }
                expr = parser.node(start, Kind::Conditional, parts);
            }
            Ok(expr)
        })
    }

    fn binary(&mut self, level: usize) -> Parsed {
        let start = self.start();
        let Some(operators) = LEVELS.get(level) else {
            return self.unary().and_then(|operand| self.filters(operand));
        };
        if operators.is_empty() && self.take("not") {
            let operand = self.nested(|parser| parser.binary(level))?;
            return Ok(self.node(start, Kind::Operator("not"), vec![operand]));
        }
        let mut left = self.binary(level + 1)?;
        loop {
            let is_negated = operators.contains(&"in") && self.peek(1) == "in" && self.take("not");
            let Some(operator) = operators.iter().find(|operator| self.take(operator)) else {
                return Ok(left);
            };
            let right = self.binary(level + 1)?;
            left = self.node(start, Kind::Operator(operator), vec![left, right]);
            if is_negated {
                left = self.node(start, Kind::Operator("not"), vec![left]);
            }
        }
    }

    fn unary(&mut self) -> Parsed {
        let start = self.start();
        if self.take("-") || self.take("+") {
            let operand = self.nested(Self::unary)?;
            return Ok(self.node(start, Kind::Other, vec![operand]));
        }
        self.postfix()
    }

    /// A value with its attributes, items and calls.
    pub fn postfix(&mut self) -> Parsed {
        let start = self.start();
        let mut expr = self.primary()?;
        loop {
            let mut parts = vec![expr];
            let kind = if self.take(".") {
                let index = self.peek(0);
                Kind::Attribute(
                    if self.class() == Some(Class::Number) && self.take(index) {
                        index
                    } else {
                        self.name()?
                    }
                    .into(),
                )
            } else if self.take("[") {
                parts.extend(self.listed("]", Self::slice)?);
                Kind::Item
            } else if self.peek(0) == "(" {
                parts.extend(self.arguments()?);
                Kind::Call
            } else {
                return Ok(parts.remove(0));
            };
            expr = self.node(start, kind, parts);
        }
    }

    fn slice(&mut self) -> Parsed {
        let (start, mut parts, mut colons) = (self.start(), Vec::new(), 0);
        loop {
            if self.peek(0) != ":" && (colons == 0 || !["]", ","].contains(&self.peek(0))) {
                parts.push(self.expression()?);
            }
            if colons == 2 || !self.take(":") {
                return Ok(if colons == 0 { parts.remove(0) } else { self.node(start, Kind::Other, parts) });
            }
            colons += 1;
        }
    }

    fn listed(&mut self, close: &str, item: impl Fn(&mut Self) -> Parsed) -> Result<Vec<Expr>, Error> {
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(item(self)?);
            if self.peek(0) != close && !self.take(",") {
                return self.refuse(&format!("`,` or `{close}`"));
            }
        }
        Ok(items)
    }

    pub fn arguments(&mut self) -> Result<Vec<Expr>, Error> {
        if !self.take("(") {
            return Ok(Vec::new());
        }
        self.listed(")", |parser| {
            if !parser.take("*") && !parser.take("**") && parser.peek(1) == "=" {
                parser.name().and_then(|_| parser.expect("="))?;
            }
            parser.expression()
        })
    }

    fn dotted_name(&mut self) -> Result<String, Error> {
        let mut name = self.name()?;
        while self.take(".") {
            name = self.name()?;
        }
        Ok(name.into())
    }

    pub fn filters(&mut self, mut expr: Expr) -> Parsed {
        loop {
            let start = expr.span.start as usize;
            let mut parts = vec![expr];
            let kind = if self.take("|") {
                Kind::Filter(self.dotted_name()?)
            } else if self.take("is") {
                let name = match (self.take("not"), self.dotted_name()?) {
                    (true, name) if name == "defined" => "undefined".into(),
                    (true, name) if name == "undefined" => "defined".into(),
                    (_, name) => name,
                };
                let is_value = self.class().is_some_and(|class| class != Class::Operator)
                    || ["[", "{"].contains(&self.peek(0));
                if is_value && !["else", "or", "and"].contains(&self.peek(0)) {
                    parts.push(self.postfix()?);
                }
                Kind::Test(name)
            } else if self.peek(0) == "(" {
                Kind::Call
            } else {
                return Ok(parts.remove(0));
            };
            parts.extend(self.arguments()?);
            expr = self.node(start, kind, parts);
        }
    }

    fn primary(&mut self) -> Parsed {
        let (start, word, class) = (self.start(), self.peek(0), self.class());
        if class.is_none() || class == Some(Class::Operator) && !["(", "[", "{"].contains(&word) {
            return self.refuse("an expression");
        }
        self.next += 1;
        let (kind, parts) = match (class, word) {
            (_, "(") if self.take(")") => (Kind::List, Vec::new()),
            (_, "(") => {
                let inner = self.tuple(true)?;
                return self.expect(")").map(|()| inner);
            }
            (_, "[") => (Kind::List, self.listed("]", Self::expression)?),
            (_, "{") => {
                let pair = |parser: &mut Self| {
                    let parts =
                        vec![parser.expression()?, parser.expect(":").and_then(|()| parser.expression())?];
                    Ok(parser.node(start, Kind::Other, parts))
                };
                (Kind::Other, self.listed("}", pair)?)
            }
            (Some(Class::Text), _) => {
                let mut text = word[1..word.len() - 1].to_owned();
                while self.class() == Some(Class::Text) {
                    text.push_str(&self.peek(0)[1..self.peek(0).len() - 1]);
                    self.next += 1;
                }
                (Kind::Literal(Value::Text(text.into())), Vec::new())
            }
            (Some(Class::Number), _) => {
                (word.parse().map_or(Kind::Other, |number| Kind::Literal(Value::Int(number))), Vec::new())
            }
            (_, "true" | "True" | "false" | "False") => {
                (Kind::Literal(Value::Bool(word.len() == 4)), Vec::new())
            }
            (_, "none" | "None") => (Kind::Literal(Value::Null), Vec::new()),
            _ => (Kind::Name(word.into()), Vec::new()),
        };
        Ok(self.node(start, kind, parts))
    }
}
