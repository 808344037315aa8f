//! A fact's parsed value, which hosts with the same text may share.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::parse::value::Node;

#[derive(Debug)]
pub enum FactValue {
    Own(Node),
    Shared(Arc<SharedValue>),
}

#[derive(Debug)]
pub struct SharedValue {
    node: Node,
    /// For each `Search`, the settings under which it last found nothing.
    empty_under: [AtomicU64; 2],
}

/// Those that depend on nothing but a fact's name, its text and the settings.
#[derive(Clone, Copy)]
pub enum Search {
    Freezes,
    Findings,
}

/// Tells one set of settings from every other. A copy gets a new one, since it may then be changed.
pub struct SettingsId(u64);

impl SharedValue {
    pub fn new(node: Node) -> Self {
        Self { node, empty_under: Default::default() }
    }
}

impl FactValue {
    /// Runs the search, unless it is known to find nothing. `finds` says whether it found anything.
    pub fn search<'a>(&'a self, search: Search, settings: &SettingsId, finds: impl FnOnce(&'a Node) -> bool) {
        let empty_under = match self {
            Self::Own(_) => &AtomicU64::new(0),
            Self::Shared(shared) => &shared.empty_under[search as usize],
        };
        if empty_under.load(Ordering::Relaxed) != settings.0 && !finds(self) {
            empty_under.store(settings.0, Ordering::Relaxed);
        }
    }

    pub fn into_node(self) -> Node {
        match self {
            Self::Own(node) => node,
            Self::Shared(shared) => shared.node.clone(),
        }
    }
}

impl Deref for FactValue {
    type Target = Node;

    fn deref(&self) -> &Node {
        match self {
            Self::Own(node) => node,
            Self::Shared(shared) => &shared.node,
        }
    }
}

impl Default for SettingsId {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Clone for SettingsId {
    fn clone(&self) -> Self {
        Self::default()
    }
}
