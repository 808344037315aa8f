//! Which paths on a host are facts, and which are the directory that holds them.

use crate::facts::dialect::ansible::{DIRECTORY, SUFFIX};
use crate::repo::play::UNKNOWN;

/// A file that is named as a fact, or lies among the facts.
pub struct Target {
    pub directory: String,
    pub name: String,
}

impl Target {
    pub fn of(path: &str) -> Option<Self> {
        let path = tidy(path);
        let (directory, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let is_windows = path.contains('\\');
        let is_named_so = name.ends_with(SUFFIX) && !is_facters(directory);
        (!is_windows && (is_named_so || is_directory(directory)))
            .then(|| Self { directory: directory.into(), name: name.into() })
    }

    pub fn path(&self) -> String {
        format!("{}/{}", self.directory, self.name)
    }
}

/// Without doubled slashes, `.` parts or a slash at the end.
pub fn tidy(path: &str) -> String {
    let parts: Vec<&str> = path.trim().split('/').filter(|part| !["", "."].contains(part)).collect();
    format!("{}{}", if path.trim().starts_with('/') { "/" } else { "" }, parts.join("/"))
}

fn is_facters(directory: &str) -> bool {
    directory.split('/').any(|part| part.contains("facter") || part.contains("puppet"))
}

/// Wherever it lies.
pub fn is_directory(path: &str) -> bool {
    path.rsplit('/').next() == Some("facts.d") && !is_facters(path)
}

/// The one that `setup` reads unless it is told otherwise, which lies under `/usr/local` on the BSDs.
pub fn is_usual_directory(path: &str) -> bool {
    path.strip_prefix("/usr/local").unwrap_or(path) == DIRECTORY
}

/// That directory, or Ansible's own above it.
pub fn holds_directory(path: &str) -> bool {
    is_usual_directory(path) || is_usual_directory(&format!("{path}/facts.d"))
}

/// A glob that a shell expands to all of them.
pub fn is_every_fact(path: &str) -> bool {
    path.rsplit_once('/').is_some_and(|(directory, name)| {
        is_usual_directory(directory) && ["*", "*.*", "*.fact"].contains(&name)
    })
}

/// Whether a directory was most likely meant to be the usual one, and is not.
pub fn is_near_miss(directory: &str) -> bool {
    let is_close = strsim::osa_distance(directory, DIRECTORY) <= 3;
    let is_around = ["/etc/ansible", "/etc/facts.d"].contains(&directory)
        || directory.starts_with(&format!("{DIRECTORY}/"));
    directory != DIRECTORY && !directory.contains(UNKNOWN) && (is_close || is_around)
}
