//! Jinja's tags, and how their blocks nest.

use std::ops::Range;

use super::error::{Error, mistake};
use super::expression::{Expr, Kind, Parser};
use super::lexer::{Delimiters, Segment, each_segment};
use crate::parse::value::Span;

pub struct Piece {
    pub role: Role,
    pub span: Span,
    /// Inside an `else`, a macro or the like, so not part of the template's first reading.
    pub is_aside: bool,
    pub expressions: Vec<Expr>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Role {
    Text,
    Output,
    /// `if` or `elif`.
    Condition,
    /// `endfor`.
    LoopEnd,
    /// Any other tag that decides what is written.
    Flow,
    /// A comment, or a tag that writes nothing.
    Silent,
}

struct Block<'a> {
    name: &'a str,
    opened: Range<usize>,
    is_aside: bool,
    had_else: bool,
}

/// Gives a template's pieces one at a time, so that a long one is never held whole. An error comes after some may have.
pub fn each_piece(text: &str, delimiters: Delimiters, mut take: impl FnMut(Piece)) -> Result<(), Error> {
    let mut blocks = Vec::<Block>::new();
    each_segment(text, delimiters, |segment, range| {
        let is_aside = blocks.last().is_some_and(|block| block.is_aside);
        let (role, expressions) = match segment {
            Segment::Text => (Role::Text, Vec::new()),
            Segment::Comment => (Role::Silent, Vec::new()),
            Segment::Output(tokens) => {
                let mut parser = Parser::new(text, tokens, range.end)?;
                let expr = parser.tuple(true)?;
                parser.finish().map(|()| (Role::Output, vec![expr]))?
            }
            Segment::Statement(tokens) => {
                tag(&mut Parser::new(text, tokens, range.end)?, &mut blocks, &range)?
            }
        };
        take(Piece { role, span: Span::new(range.start, range.end), is_aside, expressions });
        Ok(())
    })?;
    match blocks.pop() {
        Some(Block { name, opened, .. }) => {
            mistake(format!("`{name}` has no `end{name}`"), opened.start, opened.end)
        }
        None => Ok(()),
    }
}

fn tag<'a>(
    parser: &mut Parser<'a>,
    blocks: &mut Vec<Block<'a>>,
    range: &Range<usize>,
) -> Result<(Role, Vec<Expr>), Error> {
    let name = parser.name()?;
    let out_of_place =
        || mistake(format!("`{name}` is unknown, or out of place here"), range.start, range.end);
    let mut expressions = Vec::new();
    let mut opens = ["if", "for", "macro", "call", "filter", "block", "with", "autoescape"].contains(&name);
    match name {
        "if" | "elif" => expressions.push(parser.tuple(false)?),
        "for" => {
            targets(parser)?;
            parser.expect("in")?;
            expressions.push(parser.tuple(false)?);
            if parser.take("if") {
                expressions.push(parser.expression()?);
            }
            parser.take("recursive");
        }
        "set" => {
            targets(parser)?;
            opens = !parser.take("=");
            let body = Expr { kind: Kind::Other, parts: Vec::new(), span: Span::default() };
            expressions.push(if opens { parser.filters(body) } else { parser.tuple(true) }?);
        }
        "with" => {
            while !["", ":"].contains(&parser.peek(0)) {
                targets(parser).and_then(|()| parser.expect("="))?;
                expressions.push(parser.expression()?);
                parser.take(",");
            }
        }
        "call" => expressions.push(parser.arguments().and_then(|_| parser.expression())?),
        "macro" | "filter" | "do" | "print" | "extends" | "autoescape" => {
            expressions.push(parser.tuple(true)?)
        }
        "include" | "import" | "from" | "block" => {
            expressions.push(parser.expression()?);
            // `as name`, `with context` and the like.
            while parser.take(",") || parser.name().is_ok() {}
        }
        "endblock" => _ = parser.name(),
        "else" | "break" | "continue" | "debug" => {}
        "trans" => return Err(Error::Unsupported),
        _ if name.starts_with("end") => {}
        _ => return out_of_place(),
    }
    if opens || ["else", "elif"].contains(&name) {
        parser.take(":");
    }
    parser.finish()?;

    let mut is_silent = ["set", "macro", "import", "from", "do"].contains(&name);
    if let Some(closed) = name.strip_prefix("end") {
        let Some(block) = blocks.pop_if(|block| block.name == closed) else { return out_of_place() };
        is_silent = ["set", "macro"].contains(&block.name);
    } else if name == "else" || name == "elif" {
        let takes_it = |block: &&mut Block| {
            !block.had_else && (block.name == "if" || block.name == "for" && name == "else")
        };
        let Some(block) = blocks.last_mut().filter(takes_it) else { return out_of_place() };
        (block.is_aside, block.had_else) = (true, name == "else");
    } else if opens {
        let is_aside = blocks.last().is_some_and(|outer| outer.is_aside)
            || ["set", "macro", "call", "filter"].contains(&name);
        blocks.push(Block { name, opened: range.clone(), is_aside, had_else: false });
    }
    let role = match name {
        "if" | "elif" => Role::Condition,
        "endfor" => Role::LoopEnd,
        _ if is_silent => Role::Silent,
        _ => Role::Flow,
    };
    Ok((role, expressions))
}

fn targets(parser: &mut Parser) -> Result<(), Error> {
    loop {
        parser.postfix()?;
        if !parser.take(",") || ["in", "="].contains(&parser.peek(0)) {
            return Ok(());
        }
    }
}
