//! A table of what keeps coming up, for one thread. It has a fixed size, and forgets freely.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

const SLOTS: usize = 2048;
/// No longer text is worth a place, which bounds a table's memory.
pub const LONGEST_TEXT: usize = 2048;

pub struct Recent<T>(Vec<Slot<T>>);

struct Slot<T> {
    last_offered: u64,
    kept: Option<T>,
}

/// Different texts may have the same, so whoever finds something compares the text itself.
#[derive(Clone, Copy)]
pub struct Hash(u64);

impl Hash {
    pub fn of(one: &str, other: &str) -> Self {
        Self(FixedState::default().hash_one((one, other)))
    }
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self((0..SLOTS).map(|_| Slot { last_offered: 0, kept: None }).collect())
    }
}

impl<T> Recent<T> {
    pub fn get(&self, hash: Hash) -> Option<&T> {
        self.0[hash.0 as usize % SLOTS].kept.as_ref()
    }

    /// Keeps it only when it is offered again, since many texts come once.
    pub fn offer(&mut self, hash: Hash, make: impl FnOnce() -> T) {
        let slot = &mut self.0[hash.0 as usize % SLOTS];
        if std::mem::replace(&mut slot.last_offered, hash.0) == hash.0 {
            slot.kept = Some(make());
        }
    }
}
