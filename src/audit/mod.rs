//! Puts sources, the verdict and the rules together, into what a report shows.

pub mod baseline;
pub mod host;
mod ignores;
pub mod lint;
pub mod register;
pub mod repair;
pub mod repository;
pub mod summary;
pub mod unwritten;
