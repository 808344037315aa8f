//! How many bytes a host's facts may still take. Parsed, they need some twenty times as much memory.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::evidence::Outcome;
use super::options::Options;
use crate::parse::document::Limits;

pub struct Allowance {
    limit: usize,
    left: AtomicUsize,
}

impl Allowance {
    pub fn new(options: &Options) -> Self {
        let limit = options.max_total.unwrap_or(2 * options.limits.size.max(Limits::default().size));
        Self { limit, left: AtomicUsize::new(limit) }
    }

    /// Takes so many bytes, or gives the outcome of a fact for which there is no room.
    pub fn take(&self, bytes: usize) -> Result<(), Outcome> {
        match self.left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)) {
            Ok(_) => Ok(()),
            Err(_) => Err(Outcome::OverTotal { limit: self.limit }),
        }
    }

    pub fn admit_output(&self, outcome: Outcome) -> Outcome {
        let Outcome::Ran { stdout, stderr, .. } = &outcome else { return outcome };
        self.take(stdout.text.len() + stderr.text.len()).err().unwrap_or(outcome)
    }
}
