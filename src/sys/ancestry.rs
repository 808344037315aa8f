//! The places whose owners could swap what a path leads to.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

const MAX_LINKS: usize = 40;
const STICKY: u32 = 0o1000;

/// Each directory searched on the way to `path`, following links, and each link that sits in a
/// sticky directory, where the link's own owner may replace it.
pub fn of(path: &Path) -> Vec<(PathBuf, Metadata)> {
    let mut places: Vec<(PathBuf, Metadata)> = Vec::new();
    let mut here = PathBuf::from("/");
    let mut ahead = steps(&std::path::absolute(path).unwrap_or_else(|_| path.into()));
    let mut links = 0;
    while let Some(step) = ahead.pop() {
        match step.components().next() {
            Some(Component::RootDir) => here = step,
            Some(Component::ParentDir) => _ = here.pop(),
            Some(Component::Normal(name)) => {
                let Ok(directory) = fs::metadata(&here) else { break };
                let sticky = directory.mode() & STICKY != 0;
                if places.iter().all(|(seen, _)| *seen != here) {
                    places.push((here.clone(), directory));
                }
                let next = here.join(name);
                match fs::read_link(&next) {
                    Ok(_) if links == MAX_LINKS => break,
                    Ok(target) => {
                        links += 1;
                        ahead.extend(steps(&target));
                        places.extend(
                            fs::symlink_metadata(&next).ok().filter(|_| sticky).map(|link| (next, link)),
                        );
                    }
                    Err(_) => here = next,
                }
            }
            _ => {}
        }
    }
    places
}

/// A path's parts, last first.
fn steps(path: &Path) -> Vec<PathBuf> {
    path.components().rev().map(|part| PathBuf::from(part.as_os_str())).collect()
}
