//! Finds each host of a newer fleet in an older one, which another thread is reading.
//!
//! Surveys of one inventory list their hosts in one order, so only those that have gone are ever held.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::Receiver;

pub struct Lockstep<T> {
    coming: Receiver<(String, T)>,
    /// Every name that will come, if that is known. Without it, a new host would have all the rest read.
    names: Option<HashSet<String>>,
    /// Those that came before they were asked for, each with its place in the order.
    early: HashMap<String, (usize, T)>,
    received: usize,
}

impl<T> Lockstep<T> {
    pub fn new(coming: Receiver<(String, T)>, names: Option<HashSet<String>>) -> Self {
        Self { coming, names, early: HashMap::new(), received: 0 }
    }

    pub fn take(&mut self, wanted: &str) -> Option<T> {
        if self.names.as_ref().is_some_and(|names| !names.contains(wanted)) {
            return None;
        }
        while !self.early.contains_key(wanted) {
            let (name, item) = self.coming.recv().ok()?;
            self.received += 1;
            self.early.insert(name, (self.received, item));
        }
        self.early.remove(wanted).map(|(_, item)| item)
    }

    /// Those that nobody asked for, in their order.
    pub fn rest(self) -> impl Iterator<Item = (String, T)> {
        let mut early = Vec::from_iter(self.early);
        early.sort_by_key(|(_, (index, _))| *index);
        early.into_iter().map(|(name, (_, item))| (name, item)).chain(self.coming)
    }
}
