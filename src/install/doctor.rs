//! Checks a controller's set-up, by asking its own Ansible and by running a play through it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value};

use super::project::Subdirectories;
use super::shims::{self, ENFORCEMENT, GATHERING, Shim};
use super::trial::{self, Trial};
use super::{collection, embedded, location};
use crate::sys::ansible;

const RUN_INIT: &str = "in your project, run: factsd init";

#[derive(Clone, Copy, Eq, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Health {
    Ok,
    /// Not set up, or set up for another version.
    Todo,
    /// Configured, and cannot load.
    Broken,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub health: Health,
    pub message: String,
    pub help: Option<String>,
}

impl Check {
    pub fn new(name: &'static str, health: Health, message: impl Into<String>) -> Self {
        Self { name, health, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

struct Controller {
    settings: Map<String, Value>,
    /// The collection that Ansible finds first.
    root: Option<PathBuf>,
}

pub fn examine() -> Result<Vec<Check>> {
    let mut controller = Controller { settings: ansible::configuration()?, root: None };
    let roots =
        controller.list("COLLECTIONS_PATHS").into_iter().map(|path| collection::root(Path::new(path)));
    controller.root = roots.into_iter().find(|root| root.is_dir());
    let trial = trial::run()?;
    Ok(vec![
        controller.collection(),
        controller.gathering(&trial),
        controller.enforcement(&trial),
        controller.strategy(),
    ])
}

impl Controller {
    fn list(&self, setting: &str) -> Vec<&str> {
        let items = self.settings.get(setting).and_then(Value::as_array);
        items.into_iter().flatten().filter_map(Value::as_str).collect()
    }

    fn has_shim(&self, shim: &Shim, setting: &str) -> bool {
        self.list(setting).iter().any(|directory| shims::is_one(&Path::new(directory).join(shim.file_name)))
    }

    fn collection(&self) -> Check {
        let check = |health, message: String| Check::new("collection", health, message);
        let Some(root) = &self.root else {
            return check(Health::Todo, "Ansible does not find factsd.core".into()).help(RUN_INIT);
        };
        let (place, version) = (root.display(), env!("CARGO_PKG_VERSION"));
        // `ansible-galaxy` replaces `galaxy.yml` with a manifest.
        let files: Vec<_> = embedded::files().into_iter().filter(|(name, _)| name != "galaxy.yml").collect();
        let is_same = |(name, text): &(String, String)| {
            fs::read_to_string(root.join(name)).is_ok_and(|found| found == *text)
        };
        let has_binary = fs::read_dir(root.join("bin")).is_ok_and(|mut entries| entries.next().is_some());
        match installed_version(root) {
            Some(other) if other != version => {
                check(Health::Todo, format!("{place} has version {other}, and this is {version}"))
                    .help("run: factsd install")
            }
            _ if !has_binary || !files.iter().all(is_same) => {
                check(Health::Broken, format!("{place} is incomplete or has been edited"))
                    .help("run: factsd install")
            }
            _ => check(Health::Ok, format!("factsd.core {version} is in {place}")),
        }
    }

    fn gathering(&self, trial: &Trial) -> Check {
        let (check, setting) =
            (|health, message: &str| Check::new("gathering", health, message), "DEFAULT_ACTION_PLUGIN_PATH");
        let names_the_collection = self.list(setting).iter().any(|path| path.contains("factsd/core"));
        if trial.has_gathered {
            check(Health::Ok, "a trial play gathered local facts with factsd")
        } else if names_the_collection || self.has_shim(&GATHERING, setting) {
            check(Health::Broken, "it is set up, but a trial play did not gather with factsd").help(RUN_INIT)
        } else {
            check(Health::Todo, "plays gather local facts with `setup`").help(RUN_INIT)
        }
    }

    fn enforcement(&self, trial: &Trial) -> Check {
        let check = |health, message: &str| Check::new("enforcement", health, message);
        let enabled = self.list("VARIABLE_PLUGINS_ENABLED");
        let is_named = enabled.iter().any(|name| name.contains("factsd") || name.ends_with("enforce"));
        if trial.changed_a_frozen_host {
            let health = if is_named || self.has_shim(&ENFORCEMENT, "DEFAULT_VARS_PLUGIN_PATH") {
                Health::Broken
            } else {
                Health::Todo
            };
            check(health, "it is off: a trial play changed a frozen host").help(RUN_INIT)
        } else if !trial.changed_the_clear_host {
            check(Health::Broken, &format!("a trial play could not change a clear host: {}", trial.errors))
        } else if !enabled.iter().any(|name| name.ends_with("host_group_vars")) {
            check(Health::Broken, "host_vars and group_vars are not read, nor any freeze in them")
                .help("add host_group_vars to vars_plugins_enabled")
        } else if let Some(directory) = self.playbooks_without_the_plugin() {
            let message = format!(
                "it is off for the playbooks in {}, when they are run from there",
                directory.display()
            );
            check(Health::Todo, &message).help(RUN_INIT)
        } else {
            check(Health::Ok, "a trial play changed a clear host, and left two frozen ones untouched")
        }
    }

    /// For a project that `init` set up, and that has gained a folder of playbooks since.
    fn playbooks_without_the_plugin(&self) -> Option<PathBuf> {
        let plugin = ENFORCEMENT.path(None);
        let is_on_for_the_user =
            location::ansible_home().is_ok_and(|home| shims::is_one(&ENFORCEMENT.path(Some(&home))));
        if !shims::is_one(&plugin) || is_on_for_the_user {
            return None;
        }
        let directories = Subdirectories::of_this_project().ok()?.with_playbooks;
        directories.into_iter().find(|directory| !shims::is_one(&directory.join(&plugin)))
    }

    fn strategy(&self) -> Check {
        let check = |health, message: String| Check::new("strategy", health, message);
        let strategy = self.settings.get("DEFAULT_STRATEGY").and_then(Value::as_str).unwrap_or("linear");
        if !strategy.contains("mitogen") {
            return check(Health::Ok, format!("{strategy}, without Mitogen"));
        }
        let has_it = |path: &&str| Path::new(path).join(format!("{strategy}.py")).is_file();
        if strategy.contains('.') || self.list("DEFAULT_STRATEGY_PLUGIN_PATH").iter().any(has_it) {
            return check(Health::Ok, format!("{strategy}; gathering and enforcement work under Mitogen"));
        }
        check(Health::Broken, format!("Mitogen's {strategy} is not in strategy_plugins"))
    }
}

fn installed_version(root: &Path) -> Option<String> {
    if let Ok(galaxy) = fs::read_to_string(root.join("galaxy.yml")) {
        return galaxy.lines().find_map(|line| line.strip_prefix("version: ")).map(String::from);
    }
    let manifest: Value = serde_json::from_slice(&fs::read(root.join("MANIFEST.json")).ok()?).ok()?;
    manifest["collection_info"]["version"].as_str().map(String::from)
}
