//! What factsd itself keeps in a facts directory. `setup` and Facter pass over hidden directories.

use std::path::{Path, PathBuf};

use super::evidence::Directory;
use super::inspect::is_trusted;
use super::options::Scripts;
use crate::parse::hash;
use crate::sys::read;

pub const DIRECTORY: &str = ".factsd";
pub const JOURNAL: &str = ".factsd/journal.jsonl";
pub const OVERRIDE: &str = ".factsd/override.json";

/// Far more than factsd writes to either.
const LIMIT: usize = 1 << 20;

pub fn read_into(directory: &mut Directory, path: &Path, scripts: &Scripts) {
    directory.journal = journal_of(path);
    // An override opens the host to any change, so it needs the trust that a script needs.
    let owners = match scripts {
        Scripts::RunTrusted(owners) => owners.as_slice(),
        Scripts::RunAll | Scripts::Skip => &[],
    };
    let file = override_of(path);
    directory.overriding = text_of(&file).filter(|_| is_trusted(&file, owners));
}

/// The directory in memory that holds the same files while the disk of this one takes no writes.
pub fn fallback_of(facts: &Path) -> PathBuf {
    let real = facts.canonicalize().or_else(|_| std::path::absolute(facts)).unwrap_or_default();
    Path::new("/run/factsd").join(&hash::sha256(real.as_os_str().as_encoded_bytes())[..16])
}

/// With the lines that have yet to reach the disk.
pub fn journal_of(facts: &Path) -> Option<String> {
    let parts = [facts.join(JOURNAL), fallback_of(facts).join(JOURNAL)].map(|path| text_of(&path));
    parts.into_iter().flatten().reduce(|on_disk, fallback| on_disk + &fallback)
}

/// The fallback one is the newer, since whatever writes to the disk removes it.
pub fn override_of(facts: &Path) -> PathBuf {
    Some(fallback_of(facts).join(OVERRIDE))
        .filter(|fallback| fallback.exists())
        .unwrap_or_else(|| facts.join(OVERRIDE))
}

fn text_of(path: &Path) -> Option<String> {
    let (bytes, _) = read::steady(path, LIMIT).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
