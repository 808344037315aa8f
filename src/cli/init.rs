use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, iter};

use anyhow::{Context, Result, bail};

use super::exit::Exit;
use super::install::install_collection;
use super::output::{say, warn};
use crate::install::project::Subdirectories;
use crate::install::shims::{self, ENFORCEMENT, GATHERING, Shim};
use crate::install::{configuration, location};
use crate::repo::settings;
use crate::sys::directory::visible_names;
use crate::sys::{accounts, ansible, atomic};

const CONFIGURATION: &str = "ansible.cfg";

/// Switch gathering and enforcement on for the project in this directory
///
/// It installs the collection, writes two small plugins, and names their directories in ansible.cfg. Each folder of
/// playbooks gets the one that enforces, too. Commit those files: wherever the project is then run without the collection, the run stops.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  factsd init\n  factsd init --user")]
pub struct Init {
    /// For all of this user's runs instead, under Ansible's home and with no ansible.cfg
    #[arg(long)]
    user: bool,
    /// Also a build of factsd-agent or factsd for another architecture; may be repeated
    #[arg(long = "binary", value_name = "FILE")]
    binaries: Vec<PathBuf>,
    /// Switch both off again, by removing the plugins
    #[arg(long, conflicts_with = "binaries")]
    remove: bool,
}

impl Init {
    pub fn run(self) -> Result<Exit> {
        let home = self.user.then(location::ansible_home).transpose()?;
        let below = if self.user { Subdirectories::default() } else { Subdirectories::of_this_project()? };
        let enforcement = ENFORCEMENT.path(home.as_deref());
        let beside_playbooks = below.with_playbooks.iter().map(|directory| directory.join(&enforcement));
        let enforcers: Vec<PathBuf> = iter::once(enforcement.clone()).chain(beside_playbooks).collect();
        let gatherer = GATHERING.path(home.as_deref());
        if self.remove {
            return switch_off(enforcers.iter().chain([&gatherer]));
        }

        let configuration = (!self.user).then(read_configuration).transpose()?;
        let for_the_user = self.user.then(location::users_collections_path).transpose()?;
        let collections = install_collection(for_the_user.as_deref(), &self.binaries)?;
        enforcers.iter().try_for_each(|path| write(&ENFORCEMENT, path))?;
        // A site's own way of gathering must not keep enforcement off.
        let gathers = write(&GATHERING, &gatherer)
            .map_err(|error| warn([format!("{error:#}, so `setup` goes on gathering")]))
            .is_ok();
        if let Some(text) = configuration {
            configure(text, if gathers { &[GATHERING, ENFORCEMENT] } else { &[ENFORCEMENT] })?;
        }
        if let Some(obstacle) = why_it_is_not_loaded(&enforcement, &collections) {
            warn([format!("enforcement is not on yet, because {obstacle}")]);
            return Ok(Exit::Findings);
        }

        for directory in &below.with_configuration {
            let directory = directory.display();
            warn([format!(
                "{directory} has its own {CONFIGURATION}; for ad hoc commands there, run `factsd init` in it too"
            )]);
        }
        let scope =
            if self.user { "your runs" } else { "this project's playbooks, and for whatever runs from here" };
        say([format!(
            "Enforcement is now on for {scope}. `factsd doctor` proves it, and says if the policy has it only warn."
        )])?;
        Ok(Exit::Clean)
    }
}

/// Ansible reads only one file, so a new one here would hide the settings of any other.
fn read_configuration() -> Result<String> {
    if Path::new(CONFIGURATION).exists() {
        return fs::read_to_string(CONFIGURATION).with_context(|| format!("cannot read {CONFIGURATION}"));
    }
    if let Some(chosen) = location::variable("ANSIBLE_CONFIG").filter(|path| Path::new(path).is_file()) {
        bail!(
            "ANSIBLE_CONFIG names {chosen}, so a new {CONFIGURATION} would not be read; run `factsd init --user`"
        );
    }
    let others = accounts::own_home()
        .map(|home| home + "/.ansible.cfg")
        .into_iter()
        .chain(["/etc/ansible/ansible.cfg".into()]);
    let in_use = others.into_iter().find_map(|path| Some((fs::read_to_string(&path).ok()?, path)));
    if let Some((_, path)) = in_use.filter(|(text, _)| text.lines().any(configuration::is_a_setting)) {
        bail!(
            "a new {CONFIGURATION} here would hide the settings in {path}; copy that file here first, or run `factsd init --user`"
        );
    }
    Ok(String::new())
}

fn write(shim: &Shim, path: &Path) -> Result<()> {
    let state = if shim.write(path)? { "Wrote" } else { "Already up to date:" };
    say([format!("{state} {}, which {}", path.display(), shim.purpose)])
}

fn configure(mut text: String, shims: &[Shim]) -> Result<()> {
    let by_variable = location::variable("ANSIBLE_HOME").map(|_| "$ANSIBLE_HOME".to_owned());
    let by_setting = settings::values_in(&text).remove("home").unwrap_or_else(|| "~/.ansible".into());
    let homes = Vec::from_iter(by_variable.into_iter().chain([by_setting]));
    let mut changed = Vec::new();
    for shim in shims {
        let (setting, of_the_system) = (shim.setting(), format!("/usr/share/ansible/plugins/{}", shim.kind));
        let is_in_use = visible_names(Path::new(&of_the_system))
            .is_ok_and(|names| names.iter().any(|name| name != shim.file_name));
        let mut defaults = Vec::from_iter(homes.iter().map(|home| format!("{home}/plugins/{}", shim.kind)));
        defaults.extend(is_in_use.then_some(of_the_system));
        if let Some(new) = configuration::with_directory(&text, &setting, &setting, &defaults) {
            text = new;
            changed.push(setting);
        }
    }
    if changed.is_empty() {
        return say([format!("Already up to date: {CONFIGURATION}")]);
    }
    match Path::new(CONFIGURATION).canonicalize() {
        Ok(path) => atomic::rewrite(&path, text.as_bytes(), path.metadata()?.mode() & 0o777)?,
        Err(_) => atomic::write(Path::new(CONFIGURATION), text.as_bytes(), 0o644)?,
    }
    say([format!("Named those directories in {CONFIGURATION}, under {}", changed.join(" and "))])
}

/// None also where there is no Ansible to ask.
fn why_it_is_not_loaded(shim: &Path, collections: &Path) -> Option<String> {
    let settings = ansible::configuration().ok()?;
    let searches = |setting: &str, directory: &Path| {
        let paths = settings.get(setting).and_then(|paths| paths.as_array()).into_iter().flatten();
        let paths = paths.filter_map(|path| Some(path.as_str()?.trim_end_matches("ansible_collections")));
        paths
            .filter_map(|path| fs::canonicalize(path).ok())
            .any(|path| directory.canonicalize().is_ok_and(|own| own == path))
    };
    let file = settings.get("CONFIG_FILE").and_then(|file| file.as_str()).unwrap_or("no ansible.cfg");
    let directory = atomic::directory_of(shim);
    if !searches("DEFAULT_VARS_PLUGIN_PATH", directory) {
        return Some(format!(
            "Ansible, which reads {file}, does not look for vars plugins in {}. Check `vars_plugins` there, \
             ANSIBLE_CONFIG and ANSIBLE_VARS_PLUGINS, and that others cannot write to this directory",
            directory.display()
        ));
    }
    (!searches("COLLECTIONS_PATHS", collections))
        .then(|| format!("{file} has a `collections_path` of its own; run `factsd install` here too"))
}

fn switch_off<'a>(plugins: impl Iterator<Item = &'a PathBuf>) -> Result<Exit> {
    for path in plugins {
        let state = if shims::remove(path)? { "Removed" } else { "There is no plugin of factsd at" };
        say([format!("{state} {}", path.display())])?;
    }
    Ok(Exit::Clean)
}
