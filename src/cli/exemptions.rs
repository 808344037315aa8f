use std::path::PathBuf;

use anyhow::Result;

use super::output::{Holds, Output};
use super::sources::{SOURCE_HELP, Sources};
use crate::audit::{Exit, FailOn, HostReport};
use crate::exemption::State;
use crate::finding::Severity;
use crate::report::register::{Format, Register};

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
        let occasion = opened.occasion();
        let mut register = Register::new(self.format, occasion.now);
        let summary = opened.report(
            (&mut register, &self.output, Holds::Report),
            |host, policy| HostReport::judged(&host, policy, occasion),
            |_| HostReport::default(),
        )?;
        Ok(match register.rows.iter().any(|row| row.state != State::Active) {
            true if self.fail_on.trips(Severity::Error) => Exit::Findings,
            _ if register.unknown.is_empty() && summary.unseen.is_empty() => Exit::Clean,
            _ => Exit::Unseen,
        })
    }
}
