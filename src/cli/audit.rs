use std::path::PathBuf;

use anyhow::{Result, bail};

use super::findings::Reporting;
use super::output::tell;
use super::sources::{SOURCE_HELP, Sources};
use crate::audit::{Exit, HostReport};
use crate::repo::Repository;
use crate::repo::reviewed::Reviewed;

/// Check deployed facts, on this host or a fleet: content, scripts, ownership and exemptions
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  factsd audit\n  factsd audit surveys --tickets changes.csv --format html -o report.html"
)]
pub struct Audit {
    #[arg(value_name = "SOURCE", help = SOURCE_HELP)]
    paths: Vec<PathBuf>,
    /// The Ansible repository that the facts should have come from
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    sources: Sources,
}

impl Audit {
    pub fn run(self) -> Result<Exit> {
        let opened = self.sources.open(&self.paths, &self.reporting.output)?;
        let occasion = opened.occasion();
        let repository = self.repo.clone().map(|path| Repository::open(&[path])).transpose()?;
        if let Some(cause) = repository.iter().flat_map(|repository| &repository.tree.unseen).next() {
            bail!("cannot tell what the repository deploys: {cause}");
        }
        let reviewed = repository.as_ref().map(Reviewed::of);
        let any_name = reviewed.as_ref().and_then(|reviewed| reviewed.any_name.as_ref());
        if let Some(task) = any_name {
            tell(format!(
                "warning: the task at {task} may deploy any name, so `unmanaged-file` is not checked"
            ));
        }
        let summary = opened.report(
            (
                &mut *self.reporting.report(Some(&opened.fleet), occasion.now)?,
                &self.reporting.output,
                self.reporting.holds(),
            ),
            |host, policy| HostReport::of_host(host, policy, occasion, reviewed.as_ref()),
            |summary| {
                (summary.has_repository, summary.deploys_any_name) = (reviewed.is_some(), any_name.is_some());
                // An ignore that names no host may be there for `lint`.
                HostReport::of_ignores(
                    &opened.policies,
                    &summary.used_ignores,
                    |ignore| ignore.names_hosts(),
                    occasion.now,
                )
            },
        )?;
        Ok(summary.exit(self.reporting.fail_on))
    }
}
