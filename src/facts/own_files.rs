//! What factsd itself keeps in a facts directory. `setup` and Facter pass over hidden directories.

use std::io::ErrorKind;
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
    match journal_of(path) {
        Ok(journal) => directory.journal = journal,
        Err(error) => directory.journal_error = Some(error.to_string()),
    }
    // An override opens the host to any change, so it needs the trust that a script needs.
    let owners = match scripts {
        Scripts::RunTrusted(owners) => owners.as_slice(),
        Scripts::RunAll | Scripts::Skip => &[],
    };
    let file = override_of(path);
    directory.overriding = text_of(&file).ok().flatten().filter(|_| is_trusted(&file, owners));
}

/// The directory in memory that holds the same files while the disk of this one takes no writes.
pub fn fallback_of(facts: &Path) -> PathBuf {
    let real = facts.canonicalize().or_else(|_| std::path::absolute(facts)).unwrap_or_default();
    Path::new("/run/factsd").join(&hash::sha256(real.as_os_str().as_encoded_bytes())[..16])
}

/// With the lines that have yet to reach the disk.
pub fn journal_of(facts: &Path) -> Result<Option<String>, read::Error> {
    let parts = [text_of(&facts.join(JOURNAL))?, text_of(&fallback_of(facts).join(JOURNAL)).ok().flatten()];
    Ok(parts.into_iter().flatten().reduce(|on_disk, fallback| on_disk + &fallback))
}

/// The fallback one is the newer, since whatever writes to the disk removes it.
pub fn override_of(facts: &Path) -> PathBuf {
    Some(fallback_of(facts).join(OVERRIDE))
        .filter(|fallback| fallback.exists())
        .unwrap_or_else(|| facts.join(OVERRIDE))
}

/// None if there is no such file.
fn text_of(path: &Path) -> Result<Option<String>, read::Error> {
    match read::steady(path, LIMIT) {
        Err(read::Error::Io(error))
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        read => Ok(Some(String::from_utf8_lossy(&read?.0).into_owned())),
    }
}
