//! What a repository says that each file on a host should hold.

use std::collections::HashMap;

use glob::Pattern;

use super::Repository;
use super::source::{Body, Manner};
use super::variables::UNKNOWN;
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
            repository.sources.iter().partition(|source| source.manner() == Manner::EditsIfThere);
        for source in deployed {
            let hash = match &source.body {
                _ if source.is_vaulted() || source.manner() == Manner::WritesStripped => None,
                Body::File(path) | Body::Stray(path) => read::sha256_of(path).ok(),
                Body::Inline(content) => content
                    .as_str()
                    .filter(|text| !text.starts_with(['{', '[']) || text.ends_with('\n'))
                    .filter(|text| !["{{", "{%", "{#"].iter().any(|tag| text.contains(tag)))
                    .map(|text| read::sha256(text.as_bytes())),
                Body::Template(..) | Body::Unknown => None,
            };
            if source.name.contains(UNKNOWN) {
                if source.name.trim_start_matches(UNKNOWN).trim_end_matches(".fact").is_empty() {
                    reviewed.any_name = source.task.as_ref().map(|task| task.document.cite(task.span));
                }
                let parts: Vec<String> = source.name.split(UNKNOWN).map(Pattern::escape).collect();
                reviewed.patterns.extend(Pattern::new(&parts.join("*").replace("**", "*")).ok());
            } else {
                reviewed.by_name.entry(source.name.clone()).or_default().push(hash);
            }
        }
        for (name, hashes) in &mut reviewed.by_name {
            hashes.extend(edits.iter().any(|edit| edit.may_be_named(name)).then_some(None));
        }
        reviewed
    }

    pub fn standing(&self, name: &str, sha256: Option<&str>) -> Standing {
        let may_be = |hash: &Option<String>| {
            hash.as_deref().zip(sha256).is_none_or(|(reviewed, deployed)| reviewed == deployed)
        };
        match self.by_name.get(name) {
            None if self.patterns.iter().any(|pattern| pattern.matches(name)) => Standing::Plausible,
            Some(hashes) if hashes.iter().any(may_be) => Standing::Plausible,
            Some(_) => Standing::Drifted,
            None => Standing::Unmanaged,
        }
    }
}
