use std::path::PathBuf;

use anyhow::Result;

use super::options::{Collecting, Judging, TextOrJson};
use super::output::{Holds, Output};
use crate::audit::{Exit, FailOn, HostReport, Summary};
use crate::collect::Scripts;
use crate::exemption::Occasion;
use crate::report::{self, Report};

/// Lint one facts directory
#[derive(clap::Args)]
pub struct Lint {
    directories: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[arg(long, value_enum, default_value_t)]
    fail_on: FailOn,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    collecting: Collecting,
}

impl Lint {
    pub fn run(self) -> Result<Exit> {
        let policies = self.judging.policy.load()?;
        let occasion = Occasion { now: self.judging.now(), tickets: None };
        let directories = self.collecting.directories(&self.directories);
        let options = self.collecting.resolve(Scripts::Skip);
        let evidence = crate::collect::gather(&directories, &options, crate::collect::Detail::Full);
        let host = crate::host::Host::new(
            "",
            Ok(crate::collect::interpret(evidence, crate::snapshot::Origin::Repository)),
        );
        let host = HostReport::of_host(host, &policies.global, occasion);
        let mut summary = Summary::new(occasion);
        summary.add(&host);
        let mut report: Box<dyn Report> = match self.format {
            TextOrJson::Text => Box::new(report::text::Text::new(false)),
            TextOrJson::Json => Box::new(report::json::Json::default()),
        };
        self.output.write(Holds::Styled, |out| {
            Ok(report.add(&host, out).and_then(|()| report.finish(&summary, out))?)
        })?;
        Ok(summary.exit(self.fail_on))
    }
}
