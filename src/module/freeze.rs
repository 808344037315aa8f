//! The `freeze` module.

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde_json::json;

use super::arguments::{Arguments, JUDGING};
use super::auditor::Auditor;
use super::reply::Reply;
use crate::facts::evidence::Dialect;
use crate::facts::options::Options;
use crate::freeze::guard::Guard;
use crate::freeze::judgement::Verdict;
use crate::freeze::writer::{self, Effect, Freeze, Request};
use crate::policy::settings::Policy;
use crate::sys::clock;

const OWN: &[&str] =
    &["fact_path", "state", "ticket", "reason", "owner", "until", "expires", "for", "duration"];

#[derive(Clone, Copy, Default, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum State {
    #[default]
    Present,
    Absent,
}

pub fn run(arguments: &Arguments, auditor: Option<&Auditor>) -> Result<Reply> {
    arguments.refuse_unknown("freeze", &[JUDGING, OWN])?;
    let (policy, now) = (arguments.policy()?, clock::now());
    let paths = arguments.fact_paths(Dialect::Ansible)?;
    // The last directory is the one whose file wins.
    let directory = paths.last().context("`fact_path` is empty")?;
    let request = request(arguments, &policy, now)?;

    let is_draft =
        matches!(request, Request::Freeze(_)) && auditor.is_none() && arguments.controller_audits()?;
    let effect =
        if is_draft || arguments.flag("_ansible_check_mode")? { Effect::Preview } else { Effect::Write };
    let vet = |text: &str| auditor.map_or(Ok(()), |auditor| (auditor.vet_freeze)(text, arguments));
    let change = writer::apply(directory, &request, &policy, now, effect, &vet)?;

    let (path, host) = (change.path.display().to_string(), arguments.host_name()?);
    let mut warnings: Vec<String> =
        change.warnings.iter().map(|warning| format!("{host}: {warning}")).collect();
    let mut reply = Reply::new(json!({"changed": change.changed, "path": path}));
    reply.set("change_control", change.record);
    if change.changed && arguments.flag("_ansible_diff")? {
        let diff = json!({"before": change.before, "after": change.after, "before_header": path, "after_header": path});
        reply.set("diff", diff);
    }
    if is_draft {
        reply.set("draft", json!(change.after));
    }
    if matches!(request, Request::Thaw) && effect == Effect::Write {
        let guard = Guard::look("", &paths, Options::default(), &policy, now);
        reply.set("verdict", json!(guard.verdict));
        if guard.verdict != Verdict::Clear {
            warnings.push(format!("{host} is still {}", guard.msg));
        }
    }
    reply.warn(warnings);
    Ok(reply)
}

fn request(arguments: &Arguments, policy: &Policy, now: Timestamp) -> Result<Request> {
    if let Some(State::Absent) = arguments.choice("state")? {
        return Ok(Request::Thaw);
    }
    let required = |name| arguments.text(name)?.with_context(|| format!("a freeze needs a `{name}`"));
    let (ticket, reason) = (required("ticket")?, required("reason")?);
    let until = either(arguments, "until", "expires")?;
    let length = either(arguments, "for", "duration")?;
    let expires = writer::expiry(until.as_deref(), length.as_deref(), policy, now)?;
    Ok(Request::Freeze(Freeze { ticket, reason, expires, owner: arguments.text("owner")? }))
}

fn either(arguments: &Arguments, name: &str, alias: &str) -> Result<Option<String>> {
    match (arguments.text(name)?, arguments.text(alias)?) {
        (Some(_), Some(_)) => bail!("`{name}` and `{alias}` are the same argument; give one"),
        (one, other) => Ok(one.or(other)),
    }
}
