//! The flags of the commands that report findings.

use super::output::{Holds, Output};
use crate::audit::FailOn;
use crate::fleet::Fleet;
use crate::report::Report;
use crate::report::ci::{Ci, System};
use crate::report::html::{Html, Provenance};
use crate::report::json::Json;
use crate::report::prometheus::Prometheus;
use crate::report::text::Text;
use crate::sys::read;

#[derive(clap::Args)]
pub struct Reporting {
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The least severity that gives exit code 1
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t)]
    pub fail_on: FailOn,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Clone, Copy, Default, Eq, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Junit,
    Github,
    Gitlab,
    Html,
    Prometheus,
}

impl Reporting {
    pub fn holds(&self) -> Holds {
        if self.format == Format::Text { Holds::Styled } else { Holds::Report }
    }

    /// `fleet` is None for a repository.
    pub fn report(&self, fleet: Option<&Fleet>, now: jiff::Timestamp) -> anyhow::Result<Box<dyn Report>> {
        Ok(match (self.format, fleet) {
            (Format::Text, _) => Box::new(Text::new(fleet.is_some_and(|fleet| !fleet.is_one_directory()))),
            (Format::Json, _) => Box::new(Json::default()),
            (Format::Sarif, _) => Box::new(Ci::new(System::Sarif)),
            (Format::Junit, _) => Box::new(Ci::new(System::Junit)),
            (Format::Github, _) => Box::new(Ci::new(System::Github)),
            (Format::Gitlab, _) => Box::new(Ci::new(System::Gitlab)),
            (Format::Html | Format::Prometheus, None) => {
                anyhow::bail!("html and prometheus are about hosts, so only `audit` has them")
            }
            (Format::Prometheus, _) => Box::new(Prometheus::default()),
            (Format::Html, Some(fleet)) => {
                let provenance = |(kind, path): (_, &std::path::Path)| Provenance {
                    kind,
                    path: path.display().to_string(),
                    sha256: read::sha256_of(path).ok(),
                };
                Box::new(Html::new(
                    fleet.sources.iter().map(|source| provenance(source.describe())).collect(),
                    now,
                ))
            }
        })
    }
}
