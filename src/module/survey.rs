//! The host's half of a survey: evidence, with nothing judged and no secrets.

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
use crate::sys::clock;

pub fn run(arguments: &Arguments) -> Result<Reply> {
    arguments.refuse_unknown("survey", &[COLLECTING, JUDGING])?;
    let options = arguments.collecting(Scripts::Skip)?;
    let paths = arguments.fact_paths(options.dialect)?;
    if paths.is_empty() {
        bail!("`fact_path` is empty, so there is nothing to read");
    }
    if arguments.effect()? == Effect::Write {
        paths.iter().for_each(|directory| journal::mend(directory));
    }
    let (policy, now) = (arguments.policy()?, clock::now());
    let mut evidence = gather_evidence(&paths, options, &policy, now);
    masking::forget_other_files(&mut evidence, &policy, now);
    masking::mask_secrets(&mut evidence, &policy);
    evidence.outdated_copies = HostCopy::outdated(arguments)?;
    Ok(Reply::new(json!({"changed": false, "evidence": evidence})))
}
