use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::exit::Exit;
use super::install::install_collection;
use super::output::{say, warn};
use crate::install::shims::{self, ENFORCEMENT, GATHERING, Shim};
use crate::install::{configuration, location};
use crate::sys::directory::visible_names;
use crate::sys::{accounts, ansible, atomic};

const CONFIGURATION: &str = "ansible.cfg";

/// Switch gathering and enforcement on for the project in this directory
///
/// It installs the collection, writes two small plugins, and names their directories in ansible.cfg. Commit those
/// files: wherever the project is then run without the collection, the run stops.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  factsd init\n  factsd init --user")]
pub struct Init {
    /// For all of this user's runs instead, under Ansible's home and with no ansible.cfg
    #[arg(long)]
    user: bool,
    /// Also a build of factsd-agent or factsd for another architecture; may be repeated
    #[arg(long = "binary", value_name = "FILE")]
    binaries: Vec<PathBuf>,
    /// Switch both off again, by removing the two plugins
    #[arg(long, conflicts_with = "binaries")]
    remove: bool,
}

impl Init {
    pub fn run(self) -> Result<Exit> {
        let home = self.user.then(location::ansible_home).transpose()?;
        if self.remove {
            return switch_off(home.as_deref());
        }
        let configuration = (!self.user).then(read_configuration).transpose()?;
        install_collection(None, &self.binaries)?;
        write(&ENFORCEMENT, home.as_deref())?;
        // A site's own way of gathering must not keep enforcement off.
        let gathers = write(&GATHERING, home.as_deref())
            .map_err(|error| warn([format!("{error:#}, so `setup` goes on gathering")]))
            .is_ok();
        if let Some(text) = configuration {
            configure(text, if gathers { &[GATHERING, ENFORCEMENT] } else { &[ENFORCEMENT] })?;
        }

        if let Some(obstacle) = why_it_is_not_loaded(&ENFORCEMENT.path(home.as_deref())) {
            warn([format!("enforcement is not on yet, because {obstacle}")]);
            return Ok(Exit::Findings);
        }
        say(["Frozen hosts are now kept out of every play. `factsd doctor` proves it."])?;
        Ok(Exit::Clean)
    }
}

/// Ansible reads only one file, so a new one here would hide the settings of any other.
fn read_configuration() -> Result<String> {
    if Path::new(CONFIGURATION).exists() {
        return fs::read_to_string(CONFIGURATION).with_context(|| format!("cannot read {CONFIGURATION}"));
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

fn write(shim: &Shim, home: Option<&Path>) -> Result<()> {
    let path = shim.path(home);
    let state = if shim.write(&path)? { "Wrote" } else { "Already up to date:" };
    say([format!("{state} {}, which {}", path.display(), shim.purpose)])
}

fn configure(mut text: String, shims: &[Shim]) -> Result<()> {
    let mut changed = Vec::new();
    for shim in shims {
        let (setting, of_the_system) = (shim.setting(), format!("/usr/share/ansible/plugins/{}", shim.kind));
        let is_in_use = visible_names(Path::new(&of_the_system))
            .is_ok_and(|names| names.iter().any(|name| name != shim.file_name));
        let mut defaults = vec![format!("~/.ansible/plugins/{}", shim.kind)];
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
fn why_it_is_not_loaded(shim: &Path) -> Option<String> {
    let (settings, directory) =
        (ansible::configuration().ok()?, atomic::directory_of(shim).canonicalize().ok()?);
    let mut searched =
        settings.get("DEFAULT_VARS_PLUGIN_PATH")?.as_array()?.iter().filter_map(|path| path.as_str());
    if searched.any(|path| Path::new(path).canonicalize().is_ok_and(|path| path == directory)) {
        return None;
    }
    let file = settings.get("CONFIG_FILE").and_then(|file| file.as_str()).unwrap_or("no ansible.cfg");
    Some(format!(
        "Ansible, which reads {file}, does not look for vars plugins in {}. Check `vars_plugins` there, \
         ANSIBLE_CONFIG and ANSIBLE_VARS_PLUGINS, and that others cannot write to this directory",
        directory.display()
    ))
}

fn switch_off(home: Option<&Path>) -> Result<Exit> {
    for path in [ENFORCEMENT, GATHERING].map(|shim| shim.path(home)) {
        let state = if shims::remove(&path)? { "Removed" } else { "There is no plugin of factsd at" };
        say([format!("{state} {}", path.display())])?;
    }
    Ok(Exit::Clean)
}
