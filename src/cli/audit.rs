use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::exit::Exit;
use super::findings::Reporting;
use super::options::{Narrowing, moment, start_of_history};
use super::output::warn;
use super::sources::{SOURCE_HELP, Sources};
use crate::audit::host::{self, Depth};
use crate::history::span::HistoryRequest;
use crate::parse::date::Moment;
use crate::repo::Repository;
use crate::repo::reviewed::Reviewed;
use crate::survey::as_of::AsOf;
use crate::survey::chain::Verification;

/// Check deployed facts, on this host or a fleet: content, scripts, ownership and exemptions
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  factsd audit\n  factsd audit surveys --tickets changes.csv -o report.html\n  factsd audit surveys --since 2026-07-01 --as-of 2026-09-30 -o quarter.xlsx"
)]
pub struct Audit {
    #[arg(value_name = "SOURCE", help = SOURCE_HELP)]
    paths: Vec<PathBuf>,
    /// The Ansible repository that the facts should have come from
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// The first day of the period that html and xlsx show [default: the first survey's]
    #[arg(long, value_name = "DATE", value_parser = moment)]
    since: Option<Moment>,
    #[command(flatten)]
    narrowing: Narrowing,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    sources: Sources,
}

impl Audit {
    pub fn run(self) -> Result<Exit> {
        let filter = self.narrowing.filter()?;
        let opened = self.sources.open(&self.paths, &self.reporting.output)?;
        let reviewed = self.repo.as_deref().map(open_repository).transpose()?;
        let (fleet, standings) = (&opened.fleet, opened.standings());
        let since = start_of_history(self.since, fleet.as_of)?;
        let (mut report, content) = self.reporting.report(Some(fleet), fleet.as_of.instant())?;
        let shows_the_past = report.shows_the_past() && !fleet.series.surveys.is_empty();
        ensure!(since.is_none() || shows_the_past, "`--since` is for html or xlsx, made from surveys");
        self.reporting.output.write(content, |out| {
            let audit = host::Audit { standings, depth: Depth::Rules(reviewed.as_ref()), filter: &filter };
            let (mut summary, in_policy) = audit.run(|host| Ok(report.add_host(host, out)?))?;
            if shows_the_past {
                let (policies, tickets, filter) = (standings.policies, standings.tickets, &filter);
                let request = HistoryRequest {
                    series: &fleet.series,
                    since,
                    as_of: fleet.as_of,
                    policies,
                    tickets,
                    filter,
                };
                let (history, today) = (request.history()?, AsOf { given: None, ..fleet.as_of });
                let verification = Verification::of(&fleet.series, &[], Some(history.start()), today);
                report.add_past(history, verification);
            }
            summary.judged_by = opened.judged_by(&filter, &summary.judged_by.warnings);
            report.add_findings(None, &in_policy, out)?;
            report.finish(&summary, out)?;
            Ok(self.reporting.fail_on.exit(&summary))
        })
    }
}

fn open_repository(path: &Path) -> Result<Reviewed> {
    let repository = Repository::open(&[path.into()])?;
    if let Some(cause) = repository.tree.unseen.first() {
        bail!("cannot tell what the repository deploys: {cause}");
    }
    let reviewed = Reviewed::of(&repository);
    if let Some(task) = &reviewed.any_name {
        warn([format!("the task at {task} may deploy any name, so `unmanaged-file` is not checked")]);
    }
    Ok(reviewed)
}
