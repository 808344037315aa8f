//! The flags that several commands share, and what they resolve to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};

use super::output::warn;
use crate::facts::evidence::Dialect;
use crate::facts::options::{Options, Scripts};
use crate::freeze::judge::ticket::Tickets;
use crate::module::host_copy;
use crate::parse::date::{self, Moment};
use crate::parse::document::Limits;
use crate::parse::value::{Entry, Node};
use crate::parse::{hash, quantity};
use crate::policy::find::{self, Found};
use crate::policy::hierarchy::Policies;
use crate::policy::level::Scope;
use crate::policy::settings::Policy;
use crate::query::host_filter::HostFilter;
use crate::sources::judged_by::{Input, JudgedBy};
use crate::survey::as_of::AsOf;
use crate::sys::{accounts, clock, read};
use crate::tickets;

#[derive(clap::Args)]
#[command(next_help_heading = "Collecting")]
pub struct Collecting {
    /// Whose facts these are
    #[arg(long, value_enum, default_value_t)]
    pub dialect: Dialect,
    /// A directory of Facter's Ruby custom facts, which the installed Facter resolves; may be repeated
    #[arg(long = "custom-dir", value_name = "DIR", requires = "dialect")]
    custom_directories: Vec<PathBuf>,
    /// How long each script may run
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = quantity::timeout)]
    timeout: SignedDuration,
    /// How many scripts run at a time
    #[arg(long, value_name = "N", default_value_t = Options::default().jobs, value_parser = quantity::positive)]
    jobs: usize,
    /// The most that a file or a script's output may hold
    #[arg(long, value_name = "SIZE", default_value = "16MiB", value_parser = quantity::size, hide_short_help = true)]
    max_size: usize,
    /// The most that all of a host's facts may hold [default: 32MiB, or twice a larger --max-size]
    #[arg(long, value_name = "SIZE", value_parser = quantity::size, hide_short_help = true)]
    max_total: Option<usize>,
    /// How deeply a value may nest
    #[arg(long, value_name = "N", default_value_t = Limits::default().depth, value_parser = quantity::depth, hide_short_help = true)]
    max_depth: usize,
    /// How many files a directory may hold
    #[arg(long, value_name = "N", default_value_t = Limits::default().files, value_parser = quantity::positive, hide_short_help = true)]
    max_files: usize,
}

impl Collecting {
    pub fn resolve(&self, scripts: Scripts) -> Options {
        let limits = Limits { size: self.max_size, depth: self.max_depth, files: self.max_files };
        Options {
            dialect: self.dialect,
            scripts,
            timeout: self.timeout,
            jobs: self.jobs,
            limits,
            max_total: self.max_total,
            only: Vec::new(),
            custom_directories: self.custom_directories.clone(),
        }
    }

    pub fn directories(&self, given: &[PathBuf]) -> Vec<PathBuf> {
        match (given, self.dialect) {
            ([], Dialect::Ansible) => host_copy::own_directories(),
            ([], dialect) => (dialect.descriptor().default_directories)(),
            _ => given.into(),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub struct PolicyFlags {
    /// The policy file [default: the nearest factsd.yml, looking upward]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A value for the policy's hierarchy, such as environment=prod or groups=db,eu
    #[arg(long, value_name = "K=V", value_parser = scope_entry)]
    scope: Vec<(String, String)>,
    /// How old an exemption may be, whatever the policy says
    #[arg(long, value_name = "TIME", value_parser = checked_duration)]
    max_age: Option<String>,
}

fn scope_entry(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .map(|(key, value)| (key.into(), value.into()))
        .ok_or("write it as KEY=VALUE")
}

fn checked_duration(text: &str) -> Result<String, String> {
    quantity::duration(text).map(|_| text.into())
}

impl PolicyFlags {
    /// `--config`, or the nearest `factsd.yml` above the working directory.
    pub fn file(&self) -> Option<PathBuf> {
        self.file_near(&[])
    }

    pub fn file_near(&self, paths: &[PathBuf]) -> Option<PathBuf> {
        if self.config.is_some() {
            return self.config.clone();
        }
        let others = paths.iter().filter_map(|path| std::path::absolute(path).ok());
        for start in std::env::current_dir().into_iter().chain(others) {
            match find::upward_from(&start) {
                Some(Found::Trusted(path)) => return Some(path),
                Some(Found::Foreign(path)) => {
                    warn([format!(
                        "{} is not used, since neither root nor you own it; name it with --config",
                        path.display()
                    )]);
                }
                None => {}
            }
        }
        None
    }

    pub fn scope(&self) -> Scope {
        let mut scope = Scope::new();
        for (key, value) in &self.scope {
            let values = if key == "groups" { value.split(',').collect() } else { vec![value.as_str()] };
            scope.entry(key.clone()).or_default().extend(values.into_iter().map(String::from));
        }
        scope
    }

    pub fn settings(&self) -> Node {
        Node::map(self.max_age.iter().map(|age| Entry::new("max_age", Node::text(age))))
    }

    pub fn load(&self) -> Result<Policies> {
        self.load_near(&[])
    }

    /// With no policy above the working directory, it looks above these paths.
    pub fn load_near(&self, paths: &[PathBuf]) -> Result<Policies> {
        let policies = Policies::load(self.file_near(paths).as_deref(), self.settings(), self.scope())?;
        warn(policies.unused_scope().map(|name| format!("no level of the policy's hierarchy uses `{name}`")));
        Ok(policies)
    }

    /// `--scope host=NAME`, or this machine's name.
    pub fn host_name(&self) -> String {
        self.scope().remove("host").and_then(|mut names| names.pop()).unwrap_or_else(accounts::host_name)
    }

    /// The policy of this machine. Its hostname is its own to set, so only `--scope` chooses a level.
    pub fn for_this_host(&self) -> Result<Arc<Policy>> {
        self.load_on_host()?.for_host(Scope::new)
    }

    /// With no other policy, the one that `host_setup` has left on this machine applies.
    pub fn load_on_host(&self) -> Result<Policies> {
        let installed = Path::new(find::ON_HOST);
        if self.config.is_none() && host_copy::is_set_up() && self.file().is_none() {
            return Policies::load(Some(installed), self.settings(), self.scope())
                .context("this host's policy is damaged; run the playbook factsd.core.host_setup again");
        }
        self.load()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub struct Judging {
    #[command(flatten)]
    pub policy: PolicyFlags,
    /// Judge as of this date or time instead of now
    #[arg(long, value_name = "DATE", value_parser = moment)]
    as_of: Option<Moment>,
}

pub fn moment(text: &str) -> Result<Moment, &'static str> {
    date::parse(text, None).map_err(|_| "write it as YYYY-MM-DD")
}

impl Judging {
    pub fn as_of(&self) -> AsOf {
        AsOf { now: clock::now(), given: self.as_of }
    }

    pub fn now(&self) -> Timestamp {
        self.as_of().instant()
    }
}

#[derive(clap::Args)]
pub struct Narrowing {
    /// Only the hosts that match this query, such as @group:pci; one that may match is kept, as unknown
    #[arg(long = "where", value_name = "EXPR")]
    expression: Option<String>,
}

impl Narrowing {
    pub fn filter(&self) -> Result<HostFilter> {
        HostFilter::parse(self.expression.as_deref())
    }
}

#[derive(clap::Args)]
pub struct TicketFiles {
    /// A ServiceNow or Jira export, or any table of ids and states, as JSON, CSV or .xlsx; `-` is standard
    /// input; may be repeated
    #[arg(long = "tickets", value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Exports {
    /// None if no export was given.
    pub tickets: Option<Tickets>,
    inputs: Vec<Input>,
    warnings: Vec<String>,
}

impl TicketFiles {
    pub fn load(&self, policies: &Policies) -> Result<Exports> {
        let mut exports = Exports::default();
        for path in &self.files {
            let (bytes, policy) = (read::named(path)?, policies.for_host(Scope::new)?);
            let warnings = tickets::read(&bytes, &policy, exports.tickets.get_or_insert_default())
                .with_context(|| format!("cannot read tickets from {}", path.display()))?;
            exports.warnings.extend(warnings.iter().map(|warning| format!("{}: {warning}", path.display())));
            exports.inputs.push(Input::new("tickets", path, Some(hash::sha256(&bytes))));
        }
        warn(&exports.warnings);
        Ok(exports)
    }
}

impl Exports {
    pub fn warn_if_past(&mut self, as_of: AsOf) {
        if self.tickets.is_some() && as_of.given.is_some_and(|given| given.end() < as_of.now) {
            let warning = "tickets count as the export has them, so one that was closed after `--as-of` makes its freeze stale";
            warn([warning]);
            self.warnings.push(warning.into());
        }
    }
    pub fn add_to(&self, judged_by: &mut JudgedBy) {
        judged_by.sources.splice(..0, self.inputs.iter().cloned());
        judged_by.warnings.extend_from_slice(&self.warnings);
    }
}

pub fn start_of_history(since: Option<Moment>, as_of: AsOf) -> Result<Option<Timestamp>> {
    let since = since.map(Moment::start);
    ensure!(since <= Some(as_of.end().min(as_of.now)), "`--since` is after the last day, or in the future");
    Ok(since)
}
