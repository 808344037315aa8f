//! Why Jinja cannot be read.

use crate::parse::document::SyntaxError;
use crate::parse::value::Span;

pub enum Error {
    Syntax(SyntaxError),
    /// Beyond what is followed here, and not known to be wrong.
    Unsupported,
}

pub(super) fn mistake<T>(message: impl Into<String>, start: usize, end: usize) -> Result<T, Error> {
    Err(Error::Syntax(SyntaxError::new(message, Span::new(start, end))))
}
