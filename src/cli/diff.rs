use std::path::PathBuf;

use super::exit::Exit;
use super::output::{Holds, Output};
use super::sources::Sources;
use crate::fleet::diff::Comparison;
use crate::fleet::source::must_exist;
use crate::report;
use crate::report::table::Format;
use anyhow::Result;

/// Show what changed between two surveys
///
/// Each is judged as of its own date. Exits 1 if anything changed, else 3 if a host is unknown.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  factsd diff last-week.jsonl surveys")]
pub struct Diff {
    /// The earlier survey, or any other source
    old: PathBuf,
    /// The later one
    new: PathBuf,
    /// Show the values that changed, which may be secrets
    #[arg(long)]
    values: bool,
    #[arg(long, value_enum, default_value_t, help = "The form of the output")]
    format: Format,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    sources: Sources,
}

impl Diff {
    pub fn run(self) -> Result<Exit> {
        must_exist([&self.old, &self.new])?;
        self.output.spare([&self.old])?;
        let opened = self.sources.open(std::slice::from_ref(&self.new), &self.output)?;
        let old = self.sources.fleet(std::slice::from_ref(&self.old))?;
        let comparison = Comparison {
            policies: &opened.policies,
            occasion: opened.occasion(),
            as_of: self.sources.judging.as_of,
            shows_values: self.values,
        };
        let diff = comparison.compare(&old, &opened.fleet)?;
        let holds = if self.values { Holds::Values } else { Holds::Report };
        self.output.write(holds, |out| Ok(report::diff::write(&diff, self.format, out)?))?;
        Ok(Exit::new(!diff.changes.is_empty(), !diff.unknown.is_empty()))
    }
}
