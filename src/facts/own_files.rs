//! What factsd itself keeps in a facts directory. `setup` and Facter pass over hidden directories.

use std::path::Path;

use super::evidence::Directory;
use super::inspect::is_trusted;
use super::options::Scripts;
use crate::sys::read;

pub const DIRECTORY: &str = ".factsd";
pub const JOURNAL: &str = ".factsd/journal.jsonl";
pub const OVERRIDE: &str = ".factsd/override.json";

/// Far more than factsd writes to either.
const LIMIT: usize = 1 << 20;

pub fn read_into(directory: &mut Directory, path: &Path, scripts: &Scripts) {
    let text = |name: &str| {
        let (bytes, _) = read::steady(&path.join(name), LIMIT).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    directory.journal = text(JOURNAL);
    // An override opens the host to any change, so it needs the trust that a script needs.
    let owners = match scripts {
        Scripts::RunTrusted(owners) => owners.as_slice(),
        Scripts::RunAll | Scripts::Skip => &[],
    };
    directory.overriding = text(OVERRIDE).filter(|_| is_trusted(&path.join(OVERRIDE), owners));
}
