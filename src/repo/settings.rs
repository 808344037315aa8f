//! What each `ansible.cfg` sets, in the repository or above it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf, absolute};

use crate::parse::document::Limits;
use crate::parse::encoding;
use crate::sys::read;

const FILE: &str = "ansible.cfg";
/// The file by which `factsd init` switches enforcement on.
pub const ENFORCEMENT_PLUGIN: &str = "factsd_enforce.py";

#[derive(Clone, Copy, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Enforced {
    #[default]
    No,
    /// `init` was run before the playbook's folder was made, so a run from that folder is not bound.
    FromTheTop,
    Yes,
}

type Values = HashMap<String, String>;

/// By the absolute path of each file's directory.
pub struct Settings(HashMap<PathBuf, Values>);

impl Settings {
    pub fn read(files: &BTreeSet<PathBuf>, roots: &[PathBuf]) -> Self {
        let mut paths = Vec::from_iter(files.iter().filter(|path| path.ends_with(FILE)).flat_map(absolute));
        for root in roots.iter().flat_map(absolute) {
            paths.extend(root.ancestors().map(|directory| directory.join(FILE)).find(|path| path.is_file()));
        }
        let read = |path: PathBuf| {
            let (bytes, _) = read::steady(&path, Limits::default().size).ok()?;
            Some((path.parent()?.into(), values_in(&encoding::decode(&bytes))))
        };
        Self(paths.into_iter().filter_map(read).collect())
    }

    /// By the nearest `ansible.cfg` above it. A playbook with none may be run under any.
    pub fn enforcement_of(&self, playbook: &Path) -> Enforced {
        if playbook.with_file_name("vars_plugins").join(ENFORCEMENT_PLUGIN).is_file() {
            return Enforced::Yes;
        }
        match self.nearest(playbook) {
            Some(file) => enforcement_by(file),
            None => self.0.iter().map(enforcement_by).max().unwrap_or_default(),
        }
    }

    pub fn gather_only_when_asked(&self, playbook: &Path) -> bool {
        self.nearest(playbook)
            .and_then(|(_, values)| values.get("gathering"))
            .is_some_and(|value| value == "explicit")
    }

    fn nearest(&self, playbook: &Path) -> Option<(&PathBuf, &Values)> {
        absolute(playbook).ok()?.ancestors().find_map(|directory| self.0.get_key_value(directory))
    }

    /// Whether some play may find facts that an earlier run has gathered.
    pub fn cache_facts(&self) -> bool {
        self.all_named("fact_caching").any(|plugin| !plugin.ends_with("memory"))
    }

    pub fn all_named(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.values().filter_map(move |values| Some(values.get(name)?.as_str()))
    }
}

fn enforcement_by((directory, values): (&PathBuf, &Values)) -> Enforced {
    let value = |name: &str| values.get(name).map_or("", String::as_str);
    let has_the_plugin = |path: &str| directory.join(path.trim()).join(ENFORCEMENT_PLUGIN).is_file();
    if value("vars_plugins_enabled").contains("factsd.core.enforce") {
        Enforced::Yes
    } else if value("vars_plugins").split(':').any(has_the_plugin) {
        Enforced::FromTheTop
    } else {
        Enforced::No
    }
}

pub fn values_in(text: &str) -> Values {
    let pairs = text.lines().filter_map(|line| line.split(" ;").next()?.split_once(['=', ':']));
    pairs.map(|(name, value)| (name.trim().to_lowercase(), value.trim().into())).collect()
}
