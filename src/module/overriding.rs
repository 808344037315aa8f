//! The `override` module.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use super::arguments::{Arguments, JUDGING};
use super::reply::Reply;
use crate::freeze::judge::overriding::Override;
use crate::freeze::write::overriding;
use crate::parse::quantity;
use crate::sys::clock;

const OWN: &[&str] = &["fact_path", "dialect", "state", "ticket", "reason", "for", "duration"];

pub fn run(arguments: &Arguments) -> Result<Reply> {
    arguments.refuse_unknown("override", &[JUDGING, OWN])?;
    let (policy, now, effect) = (arguments.policy()?, clock::now(), arguments.effect()?);
    let paths = arguments.fact_paths(arguments.choice("dialect")?.unwrap_or_default())?;

    // The guard honours an override in any of its directories.
    if arguments.wants_absent()? {
        let mut changed = false;
        for directory in &paths {
            changed |= overriding::end(directory, now, effect)?.is_some();
        }
        return Ok(Reply::new(json!({"changed": changed, "override": null})));
    }
    let required = |name| arguments.text(name)?.with_context(|| format!("an override needs a `{name}`"));
    let length = arguments.either("for", "duration")?.context("an override needs a `for`")?;
    let length = quantity::duration(&length).map_err(anyhow::Error::msg)?;
    let terms = Override::new(&required("ticket")?, &required("reason")?, length, &policy, now)?;
    let warning = overriding::begin(&terms, directory_among(&paths)?, &policy, effect)?;
    let mut reply = Reply::new(json!({"changed": true, "override": terms}));
    let host = arguments.host_name()?;
    reply.warn(warning.into_iter().map(|warning| format!("{host}: {warning}")).collect());
    Ok(reply)
}

/// Where an override is kept and journalled.
pub fn directory_among(paths: &[PathBuf]) -> Result<&PathBuf> {
    paths.iter().rfind(|path| path.is_dir()).or(paths.first()).context("`fact_path` is empty")
}
