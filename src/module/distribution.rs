//! Keeps `setup`'s own distribution facts beside the agent, for as long as nothing that they come from changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::reply::Reply;
use crate::parse::hash::sha256;
use crate::sys::{atomic, process, read};

/// Besides each file in `/etc` that is named for a release or a version.
const SOURCES: [&str; 10] = [
    "/usr/lib/os-release",
    "/etc/product",
    "/etc/products.d/baseproduct",
    "/etc/coreos/update.conf",
    "/etc/flatcar/update.conf",
    "/etc/dpkg/origins/default",
    // Hosts can share a home, and a disk can be cloned.
    "/etc/machine-id",
    "/proc/sys/kernel/hostname",
    "/proc/sys/kernel/osrelease",
    "/proc/sys/kernel/version",
];
const MOST_BYTES: usize = 1 << 20;

/// What the controller would ask `setup`.
#[derive(Deserialize)]
struct Question {
    /// The host's name in the inventory, and the task's subsets, filter and environment.
    asked: String,
    ansible_version: String,
}

#[derive(Deserialize, Serialize)]
struct Kept {
    facts: Value,
    /// Of the fingerprint and the facts, so that a damaged answer is as useless as an old one.
    seal: String,
}

/// For `local_facts`' reply: the fingerprint, and the facts if they still hold. None if it is not asked for.
pub fn recall(arguments: &Arguments) -> Result<Option<Value>> {
    let Some(question) = Question::among(arguments)? else { return Ok(None) };
    let fingerprint = question.fingerprint();
    let bytes = read::steady(&question.path()?, MOST_BYTES).map(|(bytes, _)| bytes).unwrap_or_default();
    let kept = serde_json::from_slice::<Kept>(&bytes)
        .ok()
        .filter(|kept| kept.seal == seal(&fingerprint, &kept.facts));
    Ok(Some(json!({"fingerprint": fingerprint, "facts": kept.map(|kept| kept.facts)})))
}

/// Keeps nothing if the host has changed since `recall`, for then it is not known which state `setup` saw.
pub fn keep(arguments: &Arguments) -> Result<Reply> {
    let question = Question::among(arguments)?.context("there is no question")?;
    let facts = arguments.node("facts").context("there are no facts")?.to_serde();
    let fingerprint = question.fingerprint();
    if arguments.text("fingerprint")?.as_ref() == Some(&fingerprint) {
        let kept = Kept { seal: seal(&fingerprint, &facts), facts };
        atomic::write(&question.path()?, &serde_json::to_vec(&kept)?, 0o600)?;
    }
    Ok(Reply::new(json!({"changed": false})))
}

impl Question {
    fn among(arguments: &Arguments) -> Result<Option<Self>> {
        let given = arguments.node("_ansible_factsd_distribution");
        Ok(given.map(|question| serde_json::from_value(question.to_serde())).transpose()?)
    }

    /// The agent's own directory is private, and is emptied by an upgrade.
    fn path(&self) -> Result<PathBuf> {
        let name = format!("distribution-{}", &sha256(self.asked.as_bytes())[..16]);
        Ok(std::env::current_exe().context("cannot find the agent's directory")?.with_file_name(name))
    }

    fn fingerprint(&self) -> String {
        let mut paths: Vec<PathBuf> = names_in(Path::new("/etc"));
        paths.retain(|path| ["release", "version"].iter().any(|word| path.to_string_lossy().contains(word)));
        paths.extend(SOURCES.map(PathBuf::from));

        let mut parts = vec![self.asked.clone(), self.ansible_version.clone()];
        for path in paths {
            let content = read::steady(&path, MOST_BYTES).ok().map(|(bytes, _)| sha256(&bytes));
            parts.push(format!("{path:?} {:?} {content:?} {:?}", fs::read_link(&path).ok(), names_in(&path)));
        }
        let lsb = process::run(Command::new("lsb_release").arg("-a"), Duration::from_secs(10), MOST_BYTES);
        parts.extend(lsb.map(|run| sha256(&run.stdout)));
        sha256(parts.join("\0").as_bytes())
    }
}

fn names_in(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn seal(fingerprint: &str, facts: &Value) -> String {
    sha256(format!("{fingerprint}{facts}").as_bytes())
}
