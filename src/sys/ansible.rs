//! Questions for the user's own Ansible, which knows its configuration and inventory best.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::parse::secret;

pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    // Otherwise an inventory that cannot be read is a warning, and its hosts are quietly missing.
    command.env("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED", "true");
    command
}

pub fn not_started(program: &str) -> String {
    format!("cannot run {program}; install ansible-core, or put it on PATH")
}

fn ask(program: &str, arguments: &[impl AsRef<OsStr>], directory: &str) -> Result<Value> {
    let mut command = command(program);
    command.args(arguments).current_dir(directory).stdin(Stdio::null());
    log::info!("running {command:?}");
    let output = command.output().with_context(|| not_started(program))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        // Ansible quotes the lines of the inventory that it cannot read.
        bail!(
            "{program} failed: {}",
            secret::masked_data(&said).split_whitespace().collect::<Vec<_>>().join(" ")
        );
    }
    serde_json::from_slice(&output.stdout).with_context(|| format!("{program} printed no JSON"))
}

/// Ansible's settings, by their names in `ansible-config dump`.
pub fn configuration() -> Result<serde_json::Map<String, Value>> {
    configuration_in(".")
}

pub fn configuration_in(directory: &str) -> Result<serde_json::Map<String, Value>> {
    let dump = ask("ansible-config", &["dump", "--format", "json"], directory)?;
    let settings = dump.as_array().into_iter().flatten();
    Ok(settings
        .filter_map(|setting| Some((setting["name"].as_str()?.into(), setting["value"].clone())))
        .collect())
}

/// What `ansible-inventory --list` prints.
pub fn inventory(sources: &[String]) -> Result<Value> {
    let arguments: Vec<String> =
        sources.iter().map(|source| format!("--inventory={source}")).chain(["--list".into()]).collect();
    ask("ansible-inventory", &arguments, ".")
}
