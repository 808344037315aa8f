use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::options::PolicyFlags;
use super::output::{Holds, Output, say, warn};
use crate::audit::unwritten::vet_freeze;
use crate::facts::dialect::ansible;
use crate::facts::options::Options;
use crate::freeze::guard::Guard;
use crate::freeze::judgement::Verdict;
use crate::freeze::writer::{self, Effect, Request};
use crate::report;
use crate::sys::clock;

/// Freeze this host, or extend its freeze, in exception.fact
#[derive(clap::Args)]
#[command(after_help = "Example:\n  factsd freeze --ticket CHG0004417 --reason 'disk move' --for 14d")]
#[command(group = clap::ArgGroup::new("term").required(true))]
pub struct Freeze {
    /// The facts directory
    #[arg(value_name = "DIR", default_value = ansible::DIRECTORY)]
    directory: PathBuf,
    /// The change that approves it
    #[arg(long)]
    ticket: String,
    /// Why the host must not change
    #[arg(long, allow_hyphen_values = true)]
    reason: String,
    /// How long it holds from now, such as 14d
    #[arg(long = "for", value_name = "TIME", group = "term")]
    length: Option<String>,
    /// The last day on which it holds
    #[arg(long, value_name = "DATE", group = "term")]
    until: Option<String>,
    /// Who answers for it [default: its present owner, or you]
    #[arg(long)]
    owner: Option<String>,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Freeze {
    pub fn run(self) -> Result<Exit> {
        let (policy, now) = (self.policy.for_this_host()?, clock::now());
        let expires = writer::expiry(self.until.as_deref(), self.length.as_deref(), &policy, now)?;
        let request =
            writer::Freeze { ticket: self.ticket.clone(), reason: self.reason, expires, owner: self.owner };
        let vet = |text: &str| vet_freeze(text, &policy, now);
        let change =
            writer::apply(&self.directory, &Request::Freeze(request), &policy, now, Effect::Write, &vet)?;
        warn(&change.warnings);
        let state = if change.changed { "frozen" } else { "already frozen" };
        say([format!("{state} under {} until {expires}, in {}", self.ticket, change.path.display())])?;
        Ok(Exit::Clean)
    }
}

/// Lift the freeze in exception.fact; exit 1 if the host is still not clear
#[derive(clap::Args)]
#[command(after_help = "Example:\n  factsd thaw")]
pub struct Thaw {
    /// The facts directory
    #[arg(value_name = "DIR", default_value = ansible::DIRECTORY)]
    directory: PathBuf,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Thaw {
    pub fn run(self) -> Result<Exit> {
        let (policy, now) = (self.policy.for_this_host()?, clock::now());
        let change =
            writer::apply(&self.directory, &Request::Thaw, &policy, now, Effect::Write, &|_| Ok(()))?;
        warn(&change.warnings);
        say([format!(
            "{} in {}",
            if change.changed { "lifted the freeze" } else { "changed nothing" },
            change.path.display()
        )])?;
        let guard =
            Guard::look(&self.policy.host_name(), &[self.directory], Options::default(), &policy, now);
        Output::default().write(Holds::Report, |out| Ok(report::guard::write_text(&guard, out)?))?;
        Ok(if guard.verdict == Verdict::Clear { Exit::Clean } else { Exit::Findings })
    }
}
