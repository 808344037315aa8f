//! Gives each freeze its state, and each host its verdict.

pub mod exemption;
pub mod guard;
pub mod handover;
pub mod judgement;
pub mod misnamed;
pub mod outlook;
pub mod overriding;
pub mod row;
mod scope;
pub mod terms;
pub mod ticket;
