use std::path::PathBuf;

use anyhow::{Result, bail};

use super::exit::Exit;
use super::format::{FORMAT_HELP, one_of};
use super::options::Narrowing;
use super::output::{Content, Output, warn};
use super::sources::Sources;
use crate::history::diff::Comparison;
use crate::history::standing::Standings;
use crate::report::diff::{self};
use crate::report::format::Format;
use crate::sources::fleet::Fleet;
use crate::sources::source::must_exist;

const FORMATS: &[Format] = &[Format::Text, Format::Json, Format::Csv, Format::Markdown];

/// Show what changed between two surveys
///
/// Each is judged as of its own date. Exits 1 if anything changed, else 3 if a host is unknown.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  factsd diff surveys\n  factsd diff last-month.jsonl surveys")]
pub struct Diff {
    /// The earlier survey, or any other source; or alone, a folder whose last two surveys are compared
    old: PathBuf,
    /// The later one
    new: Option<PathBuf>,
    /// Show the values that changed, which may be secrets
    #[arg(long)]
    values: bool,
    #[command(flatten)]
    narrowing: Narrowing,
    #[arg(long, value_parser = one_of(FORMATS), help = FORMAT_HELP)]
    format: Option<Format>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    sources: Sources,
}

impl Diff {
    pub fn run(self) -> Result<Exit> {
        let new = self.new.as_ref().unwrap_or(&self.old);
        must_exist([&self.old, new])?;
        self.output.refuse_inputs([&self.old])?;
        let (format, filter) = (self.output.format(self.format, FORMATS)?, self.narrowing.filter()?);
        let opened = self.sources.open(std::slice::from_ref(new), &self.output)?;
        let mut old = self.older_fleet(&opened.fleet)?;
        // A survey has the inventory of its own day, and today's would hide what has changed in it.
        old.inventory.take_if(|_| !old.series.surveys.is_empty());
        let comparison = Comparison {
            old: Standings { fleet: &old, at_own_time: true, ..opened.standings() },
            new: Standings { at_own_time: opened.fleet.as_of.given.is_none(), ..opened.standings() },
            filter: &filter,
            shows_values: self.values,
        };
        let diff = comparison.compare()?;
        let mut judged_by = opened.judged_by(&filter, &diff.warnings);
        judged_by.sources.splice(..0, old.inputs());
        let holds = if self.values { Content::Values } else { Content::Report };
        self.output.write(holds, |out| Ok(diff::write(&diff, &judged_by, format, out)?))?;
        Ok(Exit::new(!diff.changes.is_empty(), !diff.unknown.is_empty()))
    }

    fn older_fleet(&self, newer: &Fleet) -> Result<Fleet> {
        if self.new.is_some() {
            return self.sources.fleet(std::slice::from_ref(&self.old), newer.as_of);
        }
        let (path, before) = (self.old.display(), newer.series.before_current(newer.as_of));
        if !newer.series.is_from_a_folder {
            bail!("{path} is no folder of surveys, so name a second source to compare it with");
        }
        let Some(last) = before.surveys.last() else { bail!("{path} holds only one survey of its hosts") };
        if newer.current_surveys().iter().chain([last]).any(|survey| survey.header.limited) {
            warn([
                "one of the last two surveys covers only part of its inventory; name two that have the same hosts",
            ]);
        }
        let mut older = self.sources.empty_fleet(newer.as_of)?;
        older.add_surveys(before)?;
        Ok(older)
    }
}
