//! What each `ansible.cfg` sets, in the repository or above it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf, absolute};

use crate::parse::document::Limits;
use crate::parse::encoding;
use crate::sys::read;

const FILE: &str = "ansible.cfg";
/// The file by which `factsd init` switches enforcement on.
pub const ENFORCEMENT_PLUGIN: &str = "factsd_enforce.py";

/// By the absolute path of each file's directory.
pub struct Settings(HashMap<PathBuf, HashMap<String, String>>);

impl Settings {
    pub fn read(files: &BTreeSet<PathBuf>, roots: &[PathBuf]) -> Self {
        let mut paths = Vec::from_iter(files.iter().filter(|path| path.ends_with(FILE)).flat_map(absolute));
        for root in roots.iter().flat_map(absolute) {
            paths.extend(root.ancestors().map(|directory| directory.join(FILE)).find(|path| path.is_file()));
        }
        Self(paths.into_iter().filter_map(|path| Some((path.parent()?.into(), values_in(&path)?))).collect())
    }

    /// For a playbook or a file of tasks, by the nearest `ansible.cfg` above it. One with none may be run under any.
    pub fn enforce_for(&self, file: &Path) -> bool {
        for directory in absolute(file).unwrap_or_default().ancestors().skip(1) {
            if directory.join("vars_plugins").join(ENFORCEMENT_PLUGIN).is_file() {
                return true;
            } else if self.0.contains_key(directory) {
                return self.enforce_in(directory);
            }
        }
        self.0.keys().any(|directory| self.enforce_in(directory))
    }

    fn enforce_in(&self, directory: &Path) -> bool {
        let value = |name: &str| self.0[directory].get(name).map_or("", String::as_str);
        let has_the_plugin = |path: &str| directory.join(path.trim()).join(ENFORCEMENT_PLUGIN).is_file();
        value("vars_plugins_enabled").contains("factsd.core.enforce")
            || value("vars_plugins").split(':').any(has_the_plugin)
    }

    pub fn gather_only_when_asked(&self, playbook: &Path) -> bool {
        let nearest =
            absolute(playbook).unwrap_or_default().ancestors().find_map(|directory| self.0.get(directory));
        nearest.and_then(|values| values.get("gathering")).is_some_and(|value| value == "explicit")
    }

    /// Whether some play may find facts that an earlier run has gathered.
    pub fn cache_facts(&self) -> bool {
        self.all_named("fact_caching").any(|plugin| !plugin.ends_with("memory"))
    }

    pub fn all_named(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.values().filter_map(move |values| Some(values.get(name)?.as_str()))
    }
}

fn values_in(path: &Path) -> Option<HashMap<String, String>> {
    let text = encoding::decode(&read::steady(path, Limits::default().size).ok()?.0);
    let pairs = text.lines().filter_map(|line| line.split(" ;").next()?.split_once(['=', ':']));
    Some(pairs.map(|(name, value)| (name.trim().to_lowercase(), value.trim().into())).collect())
}
