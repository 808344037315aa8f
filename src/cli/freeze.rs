use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::exit::Exit;
use super::guard::ask_this_host;
use super::local_directory::{self, refuse_host_name};
use super::options::PolicyFlags;
use super::output::{Content, Output, say, tell, warn};
use crate::audit::unwritten::vet_freeze;
use crate::facts::options::Options;
use crate::freeze::judge::guard::Question;
use crate::freeze::judge::judgement::Verdict;
use crate::freeze::write::directory::Effect;
use crate::freeze::write::outcome::Outcome;
use crate::freeze::write::terms::{End, TypedTerms};
use crate::freeze::write::writer::{Request, Writer};
use crate::freeze::write::{freezing, thawing};
use crate::policy::level::Scope;
use crate::report;
use crate::sys::clock;

const FREEZE_EXAMPLES: &str = "\
Examples:
  factsd freeze --ticket CHG0004417 --reason 'disk move' --for 14d
  factsd freeze --ticket CHG0004502 --reason trading --for 30d --only reboot \\
      --during 'Mon-Fri 07:00-19:00 America/New_York'

Extending a freeze keeps each term that is not given, but an approver only for the terms that were approved.
An empty value, as in --only '', removes one.";

/// Add a freeze to this host's exception.fact, or extend the ticket's own
#[derive(clap::Args)]
#[command(after_help = FREEZE_EXAMPLES, group = clap::ArgGroup::new("term").required(true))]
pub struct Freeze {
    /// The facts directory
    #[arg(value_name = "DIR", default_value = local_directory::default())]
    directory: PathBuf,
    /// The change that approves it
    #[arg(long)]
    ticket: String,
    /// Why the host must not change; a new freeze needs one
    #[arg(long, allow_hyphen_values = true)]
    reason: Option<String>,
    /// How long it holds from now, or from --starts, such as 14d
    #[arg(long = "for", value_name = "TIME", group = "term")]
    length: Option<String>,
    /// The last day on which it holds
    #[arg(long, value_name = "DATE", group = "term")]
    until: Option<String>,
    /// Who answers for it [default: its present owner, or you]
    #[arg(long)]
    owner: Option<String>,
    /// Who approved it
    #[arg(long)]
    approver: Option<String>,
    /// Renew the freeze under this older ticket, and keep its age; that one holds until this one starts
    #[arg(long, value_name = "TICKET")]
    replaces: Option<String>,
    /// The first day on which it holds
    #[arg(long, value_name = "DATE")]
    starts: Option<String>,
    /// Block only `packages` or `reboot`; may be repeated [default: every change]
    #[arg(long, value_name = "ACTION")]
    only: Option<Vec<String>>,
    /// Hold only in this weekly window, such as 'Mon-Fri 07:00-19:00 America/New_York'; may be repeated
    #[arg(long, value_name = "WINDOW")]
    during: Option<Vec<String>>,
    /// Hold at all times but this weekly window; may be repeated
    #[arg(long, value_name = "WINDOW")]
    except: Option<Vec<String>>,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Freeze {
    pub fn run(self) -> Result<Exit> {
        refuse_host_name(&self.directory, "freeze", &self.module_arguments())?;
        let (policy, now) = (self.policy.for_this_host()?, clock::now());
        let terms = TypedTerms {
            end: End::of(self.until, self.length, End::After)?,
            reason: self.reason,
            owner: self.owner,
            approver: self.approver,
            starts: self.starts,
            only: self.only,
            during: self.during,
            except: self.except,
        };
        let freeze = freezing::Freeze { ticket: self.ticket.clone(), replaces: self.replaces, terms };
        let request = Request::Freeze(Box::new(freeze));
        let writer = Writer {
            directory: &self.directory,
            policy: &policy,
            now,
            vet: &|draft| vet_freeze(draft, &policy, now),
        };
        let change = writer.apply(&request, Effect::Write)?;
        warn(&change.warnings);
        let state = if change.changed { "frozen" } else { "already frozen" };
        say([format!("{state} under {} {}, in {}", self.ticket, change.described, change.path.display())])?;
        Ok(Exit::Clean)
    }

    fn module_arguments(&self) -> String {
        let mut arguments = json!({
            "ticket": self.ticket, "reason": self.reason, "for": self.length, "until": self.until,
            "owner": self.owner, "approver": self.approver, "replaces": self.replaces, "starts": self.starts,
            "only": self.only, "during": self.during, "except": self.except,
        });
        if let Some(given) = arguments.as_object_mut() {
            given.retain(|_, value| !value.is_null());
        }
        arguments.to_string()
    }
}

/// Lift a freeze in exception.fact; exit 1 if the host is still not clear
///
/// With no --ticket it lifts the only freeze. If there are several, it lists them and lifts none.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  factsd thaw --ticket CHG0004417\n  factsd thaw --all")]
pub struct Thaw {
    /// The facts directory
    #[arg(value_name = "DIR", default_value = local_directory::default())]
    directory: PathBuf,
    /// Lift this ticket's freeze alone; `none` names one that has no ticket
    #[arg(long)]
    ticket: Option<String>,
    /// Lift every freeze in the file
    #[arg(long, conflicts_with = "ticket")]
    all: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Thaw {
    pub fn run(self) -> Result<Exit> {
        let (thaw, for_module) = match &self.ticket {
            Some(ticket) => {
                (thawing::Thaw::Ticket(ticket.clone()), json!({"state": "absent", "ticket": ticket}))
            }
            None if self.all => (thawing::Thaw::All, json!({"state": "absent", "all": true})),
            None => (thawing::Thaw::TheOnlyOne, json!({"state": "absent"})),
        };
        refuse_host_name(&self.directory, "freeze", &for_module.to_string())?;
        let policies = self.policy.load_on_host()?;
        let (policy, now) = (policies.for_host(Scope::new)?, clock::now());
        let writer = Writer { directory: &self.directory, policy: &policy, now, vet: &|_| Ok(()) };
        let change = writer.apply(&Request::Thaw(thaw), Effect::Write)?;
        warn(&change.warnings);

        let path = change.path.display();
        match (&change.outcome, &self.ticket) {
            (Outcome::Several(freezes), _) => {
                let listed = freezes.iter().map(|freeze| format!("  {freeze}"));
                say(std::iter::once(format!("changed nothing in {path}, which holds several freezes:"))
                    .chain(listed))?;
                tell("name one with --ticket, or lift them all with --all");
                return Ok(Exit::Findings);
            }
            (Outcome::Lifted(freezes), _) => {
                say(freezes.iter().map(|freeze| format!("lifted the freeze in {path}: {freeze}")))?
            }
            (_, Some(ticket)) => say([format!(
                "changed nothing in {path}, which has no freeze under {ticket} that a command can lift; \
                 one that is written anywhere else takes an editor"
            )])?,
            (_, None) => say([format!("changed nothing in {path}")])?,
        }
        let host = self.policy.host_name();
        let guard = ask_this_host(
            Question::new(&host, &policy, now),
            &policies,
            &[self.directory],
            Options::default(),
        )?;
        Output::default().write(Content::Report, |out| Ok(report::guard::write_text(&guard, out)?))?;
        Ok(if guard.verdict == Verdict::Clear { Exit::Clean } else { Exit::Findings })
    }
}
