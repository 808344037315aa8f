//! The `freeze_guard` module: a fresh verdict, which permits a change only when it is `clear` or overridden.

use anyhow::{Result, anyhow, bail};
use serde_json::json;
use strum::VariantNames;

use super::arguments::{Arguments, COLLECTING, JUDGING};
use super::reply::Reply;
use crate::facts::evidence::Dialect;
use crate::facts::options::Scripts;
use crate::freeze::guard::{Guard, Question};
use crate::freeze::inventory::Inventory;
use crate::freeze::judgement::Verdict;
use crate::parse::value::Node;
use crate::policy::action::Action;
use crate::policy::settings::Policy;
use crate::sys::clock;

#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Reaction {
    Fail,
    Warn,
}

/// A guard that could not even look still gives a verdict, for plays that ignore errors.
pub(super) fn run(arguments: &Arguments) -> Reply {
    reply(arguments, Facts::Read)
}

/// For a device or the controller, which only the inventory and the calendar can freeze.
pub fn run_without_facts(arguments: &Arguments) -> Node {
    reply(arguments, Facts::None).into_node()
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum Facts {
    Read,
    None,
}

fn reply(arguments: &Arguments, facts: Facts) -> Reply {
    judge(arguments, facts).unwrap_or_else(|error| {
        let guard = undecided(format!("{error:#}"));
        let mut reply = reply_of(&guard);
        reply.fail(guard.msg);
        reply
    })
}

/// The result of a guard that never reached its host, for the action plugin to fill in `{cause}`.
pub fn undecided_template() -> String {
    reply_of(&undecided("{cause}".into())).to_json()
}

fn undecided(cause: String) -> Guard {
    Question::new("", &Policy::default(), clock::now()).undecided(cause)
}

fn judge(arguments: &Arguments, facts: Facts) -> Result<Reply> {
    arguments.refuse_unknown(
        "freeze_guard",
        &[COLLECTING, JUDGING, &["facts", "action", "on_unknown", "on_stale"]],
    )?;
    let on_unknown = arguments.choice("on_unknown")?.unwrap_or(Reaction::Fail);
    let on_stale = arguments.choice("on_stale")?.unwrap_or(Reaction::Warn);
    let host = arguments.host_name()?;
    let guard = look(arguments, &host, facts)?;

    let mut reply = reply_of(&guard);
    let reaction = match guard.verdict {
        Verdict::Clear => return Ok(reply),
        _ if guard.may_change => Reaction::Warn,
        Verdict::Frozen => Reaction::Warn,
        Verdict::Stale => on_stale,
        Verdict::Unknown => on_unknown,
    };
    match reaction {
        Reaction::Fail => reply.fail(guard.msg),
        // Ansible shows equal warnings once, so each names its host.
        Reaction::Warn => reply.warn(vec![format!("{host} is {}", guard.msg)]),
    }
    Ok(reply)
}

fn look(arguments: &Arguments, host: &str, facts: Facts) -> Result<Guard> {
    let mut policy = arguments.policy()?;
    policy.narrow(&arguments.list("facts")?.unwrap_or_default())?;
    let options = arguments.collecting(Scripts::Skip)?;
    let paths = arguments.fact_paths(options.dialect)?;
    let Some(first) = paths.first() else { bail!("`fact_path` is empty, so there is nothing to read") };

    let (variables, groups) = arguments.inventory()?;
    let inventory = Inventory { variables: variables.as_ref(), groups: &groups };
    let question =
        Question { host, actions: &actions(arguments)?, inventory, policy: &policy, now: clock::now() };

    if facts == Facts::None {
        return Ok(question.without_facts());
    }
    let facts_are_elsewhere = arguments.flag("_ansible_factsd_has_facts_but_no_path")?
        && options.dialect == Dialect::Ansible
        && !first.exists();
    if facts_are_elsewhere {
        let cause =
            format!("`ansible_local` has facts, but {} does not exist; set `fact_path`", first.display());
        return Ok(question.undecided(cause));
    }
    Ok(question.ask(&paths, options))
}

fn actions(arguments: &Arguments) -> Result<Vec<Action>> {
    let read = |name: &String| {
        name.trim()
            .parse()
            .map_err(|_| anyhow!("bad `action`: `{name}` is none of {}", Action::VARIANTS.join(", ")))
    };
    arguments.list("action")?.unwrap_or_default().iter().map(read).collect()
}

fn reply_of(guard: &Guard) -> Reply {
    let mut reply = Reply::new(json!(guard));
    reply.set("changed", json!(false));
    reply
}
