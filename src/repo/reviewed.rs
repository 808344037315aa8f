//! What a repository says that each file on a host should hold.

use std::collections::HashMap;

use glob::Pattern;

use super::Repository;
use super::play::UNKNOWN;
use super::source::{Body, Source, Writes};
use crate::parse::hash;
use crate::sys::read;

/// For each name, the hash of each of its sources. None for a source whose content cannot be told.
#[derive(Default)]
pub struct Reviewed {
    by_name: HashMap<String, Vec<Option<String>>>,
    /// Names that are only partly known.
    patterns: Vec<Pattern>,
    /// Where a task is whose names are not known at all.
    pub any_name: Option<String>,
}

pub enum Standing {
    Unmanaged,
    Drifted,
    Plausible,
}

impl Reviewed {
    pub fn of(repository: &Repository) -> Self {
        let mut reviewed = Self::default();
        let (edits, deployed): (Vec<_>, Vec<_>) =
            repository.sources.iter().partition(|source| source.writes() == Writes::PartIfThere);
        for source in deployed {
            if source.name.contains(UNKNOWN) {
                reviewed.add_pattern(source);
            } else {
                reviewed.by_name.entry(source.name.clone()).or_default().push(deployed_hash(source));
            }
        }
        for (name, hashes) in &mut reviewed.by_name {
            if edits.iter().any(|edit| edit.may_be_named(name)) {
                hashes.push(None);
            }
        }
        reviewed
    }

    fn add_pattern(&mut self, source: &Source) {
        if source.name.trim_start_matches(UNKNOWN).trim_end_matches(".fact").is_empty() {
            self.any_name = source.task.as_ref().map(|task| task.place.cite());
        }
        let parts: Vec<String> = source.name.split(UNKNOWN).map(Pattern::escape).collect();
        self.patterns.extend(Pattern::new(&parts.join("*").replace("**", "*")).ok());
    }

    /// `sha256` may be only the start of a hash.
    pub fn standing(&self, name: &str, sha256: Option<&str>) -> Standing {
        let may_be = |hash: &Option<String>| {
            hash.as_deref().zip(sha256).is_none_or(|(reviewed, deployed)| reviewed.starts_with(deployed))
        };
        match self.by_name.get(name) {
            None if self.patterns.iter().any(|pattern| pattern.matches(name)) => Standing::Plausible,
            Some(hashes) if hashes.iter().any(may_be) => Standing::Plausible,
            Some(_) => Standing::Drifted,
            None => Standing::Unmanaged,
        }
    }
}

/// None where the bytes on the host cannot be told from the source.
fn deployed_hash(source: &Source) -> Option<String> {
    if source.is_vaulted() || source.writes() != Writes::Whole {
        return None;
    }
    match &source.body {
        Body::File(path) | Body::Stray(path) => read::sha256_of(path).ok(),
        Body::Inline(content) => {
            let text = content.as_str()?;
            let may_be_reformatted = text.starts_with(['{', '[']) && !text.ends_with('\n');
            let is_templated = ["{{", "{%", "{#"].iter().any(|tag| text.contains(tag));
            (!may_be_reformatted && !is_templated).then(|| hash::sha256(text.as_bytes()))
        }
        Body::Template(..) | Body::Built(_) | Body::Unknown => None,
    }
}
