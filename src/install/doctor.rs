//! Checks a controller's set-up, by asking its own Ansible.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{collection, embedded};
use crate::sys::ansible;

pub const ENFORCE: &str = "factsd.core.enforce";
pub const ENFORCE_LINE: &str = "vars_plugins_enabled = host_group_vars, factsd.core.enforce";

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

    fn help(self, help: impl Into<String>) -> Self {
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
    Ok(vec![controller.collection(), controller.gathering(), controller.enforcement(), controller.strategy()])
}

impl Controller {
    fn list(&self, setting: &str) -> Vec<&str> {
        let items = self.settings.get(setting).and_then(Value::as_array);
        items.into_iter().flatten().filter_map(Value::as_str).collect()
    }

    fn add_to_configuration(&self, line: &str) -> String {
        let file = self.settings.get("CONFIG_FILE").and_then(Value::as_str).unwrap_or("ansible.cfg");
        format!("under [defaults] in {file}, set: {line}")
    }

    fn collection(&self) -> Check {
        let check = |health, message: String| Check::new("collection", health, message);
        let Some(root) = &self.root else {
            return check(Health::Todo, "Ansible does not find factsd.core".into())
                .help("run: factsd install");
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

    fn gathering(&self) -> Check {
        let check = |health, message: &str| Check::new("gathering", health, message);
        let own = self.root.as_ref().map(|root| root.join("plugins/action"));
        let help = match &own {
            Some(own) => self.add_to_configuration(&format!("action_plugins = {}", own.display())),
            None => "run `factsd install`, which prints the action_plugins line".into(),
        };
        let paths = self.list("DEFAULT_ACTION_PLUGIN_PATH");
        let is_own =
            |path: &Path| own.as_ref().is_some_and(|own| own.canonicalize().ok() == path.canonicalize().ok());
        match paths
            .iter()
            .map(Path::new)
            .find(|path| path.to_string_lossy().contains("factsd/core") || is_own(path))
        {
            None => check(Health::Todo, "plays gather local facts with `setup`").help(help),
            Some(path) if is_own(path) && path.join("gather_facts.py").is_file() => {
                check(Health::Ok, "plays gather local facts with factsd")
            }
            Some(path) => {
                let message = format!(
                    "action_plugins names {}, which is not in the collection that Ansible finds",
                    path.display()
                );
                check(Health::Broken, &message).help(help)
            }
        }
    }

    fn enforcement(&self) -> Check {
        let check = |health, message: &str| Check::new("enforcement", health, message);
        let help = self.add_to_configuration(ENFORCE_LINE);
        let enabled = self.list("VARIABLE_PLUGINS_ENABLED");
        let meant = enabled.iter().find(|name| name.contains("factsd") || name.ends_with("enforce"));
        match meant {
            None => {
                return check(Health::Todo, "a freeze binds only the plays that ask the guard").help(help);
            }
            Some(name) if !enabled.contains(&ENFORCE) => {
                return check(Health::Broken, &format!("Ansible passes over the vars plugin `{name}`"))
                    .help(help);
            }
            Some(_) => {}
        }
        if !enabled.iter().any(|name| name.ends_with("host_group_vars")) {
            return check(Health::Broken, "host_vars and group_vars are not read, nor any freeze in them")
                .help(help);
        }
        match ansible::variable_of_localhost("factsd_enforces", ("FACTSD_DOCTOR", "1")) {
            Ok(true) => check(Health::Ok, "each host is judged before it is changed"),
            Ok(false) => check(
                Health::Broken,
                "Ansible does not find factsd.core.enforce, and runs every task unguarded",
            )
            .help("run: factsd install"),
            Err(error) => check(Health::Broken, &format!("{error:#}")),
        }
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
