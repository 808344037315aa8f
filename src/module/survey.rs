//! The host's half of a survey: evidence, with nothing judged.

use anyhow::{Result, bail};
use serde_json::json;

use super::arguments::{Arguments, COLLECTING, JUDGING};
use crate::collect::{self, Detail, Scripts};
use crate::value::Node;

pub const ARGUMENTS: &[&[&str]] = &[COLLECTING, JUDGING];

pub fn run(arguments: &Arguments) -> Result<Node> {
    let options = arguments.collecting(Scripts::RunTrusted(arguments.policy()?.owners))?;
    let paths = arguments.fact_paths(options.dialect)?;
    if paths.is_empty() {
        bail!("`fact_path` is empty, so there is nothing to read");
    }
    Ok(json!({"changed": false, "evidence": collect::gather(&paths, &options, Detail::Full)}).into())
}
