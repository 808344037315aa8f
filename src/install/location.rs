//! Where Ansible looks for collections.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::sys::{accounts, ansible};

/// The absolute collections path that the user gave, or else the first that Ansible looks in.
pub fn collections_path(given: Option<&Path>) -> Result<PathBuf> {
    let path = match given {
        Some(path) => path.into(),
        None => configured_in(".")
            .or_else(without_ansible)
            .map(PathBuf::from)
            .context("there is no home directory; name a DIR")?,
    };
    let mut path = std::path::absolute(path)?;
    // Ansible accepts a collections path with or without this last part.
    if path.ends_with("ansible_collections") {
        path.pop();
    }
    Ok(path)
}

/// Where Ansible looks when no project's `ansible.cfg` has a say.
pub fn users_collections_path() -> Result<PathBuf> {
    collections_path(configured_in("/").as_deref().map(Path::new))
}

fn configured_in(directory: &str) -> Option<String> {
    let settings = ansible::configuration_in(directory).ok()?;
    Some(settings.get("COLLECTIONS_PATHS")?.get(0)?.as_str()?.into())
}

/// Where Ansible would look, for a machine on which it is not on the PATH.
fn without_ansible() -> Option<String> {
    if let Some(paths) = variable("ANSIBLE_COLLECTIONS_PATH") {
        return paths.split(':').next().map(String::from);
    }
    Some(default_home()? + "/collections")
}

pub fn ansible_home() -> Result<PathBuf> {
    let configured = || Some(ansible::configuration().ok()?.get("ANSIBLE_HOME")?.as_str()?.to_owned());
    configured()
        .or_else(default_home)
        .map(PathBuf::from)
        .context("there is no home directory; set ANSIBLE_HOME")
}

fn default_home() -> Option<String> {
    variable("ANSIBLE_HOME").or_else(|| Some(accounts::own_home()? + "/.ansible"))
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
