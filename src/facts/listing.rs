//! Lists a facts directory, and tells one that is simply missing from a path that is wrong.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::dialect::ansible;
use super::dialect::descriptor::{Descriptor, Role};
use super::evidence::Listing;
use super::file_name::is_set_aside;
use super::options::Detail;
use super::stat::Mode;
use crate::sys::error::describe;

/// The entries in order of name, or why there are none.
pub fn list(path: &Path, limit: usize, detail: Detail) -> Result<Vec<PathBuf>, Listing> {
    let mut entries = match read_up_to(path, limit.saturating_add(1)) {
        Ok(entries) => entries,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(why_not_found(path, detail)),
        Err(error) => return Err(Listing::Failed(describe(&error))),
    };
    if entries.len() > limit {
        return Err(Listing::TooManyFiles);
    }
    if detail == Detail::Full && is_above_facts(&entries) {
        return Err(Listing::Failed("it has no facts of its own, but holds a facts.d or surveys".into()));
    }
    entries.sort();
    Ok(entries)
}

/// The files under a subdirectory that would be facts if they were not there. Nothing reads them.
pub fn facts_below(subdirectory: &Path, dialect: &Descriptor, limit: usize) -> Vec<PathBuf> {
    let (mut found, mut pending, mut left) = (Vec::new(), vec![subdirectory.to_owned()], limit);
    while let Some(directory) = pending.pop() {
        if is_set_aside(&directory.file_name().unwrap_or_default().to_string_lossy()) {
            continue;
        }
        for entry in read_up_to(&directory, left).unwrap_or_default() {
            left -= 1;
            if entry.is_dir() && !entry.is_symlink() {
                pending.push(entry);
            } else if (dialect.role)(&entry, Mode::default()) == Role::Data {
                found.push(entry);
            }
        }
    }
    found.sort();
    found
}

fn read_up_to(path: &Path, count: usize) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(path)?.take(count).map(|entry| Ok(entry?.path())).collect()
}

fn why_not_found(path: &Path, detail: Detail) -> Listing {
    let text = path.to_string_lossy();
    if detail == Detail::Full && (text.contains('$') || text.contains("{{")) {
        return Listing::Failed("a variable in its path is not set".into());
    }
    // `components` drops a closing slash, which would make the system follow the link.
    let is_dangling = |part: &&Path| part.components().as_path().is_symlink() && !part.exists();
    match path.ancestors().find(is_dangling) {
        Some(link) => Listing::Failed(format!("{} is a link to nothing", link.display())),
        None => Listing::Missing,
    }
}

/// Whether a directory with these entries is likelier the wrong one than that of a host with no facts.
fn is_above_facts(entries: &[PathBuf]) -> bool {
    let ends_in =
        |entry: &Path, ending: &str| entry.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes());
    let leads_to_facts = |entry: &PathBuf| {
        entry.ends_with("facts.d") || ends_in(entry, ".jsonl") || entry.join("facts.d").is_dir()
    };
    !entries.iter().any(|entry| ends_in(entry, ansible::SUFFIX)) && entries.iter().any(leads_to_facts)
}
