//! Choosing hosts by their facts. A question about what is unknown has no answer, and nor has its negation.

pub mod expression;
pub mod host_filter;
pub mod parse;
pub mod search;
