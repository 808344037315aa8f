//! The flags of the commands that take a SOURCE.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::options::{Collecting, Judging, TicketFiles};
use super::output::{Holds, Output};
use crate::audit::{HostReport, Summary};
use crate::collect::Scripts;
use crate::exemption::Occasion;
use crate::exemption::ticket::Tickets;
use crate::fleet::Fleet;
use crate::fleet::inventory::Inventory;
use crate::fleet::source::{self, Kind, Source};
use crate::host::Host;
use crate::policy::Policy;
use crate::policy::hierarchy::Policies;
use crate::report::Report;

pub const SOURCE_HELP: &str = "A facts directory, a survey, a folder of surveys, or facts that Ansible or Puppet stored [default: /etc/ansible/facts.d]";

#[derive(clap::Args)]
#[command(next_help_heading = "Sources")]
pub struct Sources {
    /// What the sources are, if their content does not tell
    #[arg(long, value_enum, value_name = "KIND")]
    from: Option<Kind>,
    /// The hosts to expect, with their groups; one that the sources lack is unknown
    #[arg(short, long, value_name = "INVENTORY")]
    inventory: Vec<String>,
    #[command(flatten)]
    tickets: TicketFiles,
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    collecting: Collecting,
}

/// Everything that judging a fleet needs.
pub struct Opened {
    pub fleet: Fleet,
    pub policies: Policies,
    tickets: Option<Tickets>,
    now: jiff::Timestamp,
}

impl Sources {
    pub fn open(&self, paths: &[PathBuf], output: &Output) -> Result<Opened> {
        self.spare(paths, output)?;
        let policies = self.judging.policy.load()?;
        let tickets = self.tickets.load()?;
        Ok(Opened { fleet: self.fleet(paths)?, policies, tickets, now: self.judging.now() })
    }

    pub fn spare(&self, paths: &[PathBuf], output: &Output) -> Result<()> {
        output.spare(&self.inventory)?;
        output.spare(paths.iter().chain(&self.tickets.files).chain(&self.judging.policy.config))
    }

    pub fn fleet(&self, paths: &[PathBuf]) -> Result<Fleet> {
        let local = |paths| Source::local(self.judging.policy.host_name(), paths);
        let mut sources = match (paths, self.from) {
            ([], None | Some(Kind::Directory)) => vec![local(self.collecting.directories(&[]))],
            ([], Some(Kind::Cache)) => vec![Source::configured_cache()?],
            ([], Some(_)) => bail!("this kind of source needs its path"),
            _ => paths.iter().map(|path| Source::open(path, self.from)).collect::<Result<_>>()?,
        };
        match &mut sources[..] {
            [Source::Directory { paths, .. }] => sources = vec![local(std::mem::take(paths))],
            several => source::name_directories(several),
        }
        let inventory = (!self.inventory.is_empty()).then(|| Inventory::load(&self.inventory)).transpose()?;
        Ok(Fleet::new(sources, inventory, self.collecting.resolve(Scripts::Skip)))
    }
}

/// For the commands whose answer has no room for a source that is not there.
pub fn must_exist<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    match paths.into_iter().find(|path| path.symlink_metadata().is_err()) {
        Some(path) => bail!("{} does not exist", path.display()),
        None => Ok(()),
    }
}

impl Opened {
    pub fn occasion(&self) -> Occasion<'_> {
        Occasion { now: self.now, tickets: self.tickets.as_ref() }
    }

    /// Streams each host's report to the output. `last` may add one more once all have been seen.
    pub fn report(
        &self,
        (report, output, holds): (&mut dyn Report, &Output, Holds),
        judge: impl Fn(Host, &Policy) -> HostReport + Sync,
        last: impl FnOnce(&mut Summary) -> HostReport,
    ) -> Result<Summary> {
        output.write(holds, |out| {
            let mut summary =
                Summary { is_partial: self.fleet.is_partial(), ..Summary::new(self.occasion()) };
            self.fleet.each(&self.policies, judge, |host| {
                summary.add(&host);
                Ok(report.add(&host, out)?)
            })?;
            let mut last = last(&mut summary);
            if summary.facts == 0 && summary.unseen.is_empty() && summary.by_rule.is_empty() {
                last.unseen.push("no host has any facts, so the path may be wrong".into());
            }
            summary.add(&last);
            report.add(&last, out).and_then(|()| report.finish(&summary, out))?;
            Ok(summary)
        })
    }
}
