//! The time now, and the times of files, in whole seconds.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::Timestamp;

use crate::parse::time;

pub fn now() -> Timestamp {
    time::from_second(Timestamp::now().as_second())
}

pub fn mtime(metadata: &Metadata) -> Timestamp {
    time::from_second(metadata.mtime())
}

/// The start of 1970 for a file that cannot be reached.
pub fn modified(path: &Path) -> Timestamp {
    path.metadata().as_ref().map(mtime).unwrap_or_default()
}
