use std::path::PathBuf;

use anyhow::{Result, bail};

use super::exit::{Exit, FailOn};
use super::format::{FORMAT_HELP, TABLES, one_of};
use super::options::Narrowing;
use super::output::{Content, Output, warn};
use super::owner_pages;
use super::sources::{SOURCE_HELP, Sources};
use crate::audit::host::{Audit, Depth};
use crate::audit::register::Register;
use crate::history::standing::Standings;
use crate::policy::action::Action;
use crate::policy::rule_name::Severity;
use crate::report::format::Format;
use crate::report::{by_ticket, register, ticket_ids};

/// List who is exempt from change: since when, until when and under which ticket
///
/// Exits 1 if an exemption is expired or stale, else 3 if a host is unknown.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  factsd exemptions surveys --tickets changes.csv -o register.xlsx
  factsd exemptions surveys --as-of 2026-09-30 --where @group:pci
  factsd exemptions surveys --by owner -o pages
  factsd exemptions surveys --by ticket")]
pub struct Exemptions {
    #[arg(value_name = "SOURCE", help = SOURCE_HELP)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    narrowing: Narrowing,
    #[arg(long, value_parser = one_of(TABLES), help = FORMAT_HELP)]
    format: Option<Format>,
    /// List only what blocks this; may be repeated
    #[arg(long = "action", value_enum, value_name = "ACTION", value_delimiter = ',')]
    actions: Vec<Action>,
    /// How to group the exemptions
    #[arg(long, value_enum)]
    by: Option<Grouping>,
    /// `never` keeps expired and stale exemptions from giving exit code 1
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t)]
    fail_on: FailOn,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Grouping {
    /// One page of Markdown for each owner, in the directory that -o names
    Owner,
    /// One row for each ticket
    Ticket,
}

impl Exemptions {
    pub fn run(self) -> Result<Exit> {
        let is_for_owners = self.by == Some(Grouping::Owner);
        let format = self.output.format(self.format.or(is_for_owners.then_some(Format::Markdown)), TABLES)?;
        if is_for_owners && format != Format::Markdown {
            bail!("`--by owner` writes Markdown, and no other format");
        }
        let filter = self.narrowing.filter()?;
        let opened = self.sources.open(&self.paths, &self.output)?;
        let mut register = Register::default();
        // An owner is told that a freeze is in order only if no rule finds fault with it.
        let depth = if is_for_owners { Depth::Rules(None) } else { Depth::Verdict };
        let audit = Audit {
            standings: Standings { actions: &self.actions, ..opened.standings() },
            depth,
            filter: &filter,
        };
        let (mut summary, _) = audit.run(|host| {
            register.add(host, opened.fleet.as_of.instant());
            Ok(())
        })?;
        register.finish(&summary);
        summary.judged_by = opened.judged_by(&filter, &summary.judged_by.warnings);
        summary.judged_by.actions.clone_from(&self.actions);

        if format == Format::Tickets {
            warn(ticket_ids::warnings(register.tickets()));
        }
        if is_for_owners {
            owner_pages::write(&register, &summary, opened.fleet.as_of, self.output.output.as_deref())?;
        } else {
            let tickets = (self.by == Some(Grouping::Ticket)).then(|| by_ticket::table(&register));
            self.output.write(Content::of(format), |out| {
                Ok(register::write(&register, &summary, tickets, format, out)?)
            })?;
        }

        let has_unseen = !register.unknown.is_empty() || !summary.unknown.is_empty();
        Ok(Exit::new(register.has_overdue() && self.fail_on.trips(Severity::Error), has_unseen))
    }
}
