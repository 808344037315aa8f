//! The `freeze_guard` module: a fresh verdict, which permits a change only when it is `clear`.

use anyhow::{Result, bail};
use serde_json::json;

use super::arguments::{Arguments, COLLECTING, JUDGING};
use crate::collect::Scripts;
use crate::evidence::Dialect;
use crate::exemption::Verdict;
use crate::report::guard::Guard;
use crate::time;
use crate::value::{Node, Value};

pub const ARGUMENTS: &[&[&str]] = &[COLLECTING, JUDGING, &["facts", "on_unknown", "on_stale"]];

#[derive(Clone, Copy, clap::ValueEnum)]
enum Reaction {
    Fail,
    Warn,
}

pub fn run(arguments: &Arguments) -> Result<Node> {
    let on_unknown = arguments.choice("on_unknown")?.unwrap_or(Reaction::Fail);
    let on_stale = arguments.choice("on_stale")?.unwrap_or(Reaction::Warn);
    let mut policy = arguments.policy()?;
    policy.narrow(&arguments.list("facts")?.unwrap_or_default())?;
    let options = arguments.collecting(Scripts::Skip)?;
    let paths = arguments.fact_paths(options.dialect)?;
    if paths.is_empty() {
        bail!("`fact_path` is empty, so there is nothing to read");
    }

    let name = arguments.host_name()?;
    let is_misdirected = arguments.flag("_ansible_factsd_has_facts_but_no_path")?
        && options.dialect == Dialect::Ansible
        && !paths[0].exists();
    let guard = match is_misdirected {
        true => Guard::undecided(
            format!("`ansible_local` has facts, but {} does not exist; set `fact_path`", paths[0].display()),
            time::now(),
        ),
        false => Guard::look(&name, &paths, options, &policy, time::now()),
    };
    let reaction = match guard.verdict {
        Verdict::Clear => None,
        Verdict::Frozen => Some(Reaction::Warn),
        Verdict::Stale => Some(on_stale),
        Verdict::Unknown => Some(on_unknown),
    };
    Ok(result(&guard, &name, reaction))
}

/// A guard that could not even look still gives a verdict, for plays that ignore errors.
pub fn undecided(error: &anyhow::Error) -> Node {
    result(&Guard::undecided(format!("{error:#}"), time::now()), "", Some(Reaction::Fail))
}

fn result(guard: &Guard, host: &str, reaction: Option<Reaction>) -> Node {
    let mut result = Node::from(json!(guard));
    result.set("changed", Value::Bool(false).into());
    match reaction {
        Some(Reaction::Fail) => super::fail(&mut result, guard.msg.clone()),
        // Ansible shows equal warnings once, so each names its host.
        Some(Reaction::Warn) => super::warn(&mut result, vec![format!("{host} is {}", guard.msg)]),
        None => {}
    }
    result
}
