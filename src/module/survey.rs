//! The host's half of a survey: evidence, with nothing judged and no secrets.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;

use super::arguments::{Arguments, COLLECTING, JUDGING};
use super::host_copy::HostCopy;
use super::masking;
use super::reply::Reply;
use crate::facts::options::Scripts;
use crate::freeze::judge::guard::gather_evidence;
use crate::freeze::write::directory::Effect;
use crate::freeze::write::journal;
use crate::packages::reading;
use crate::sys::clock;

pub fn run(arguments: &Arguments) -> Result<Reply> {
    arguments.refuse_unknown("survey", &[COLLECTING, JUDGING, &["root", "packages"]])?;
    let options = arguments.collecting(Scripts::Skip)?;
    let (given_root, has_fact_path) =
        (arguments.text("root")?.map(PathBuf::from), arguments.node("fact_path").is_some());
    let mut paths = arguments.fact_paths(options.dialect)?;
    if let Some(root) = given_root.as_ref().filter(|_| !has_fact_path) {
        paths = reading::fact_paths_in_root(root, paths);
    }
    if paths.is_empty() {
        bail!("`fact_path` is empty, so there is nothing to read");
    }
    if arguments.effect()? == Effect::Write {
        paths.iter().for_each(|directory| journal::mend(directory));
    }
    let (policy, now, timeout) = (arguments.policy()?, clock::now(), options.timeout.unsigned_abs());
    let mut evidence = gather_evidence(&paths, options, &policy, now);
    masking::forget_other_files(&mut evidence, &policy, now);
    masking::mask_secrets(&mut evidence, &policy);
    evidence.outdated_copies = HostCopy::outdated(arguments)?;

    // Facts in a directory of their own need not be this machine's.
    let root = given_root.or((!has_fact_path).then(|| "/".into()));
    let is_wanted = arguments.node("packages").is_none() || arguments.flag("packages")?;
    let packages = root.filter(|_| is_wanted).map(|root| reading::read(&root, timeout, private_directory()));
    Ok(Reply::new(json!({"changed": false, "evidence": evidence, "packages": packages})))
}

/// The one that the agent was uploaded to. Run from anywhere else, it keeps nothing.
fn private_directory() -> Option<PathBuf> {
    let directory = std::env::current_exe().ok()?.parent()?.to_owned();
    directory.ends_with(format!("factsd-{}", nix::unistd::geteuid())).then_some(directory)
}
