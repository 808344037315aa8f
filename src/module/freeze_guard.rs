//! The `freeze_guard` module: a fresh verdict, which permits a change only when it is `clear` or overridden.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use serde_json::json;
use strum::VariantNames;

use super::arguments::{Arguments, COLLECTING, JUDGING};
use super::reply::Reply;
use super::{admission, overriding};
use crate::facts::evidence::Dialect;
use crate::facts::options::Scripts;
use crate::freeze::judge::guard::{Guard, JudgedHost, Question};
use crate::freeze::judge::judgement::Verdict;
use crate::freeze::judge::overriding::Override;
use crate::freeze::recognise::inventory::Inventory;
use crate::freeze::write::directory::Effect;
use crate::freeze::write::journal;
use crate::freeze::write::overriding::journal_for_run;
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

/// For a host whose facts the agent did not read: one that has none, or one for which a cause is given.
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
    let policy = Policy::default();
    let question = Question::new("", &policy, clock::now());
    question.answer(&question.unseen(cause))
}

fn judge(arguments: &Arguments, facts: Facts) -> Result<Reply> {
    arguments.refuse_unknown(
        "freeze_guard",
        &[COLLECTING, JUDGING, &["facts", "action", "on_unknown", "on_stale"]],
    )?;
    let on_unknown = arguments.choice("on_unknown")?.unwrap_or(Reaction::Fail);
    let on_stale = arguments.choice("on_stale")?.unwrap_or(Reaction::Warn);
    let name = arguments.host_name()?;
    let mut policy = arguments.policy()?;
    policy.narrow(&arguments.list("facts")?.unwrap_or_default())?;
    let (variables, groups) = arguments.inventory()?;
    let inventory = Inventory { variables: variables.as_ref(), groups: &groups };
    let question = Question {
        host: &name,
        actions: &actions(arguments)?,
        inventory,
        policy: &policy,
        now: clock::now(),
    };

    let mut host = look(arguments, question, facts)?;
    let journal_error = apply_override_for_run(arguments, question, &mut host)?;
    let guard = question.answer(&host);
    let mut reply = reply_of(&guard);
    if let Some(error) = journal_error {
        reply.set("journal_error", json!(format!("{error:#}")));
    }
    if let Some(request) = arguments.node("_ansible_factsd_admission") {
        reply.set("admission", admission::details(request, question, &host));
    }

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
        Reaction::Warn => reply.warn(vec![format!("{name} is {}", guard.msg)]),
    }
    Ok(reply)
}

fn look(arguments: &Arguments, question: Question, facts: Facts) -> Result<JudgedHost> {
    let options = arguments.collecting(Scripts::Skip)?;
    let paths = arguments.fact_paths(options.dialect)?;
    let Some(first) = paths.first() else { bail!("`fact_path` is empty, so there is nothing to read") };

    if facts == Facts::None {
        let cause = arguments.text("_ansible_factsd_cause")?;
        return Ok(cause.map_or_else(|| question.without_facts(), |cause| question.unseen(cause)));
    }
    let facts_are_elsewhere = arguments.flag("_ansible_factsd_has_facts_but_no_path")?
        && options.dialect == Dialect::Ansible
        && !first.exists();
    if facts_are_elsewhere {
        let cause =
            format!("`ansible_local` has facts, but {} does not exist; set `fact_path`", first.display());
        return Ok(question.unseen(cause));
    }
    if arguments.effect()? == Effect::Write {
        paths.iter().for_each(|directory| journal::mend(directory));
    }
    Ok(question.read(&paths, options))
}

/// Lets a blocked host through if the run has an override. Returns why it could not be journalled, if so.
fn apply_override_for_run(
    arguments: &Arguments,
    question: Question,
    host: &mut JudgedHost,
) -> Result<Option<anyhow::Error>> {
    let Some(given) = arguments.node("_ansible_factsd_override") else { return Ok(None) };
    if question.answer(host).may_change {
        return Ok(None);
    }
    let field = |name| given.get(name).and_then(Node::as_str).unwrap_or_default();
    let Question { policy, now, .. } = question;
    let terms = Override::new(field("ticket"), field("reason"), policy.max_override, policy, now)?;
    let paths: Vec<PathBuf> = host.snapshot.directory_paths().into_iter().map(PathBuf::from).collect();
    let journalled = match overriding::directory_among(&paths) {
        Ok(directory) if arguments.effect()? == Effect::Write => {
            journal_for_run(&terms, directory, field("run"))
        }
        _ => Ok(()),
    };
    host.judgement.overriding = Some(terms);
    Ok(journalled.err())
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
