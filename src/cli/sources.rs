//! The flags of the commands that take a SOURCE.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::options::{Collecting, Exports, Judging, TicketFiles};
use super::output::{Output, warn};
use crate::audit::host::{Audit, Depth};
use crate::facts::options::Scripts;
use crate::freeze::judge::exemption::JudgedAt;
use crate::history::{Chronicle, History};
use crate::policy::hierarchy::Policies;
use crate::query::selection::Selection;
use crate::sources::fleet::Fleet;
use crate::sources::inventory::Inventory;
use crate::sources::judged_by::JudgedBy;
use crate::sources::source::{self, Kind, Source};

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
        let fleet = self.fleet(paths)?;
        warn(fleet.warnings());
        Ok(Opened { fleet, policies, exports })
    }

    pub fn refuse_inputs(&self, paths: &[PathBuf], output: &Output) -> Result<()> {
        output.refuse_inputs(&self.inventory)?;
        output.refuse_inputs(paths.iter().chain(&self.tickets.files).chain(&self.judging.policy.config))
    }

    pub fn fleet(&self, paths: &[PathBuf]) -> Result<Fleet> {
        let as_of = self.judging.as_of();
        let local = |paths| Source::local(self.judging.policy.host_name(), paths);
        let mut sources = match (paths, self.from) {
            ([], None | Some(Kind::Directory)) => vec![local(self.collecting.directories(&[]))],
            ([], Some(Kind::Cache)) => vec![Source::configured_cache()?],
            ([], Some(_)) => bail!("this kind of source needs its path"),
            _ => paths.iter().map(|path| Source::open(path, self.from, as_of)).collect::<Result<_>>()?,
        };
        match &mut sources[..] {
            [Source::Directory { paths, .. }] => sources = vec![local(std::mem::take(paths))],
            several => source::name_directories(several),
        }
        self.fleet_of(sources)
    }

    pub fn fleet_of(&self, sources: Vec<Source>) -> Result<Fleet> {
        let inventory = (!self.inventory.is_empty()).then(|| Inventory::load(&self.inventory)).transpose()?;
        Ok(Fleet::new(sources, inventory, self.collecting.resolve(Scripts::Skip), self.judging.as_of()))
    }
}

impl Opened {
    pub fn judged_at(&self) -> JudgedAt<'_> {
        JudgedAt { now: self.fleet.as_of.instant(), tickets: self.exports.tickets.as_ref() }
    }

    pub fn audit<'a>(&'a self, depth: Depth<'a>, selection: &'a Selection) -> Audit<'a> {
        let Self { fleet, policies, .. } = self;
        Audit { fleet, policies, judged_at: self.judged_at(), depth, selection, recalls_unknown: false }
    }

    /// None where no source is a survey.
    pub fn history(&self, selection: &Selection) -> Result<Option<History>> {
        let (surveys, JudgedAt { now, tickets }) = (self.fleet.surveys(), self.judged_at());
        let Some(newest) = surveys.last() else { return Ok(None) };
        // Another controller's clock may be ahead.
        let until = if self.fleet.as_of.given.is_some() { now } else { now.max(newest.header.started) };
        let policies = &self.policies;
        Chronicle { surveys: &surveys, since: None, until, policies, selection, tickets }.write().map(Some)
    }

    /// Call it once the hosts are judged.
    pub fn judged_by(&self, selection: &Selection) -> JudgedBy {
        let mut judged_by = JudgedBy {
            sources: self.fleet.inputs(),
            selection: selection.text().map(String::from),
            warnings: self.fleet.warnings(),
            ..JudgedBy::of(&self.policies, self.judged_at().now)
        };
        judged_by.warnings.extend(self.fleet.note_on_format());
        self.exports.add_to(&mut judged_by);
        judged_by
    }
}
