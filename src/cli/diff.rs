use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::exit::Exit;
use super::options::Narrowing;
use super::output::{FORMAT_HELP, Holds, Output, warn};
use super::sources::Sources;
use crate::history::diff::Comparison;
use crate::report::diff::{self, Format};
use crate::sources::fleet::Fleet;
use crate::sources::source::{Source, must_exist};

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
    #[arg(long, value_enum, help = FORMAT_HELP)]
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
        let (format, selection) = (self.output.format(self.format)?, self.narrowing.selection()?);
        let opened = self.sources.open(std::slice::from_ref(new), &self.output)?;
        let old = self.older_fleet()?;
        let comparison = Comparison {
            policies: &opened.policies,
            judged_at: opened.judged_at(),
            as_of: opened.fleet.as_of.given.map(|as_of| as_of.start()),
            selection: &selection,
            shows_values: self.values,
        };
        let diff = comparison.compare(&old, &opened.fleet)?;
        let mut judged_by = opened.judged_by(&selection);
        judged_by.sources.splice(..0, old.inputs());
        let holds = if self.values { Holds::Values } else { Holds::Report };
        self.output.write(holds, |out| Ok(diff::write(&diff, &judged_by, format, out)?))?;
        Ok(Exit::new(!diff.changes.is_empty(), !diff.unknown.is_empty()))
    }

    fn older_fleet(&self) -> Result<Fleet> {
        if self.new.is_some() {
            return self.sources.fleet(std::slice::from_ref(&self.old));
        }
        let path = self.old.display();
        let Source::Folder(folder) = Source::open(&self.old, None, self.sources.judging.as_of())? else {
            bail!("{path} is no folder of surveys, so name a second source to compare it with");
        };
        if folder.earlier.last().into_iter().chain([&folder.newest]).any(|survey| survey.header.limited) {
            warn([
                "one of the last two surveys covers only part of its inventory; name two that have the same hosts",
            ]);
        }
        let before = folder.without_newest().with_context(|| format!("{path} holds only one survey"))?;
        self.sources.fleet_of(vec![Source::Folder(before)])
    }
}
