use std::path::PathBuf;

use anyhow::Result;

use super::output::{Holds, Output};
use super::sources::{SOURCE_HELP, Sources};
use crate::audit::{Exit, FailOn, HostReport};
use crate::fleet::Fleet;
use crate::report::Report;
use crate::report::html::{Html, Provenance};
use crate::report::json::Json;
use crate::report::prometheus::Prometheus;
use crate::report::text::Text;
use crate::sys::read;

/// Check deployed facts, on this host or a fleet: content, scripts, ownership and exemptions
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  factsd audit\n  factsd audit surveys --tickets changes.csv --format html -o report.html"
)]
pub struct Audit {
    #[arg(value_name = "SOURCE", help = SOURCE_HELP)]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t, help = "The form of the output")]
    format: Format,
    /// The least severity that gives exit code 1
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t)]
    fail_on: FailOn,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Clone, Copy, Default, Eq, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Html,
    Prometheus,
}

impl Audit {
    pub fn run(self) -> Result<Exit> {
        let opened = self.sources.open(&self.paths)?;
        let occasion = opened.occasion();
        let mut report: Box<dyn Report> = match self.format {
            Format::Text => Box::new(Text::new(!opened.fleet.is_one_directory())),
            Format::Json => Box::new(Json::default()),
            Format::Html => Box::new(Html::new(provenance(&opened.fleet), occasion.now)),
            Format::Prometheus => Box::new(Prometheus::default()),
        };
        let holds = if self.format == Format::Text { Holds::Styled } else { Holds::Report };
        let summary = opened.report(
            (&mut *report, &self.output, holds),
            |host, policy| HostReport::of_host(host, policy, occasion),
            |_| HostReport::default(),
        )?;
        Ok(summary.exit(self.fail_on))
    }
}

fn provenance(fleet: &Fleet) -> Vec<Provenance> {
    let sources = fleet.sources.iter().map(|source| source.describe());
    sources
        .map(|(kind, path)| Provenance {
            kind,
            path: path.display().to_string(),
            sha256: read::sha256_of(path).ok(),
        })
        .collect()
}
