//! Every output format, one a file. Findings arrive a host at a time, so no format needs the fleet in memory.

mod annotation;
pub mod diff;
pub mod explain;
pub mod findings;
pub mod format;
pub mod github;
pub mod gitlab;
mod grouped;
pub mod guard;
pub mod history;
pub mod html;
pub mod json;
pub mod json_writer;
mod judged_by;
pub mod junit;
pub mod lookup;
pub mod owner_pages;
pub mod patch;
pub mod prometheus;
pub mod query;
pub mod register;
pub mod sarif;
pub mod skipped;
pub mod tables;
pub mod text;
pub mod ticket_ids;
pub mod verification;
