//! The timeline of each host, folded from its surveys, its journal and its freezes' own dates.
//!
//! Nothing else works out how long a freeze has been seen, what it renews, or where the evidence has a gap.

pub mod breaches;
mod clashes;
mod declaration;
pub mod diff;
pub mod figures;
pub mod filter;
pub mod gaps;
pub mod holds;
mod journal;
pub mod listed;
pub mod months;
mod notes;
pub mod observation;
pub mod overrides;
mod pairing;
pub mod period;
mod periods;
mod presence;
pub mod recording;
pub mod run;
pub mod span;
pub mod standing;
mod step;
pub mod timeline;
mod timelines;
