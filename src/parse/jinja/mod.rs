//! Jinja2's syntax, as Ansible uses it. This finds mistakes, and what is referred to.

mod error;
mod expression;
mod lexer;
mod statement;

pub use error::Error;
pub use expression::{Expr, Kind};
pub use lexer::Delimiters;
pub use statement::{Piece, Role, each_piece};

/// A template's pieces, in order.
pub fn template(text: &str, delimiters: Delimiters) -> Result<Vec<Piece>, Error> {
    let mut pieces = Vec::new();
    each_piece(text, delimiters, |piece| pieces.push(piece)).map(|()| pieces)
}

/// A bare expression, as `when` takes.
pub fn expression(text: &str) -> Result<Expr, Error> {
    let (tokens, _) = lexer::tokens(text, 0, None)?;
    let mut parser = expression::Parser::new(text, tokens, text.len())?;
    let expr = parser.tuple(true)?;
    parser.finish().map(|()| expr)
}

/// The expression of text that is one `{{ }}` and nothing else.
pub fn sole_expression(text: &str) -> Option<Expr> {
    let text = text.trim();
    let mut pieces = template(text, Delimiters::default()).ok()?.into_iter();
    pieces.find(|piece| piece.role == Role::Output && piece.span.slice(text) == text)?.expressions.pop()
}
