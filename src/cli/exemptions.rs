use std::path::PathBuf;

use anyhow::{Result, bail};

use super::exit::{Exit, FailOn};
use super::format::{FORMAT_HELP, TABLES, one_of};
use super::options::Narrowing;
use super::output::{Holds, Output, warn};
use super::owner_pages;
use super::sources::{SOURCE_HELP, Sources};
use crate::audit::host::{Audit, Depth};
use crate::audit::register::Register;
use crate::policy::rule_name::Severity;
use crate::report::format::Format;
use crate::report::{register, ticket_ids};

/// List who is exempt from change: since when, until when and under which ticket
///
/// Exits 1 if an exemption is expired or stale, else 3 if a host is unknown.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  factsd exemptions surveys --tickets changes.csv -o register.xlsx
  factsd exemptions surveys --as-of 2026-09-30 --where @group:pci
  factsd exemptions surveys --by owner -o pages")]
pub struct Exemptions {
    #[arg(value_name = "SOURCE", help = SOURCE_HELP)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    narrowing: Narrowing,
    #[arg(long, value_parser = one_of(TABLES), help = FORMAT_HELP)]
    format: Option<Format>,
    /// Write one page of Markdown for each, in the directory that -o names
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Grouping {
    Owner,
}

impl Exemptions {
    pub fn run(self) -> Result<Exit> {
        if self.by.is_some() && self.format.is_some_and(|format| format != Format::Markdown) {
            bail!("`--by owner` writes Markdown, and no other format");
        }
        let (format, filter) = (self.output.format(self.format, TABLES)?, self.narrowing.filter()?);
        let opened = self.sources.open(&self.paths, &self.output)?;
        let mut register = Register::default();
        let audit = Audit { standings: opened.standings(), depth: Depth::Verdict, filter: &filter };
        let (mut summary, _) = audit.run(|host| {
            register.add(host, opened.fleet.as_of.instant());
            Ok(())
        })?;
        register.finish(&summary);
        summary.judged_by = opened.judged_by(&filter, &summary.judged_by.warnings);

        if format == Format::Tickets {
            warn(ticket_ids::warnings(register.tickets()));
        }
        match self.by {
            Some(Grouping::Owner) => owner_pages::write(&register, &summary, self.output.output.as_deref())?,
            None => self
                .output
                .write(Holds::of(format), |out| Ok(register::write(&register, &summary, format, out)?))?,
        }

        let has_unseen = !register.unknown.is_empty() || !summary.unknown.is_empty();
        Ok(Exit::new(register.has_overdue() && self.fail_on.trips(Severity::Error), has_unseen))
    }
}
