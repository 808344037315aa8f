//! Every output format, one a file. Findings arrive a host at a time, so no format needs the fleet in memory.

mod annotation;
mod basis;
pub mod diff;
pub mod explain;
pub mod findings;
pub mod github;
pub mod gitlab;
mod grouped;
pub mod guard;
pub mod history;
pub mod html;
pub mod json;
pub mod json_writer;
pub mod junit;
pub mod lookup;
mod page;
pub mod patch;
pub mod prometheus;
pub mod query;
pub mod register;
pub mod sarif;
mod sheet;
pub mod skipped;
pub mod table;
pub mod text;
pub mod verification;
mod workbook;
