//! Freezes: how one is recognised, judged, guarded against and written.

pub mod flag;
pub mod guard;
pub mod judgement;
pub mod misnamed;
pub mod row;
pub mod scan;
pub mod ticket;
pub mod writer;
