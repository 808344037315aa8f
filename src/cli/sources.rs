//! The flags of the commands that take a SOURCE.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::options::{Collecting, Exports, Judging, TicketFiles};
use super::output::{Output, warn};
use crate::facts::options::Scripts;
use crate::history::standing::Standings;
use crate::packages::reading;
use crate::policy::hierarchy::Policies;
use crate::query::host_filter::HostFilter;
use crate::sources::fleet::Fleet;
use crate::sources::inventory::Inventory;
use crate::sources::judged_by::JudgedBy;
use crate::sources::source::{Kind, Source};
use crate::survey::as_of::AsOf;
use crate::survey::series::Series;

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
    /// The root whose holds, package log and pending updates are read [default: /, unless a SOURCE is named]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Read no holds, package log or pending updates on this host
    #[arg(long, conflicts_with = "root")]
    no_packages: bool,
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
    exports: Exports,
}

impl Sources {
    pub fn open(&self, paths: &[PathBuf], output: &Output) -> Result<Opened> {
        self.refuse_inputs(paths, output)?;
        let is_this_host = paths.is_empty() && self.from.is_none();
        let policies =
            if is_this_host { self.judging.policy.load_on_host()? } else { self.judging.policy.load()? };
        let mut exports = self.tickets.load(&policies)?;
        exports.warn_if_past(self.judging.as_of());
        let mut fleet = self.fleet(paths, self.judging.as_of())?;
        if let Some(root) = &self.root {
            ensure!(root.is_dir(), "the root {} is no directory", root.display());
            ensure!(
                fleet.has_only_a_directory(),
                "`--root` is for one host, so it takes one facts directory or none"
            );
        }
        fleet.root = self.root.clone().or((is_this_host && !self.no_packages).then(|| "/".into()));
        warn(&fleet.series.warnings);
        Ok(Opened { fleet, policies, exports })
    }

    pub fn refuse_inputs(&self, paths: &[PathBuf], output: &Output) -> Result<()> {
        output.refuse_inputs(&self.inventory)?;
        output.refuse_inputs(paths.iter().chain(&self.tickets.files).chain(&self.judging.policy.config))
    }

    pub fn fleet(&self, paths: &[PathBuf], as_of: AsOf) -> Result<Fleet> {
        let (mut fleet, name) = (self.empty_fleet(as_of)?, self.judging.policy.host_name());
        match (paths, self.from) {
            ([], None | Some(Kind::Directory)) => {
                let directories = match &self.root {
                    Some(root) => reading::fact_paths_in_root(
                        root,
                        (self.collecting.dialect.descriptor().default_directories)(),
                    ),
                    None => self.collecting.directories(&[]),
                };
                fleet.add(Source::local(&name, directories))
            }
            ([], Some(Kind::Cache)) => fleet.add(Source::configured_cache()?),
            ([], Some(_)) => bail!("this kind of source needs its path"),
            _ => fleet.open(paths, self.from, &name)?,
        }
        Ok(fleet)
    }

    pub fn empty_fleet(&self, as_of: AsOf) -> Result<Fleet> {
        let mut fleet = Fleet::new(self.collecting.resolve(Scripts::Skip), as_of);
        fleet.inventory =
            (!self.inventory.is_empty()).then(|| Inventory::load(&self.inventory)).transpose()?;
        Ok(fleet)
    }
}

impl Opened {
    pub fn standings(&self) -> Standings<'_> {
        Standings {
            fleet: &self.fleet,
            policies: &self.policies,
            tickets: self.exports.tickets.as_ref(),
            at_own_time: false,
            actions: &[],
        }
    }

    /// Call it once the hosts are judged, with the warnings that judging them gave.
    pub fn judged_by(&self, filter: &HostFilter, warnings: &[String]) -> JudgedBy {
        warn(warnings);
        let mut judged_by = JudgedBy {
            sources: self.fleet.inputs(),
            selection: filter.text().map(String::from),
            warnings: [&self.fleet.series.warnings, warnings].concat(),
            ..JudgedBy::of(&self.policies, self.fleet.as_of.instant())
        };
        judged_by.warnings.extend(Series::note_on_format(&self.fleet.current_surveys()));
        self.exports.add_to(&mut judged_by);
        judged_by
    }
}
