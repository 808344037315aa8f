//! How facts are to be gathered.

use std::path::PathBuf;

use jiff::SignedDuration;

use super::evidence::Dialect;
use crate::parse::document::Limits;

#[derive(Clone)]
pub struct Options {
    pub dialect: Dialect,
    pub scripts: Scripts,
    pub timeout: SignedDuration,
    pub jobs: usize,
    pub limits: Limits,
    /// Bytes in all of a host's facts, if not twice the limit for one.
    pub max_total: Option<usize>,
    /// If not empty, only the scripts of these facts are run.
    pub only: Vec<String>,
    /// Of Facter's Ruby facts.
    pub custom_directories: Vec<PathBuf>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Detail {
    /// What a play needs.
    Values,
    /// Also owners, parents, hashes and ignored files, which an audit needs.
    Full,
}

#[derive(Clone, PartialEq)]
pub enum Scripts {
    /// As `setup` does.
    RunAll,
    /// Only those that nobody but root, the running user and these owners could have written.
    RunTrusted(Vec<String>),
    Skip,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            dialect: Dialect::default(),
            scripts: Scripts::Skip,
            timeout: SignedDuration::from_secs(60),
            jobs: 8,
            limits: Limits::default(),
            max_total: None,
            only: Vec::new(),
            custom_directories: Vec::new(),
        }
    }
}
