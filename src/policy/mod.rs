//! The rules of the house: what counts as a freeze, how long one may last, who may own a fact.

pub mod action;
mod calendar;
pub mod field;
pub mod find;
pub mod hierarchy;
pub mod ignore;
pub mod layer;
pub mod level;
pub mod lookup;
pub mod mark;
pub mod merge;
pub mod pattern;
pub mod read;
pub mod rule_name;
pub mod schema;
pub mod settings;
mod shape;
pub mod tickets;
