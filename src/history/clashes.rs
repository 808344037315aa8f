//! Hosts of two inventories that share a name, and so may be two machines.

use std::collections::{BTreeMap, BTreeSet};

use crate::parse::text::count;

const MOST_NAMED: usize = 10;

#[derive(Clone)]
pub struct Clash {
    pub host: String,
    pub inventories: Box<[String; 2]>,
}

/// One for each pair of inventories.
pub fn warnings(clashes: Vec<Clash>) -> Vec<String> {
    let mut hosts_of = BTreeMap::<_, BTreeSet<String>>::new();
    for Clash { host, mut inventories } in clashes {
        inventories.sort();
        hosts_of.entry(*inventories).or_default().insert(host);
    }
    let in_words = |([one, other], hosts): ([String; 2], BTreeSet<String>)| {
        let (names, first) =
            (count(hosts.len(), "host name"), Vec::from_iter(hosts.into_iter().take(MOST_NAMED)).join(", "));
        format!(
            "the inventories {one} and {other} share {names} ({first}); each is taken from its newest record"
        )
    };
    hosts_of.into_iter().map(in_words).collect()
}
