use std::path::PathBuf;

use anyhow::Result;

use super::exit::{Exit, FailOn};
use super::output::{Holds, Output};
use super::sources::{SOURCE_HELP, Sources};
use crate::audit::host::Depth;
use crate::policy::rule_name::Severity;
use crate::report::register::Register;
use crate::report::table::Format;

/// List who is exempt from change: since when, until when and under which ticket
///
/// Exits 1 if an exemption is expired or stale, else 3 if a host is unknown.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  factsd exemptions surveys --tickets changes.csv --format csv -o register.csv"
)]
pub struct Exemptions {
    #[arg(value_name = "SOURCE", help = SOURCE_HELP)]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t, help = "The form of the output")]
    format: Format,
    /// `never` keeps expired and stale exemptions from giving exit code 1
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t)]
    fail_on: FailOn,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    sources: Sources,
}

impl Exemptions {
    pub fn run(self) -> Result<Exit> {
        let opened = self.sources.open(&self.paths, &self.output)?;
        let mut register = Register::default();
        let (summary, _) = opened.audit(Depth::Verdict).run(|host| {
            register.add(host, opened.occasion().now);
            Ok(())
        })?;
        register.sort();
        self.output.write(Holds::Report, |out| Ok(register.write(self.format, &summary, out)?))?;

        let has_overdue = register.rows.iter().any(|row| row.state.is_overdue());
        let has_unseen = !register.unknown.is_empty() || !summary.unseen.is_empty();
        Ok(Exit::new(has_overdue && self.fail_on.trips(Severity::Error), has_unseen))
    }
}
