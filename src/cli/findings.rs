//! The flags of the commands that report findings.

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::exit::FailOn;
use super::format::{FORMAT_HELP, one_of};
use super::output::{Content, Output};
use crate::report::assessment::Assessment;
use crate::report::findings::Report;
use crate::report::format::Format;
use crate::report::github::Github;
use crate::report::gitlab::Gitlab;
use crate::report::json::Json;
use crate::report::junit::Junit;
use crate::report::prometheus::Prometheus;
use crate::report::sarif::Sarif;
use crate::report::text::Text;
use crate::sources::fleet::Fleet;

const FORMATS: &[Format] = &[
    Format::Text,
    Format::Json,
    Format::Sarif,
    Format::Junit,
    Format::Github,
    Format::Gitlab,
    Format::Html,
    Format::Xlsx,
    Format::Prometheus,
];

#[derive(clap::Args)]
pub struct Reporting {
    #[arg(long, value_parser = one_of(FORMATS), help = FORMAT_HELP)]
    format: Option<Format>,
    /// The least severity that gives exit code 1
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t)]
    pub fail_on: FailOn,
    #[command(flatten)]
    pub output: Output,
}

impl Reporting {
    /// `fleet` is None for a repository.
    pub fn report(&self, fleet: Option<&Fleet>, now: Timestamp) -> Result<(Box<dyn Report>, Content)> {
        let format = self.output.format(self.format, FORMATS)?;
        let report: Box<dyn Report> = match (format, fleet) {
            (Format::Json, _) => Box::new(Json::default()),
            (Format::Sarif, _) => Box::new(Sarif::default()),
            (Format::Junit, _) => Box::new(Junit::default()),
            (Format::Github, _) => Box::new(Github::default()),
            (Format::Gitlab, _) => Box::new(Gitlab::default()),
            (Format::Prometheus, Some(_)) => Box::new(Prometheus::default()),
            (Format::Html | Format::Xlsx, Some(_)) => Box::new(Assessment::new(format, now)),
            (Format::Html | Format::Xlsx | Format::Prometheus, None) => {
                bail!("html, xlsx and prometheus are about hosts, so only `audit` has them")
            }
            _ => Box::new(Text::new(fleet.is_some_and(|fleet| !fleet.is_one_directory()))),
        };
        Ok((report, if format == Format::Text { Content::Styled } else { Content::of(format) }))
    }
}
