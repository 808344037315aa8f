//! The `freeze` module.

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::arguments::{Arguments, JUDGING};
use super::auditor::Auditor;
use super::reply::Reply;
use crate::facts::evidence::Dialect;
use crate::facts::options::Options;
use crate::freeze::judge::guard::Question;
use crate::freeze::judge::judgement::Verdict;
use crate::freeze::recognise::inventory::Inventory;
use crate::freeze::write::directory::Effect;
use crate::freeze::write::freezing::Freeze;
use crate::freeze::write::journal;
use crate::freeze::write::outcome::Outcome;
use crate::freeze::write::terms::{End, TypedTerms};
use crate::freeze::write::thawing::Thaw;
use crate::freeze::write::writer::{Draft, Request, Writer};
use crate::parse::diagnose::Channel;
use crate::parse::document::Limits;
use crate::parse::value::{Entry, Node};
use crate::parse::{fact, secret};
use crate::sys::clock;

const OWN: &[&str] = &[
    "fact_path",
    "state",
    "ticket",
    "reason",
    "owner",
    "until",
    "expires",
    "for",
    "duration",
    "approver",
    "replaces",
    "starts",
    "only",
    "during",
    "except",
    "all",
];

pub fn run(arguments: &Arguments, auditor: Option<&Auditor>) -> Result<Reply> {
    arguments.refuse_unknown("freeze", &[JUDGING, OWN])?;
    let (policy, now) = (arguments.policy()?, clock::now());
    let paths = arguments.fact_paths(Dialect::Ansible)?;
    // The last directory is the one whose file wins.
    let directory = paths.last().context("`fact_path` is empty")?;
    let request = request(arguments)?;

    let is_draft =
        matches!(request, Request::Freeze(_)) && auditor.is_none() && arguments.controller_audits()?;
    let effect = if is_draft { Effect::Preview } else { arguments.effect()? };
    let vet = |draft: &Draft| auditor.map_or(Ok(()), |auditor| (auditor.vet_freeze)(draft, arguments));
    let change = Writer { directory, policy: &policy, now, vet: &vet }.apply(&request, effect)?;

    let (path, host) = (change.path.display().to_string(), arguments.host_name()?);
    let mut warnings: Vec<String> =
        change.warnings.iter().map(|warning| format!("{host}: {warning}")).collect();
    let mut reply = Reply::new(json!({"changed": change.changed, "path": path}));
    reply.set("change_control", change.change_control());
    reply.set("other_freezes", change.other_freezes());
    match &change.outcome {
        Outcome::Several(freezes) => reply.fail(format!(
            "{path} holds several freezes, so none is lifted; name one with `ticket`, or set `all: true`: {}",
            freezes.join("; ")
        )),
        Outcome::NoneToLift => {
            let ticket = arguments.text("ticket")?;
            let under = ticket.as_ref().map(|ticket| format!(" under {ticket}")).unwrap_or_default();
            reply.set("msg", json!(format!("there is no freeze{under} to lift")));
            reply.set(
                "lifted_before",
                json!(ticket.is_some_and(|ticket| journal::has_thaw(directory, &ticket))),
            );
        }
        Outcome::StillFrozen(_) => {
            let terms = &change.described;
            reply.set(
                "msg",
                json!(format!("this `for` has been applied, so it is frozen {terms}; `until` extends it")),
            );
        }
        Outcome::Frozen(_) | Outcome::Lifted(_) => {}
    }
    if change.changed && arguments.flag("_ansible_diff")? {
        let (before, after) = (secret::masked_data(&change.before), secret::masked_data(&change.after));
        let diff = json!({"before": before, "after": after, "before_header": path, "after_header": path});
        reply.set("diff", diff);
    }
    if arguments.flag("_ansible_factsd_returns_fact")? {
        let value =
            |text: &str| fact::read(text, Channel::File, Limits::default()).document.unwrap_or_default().root;
        reply.set(
            "fact",
            Node::map([
                Entry::new("before", value(&change.before)),
                Entry::new("after", value(&change.after)),
            ]),
        );
    }
    if let Some(draft) = change.draft().filter(|_| is_draft) {
        reply.set("draft", json!(draft));
    }
    if matches!(request, Request::Thaw(_)) && effect == Effect::Write {
        let (variables, groups) = arguments.inventory()?;
        let inventory = Inventory { variables: variables.as_ref(), groups: &groups };
        let guard = Question { inventory, ..Question::new("", &policy, now) }.ask(&paths, Options::default());
        reply.set("verdict", json!(guard.verdict));
        if guard.verdict != Verdict::Clear {
            warnings.push(format!("{host} is still {}", guard.msg));
        }
    }
    reply.warn(warnings);
    Ok(reply)
}

fn request(arguments: &Arguments) -> Result<Request> {
    let (ticket, lifts_all) = (arguments.text("ticket")?, arguments.flag("all")?);
    if lifts_all && (ticket.is_some() || !arguments.wants_absent()?) {
        bail!("`all` goes with `state: absent`, and with no `ticket`");
    }
    if arguments.wants_absent()? {
        let unnamed = if lifts_all { Thaw::All } else { Thaw::TheOnlyOne };
        return Ok(Request::Thaw(ticket.map_or(unnamed, Thaw::Ticket)));
    }
    let ticket = ticket.context("a freeze needs a `ticket`")?;
    let (until, length) = (arguments.either("until", "expires")?, arguments.either("for", "duration")?);
    let terms = TypedTerms {
        end: End::of(until, length, End::OnceAfter)?,
        reason: arguments.text("reason")?,
        owner: arguments.text("owner")?,
        approver: arguments.text("approver")?,
        starts: arguments.text("starts")?,
        only: arguments.list("only")?,
        during: arguments.windows("during")?,
        except: arguments.windows("except")?,
    };
    Ok(Request::Freeze(Box::new(Freeze { ticket, replaces: arguments.text("replaces")?, terms })))
}
