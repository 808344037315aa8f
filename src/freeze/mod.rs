//! Freezes: how one is recognised, judged, guarded against and written.

pub mod doubt;
pub mod exception_file;
pub mod exemption;
mod fields;
pub mod flag;
pub mod guard;
pub mod inventory;
pub mod journal;
pub mod judgement;
pub mod mark;
pub mod misnamed;
pub mod overriding;
pub mod recognise;
pub mod record;
pub mod request;
pub mod row;
pub mod scope;
pub mod terms;
pub mod ticket;
pub mod words;
pub mod writer;
