use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::exit::Exit;
use super::options::PolicyFlags;
use super::output::{say, tell, warn};
use crate::facts::evidence::Dialect;
use crate::history::recording::write_survey;
use crate::install::binary::{Builds, Program};
use crate::install::collection;
use crate::parse::quantity;
use crate::survey::running::{self, Progress, Request, Variables};
use crate::survey::spool::Spool;

/// Collect a fleet's facts through your own Ansible, into a new survey file
///
/// Nothing needs installing first. Exits 3 if a host could not be seen.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  factsd survey -i inventory.ini\n  factsd survey -i inventory.ini db -- --become --forks 50 --ask-vault-pass"
)]
pub struct Survey {
    /// Which hosts
    #[arg(default_value = "all")]
    pattern: String,
    /// As in Ansible; may be repeated [default: the one that Ansible is set to use]
    #[arg(short, long)]
    inventory: Vec<String>,
    /// The folder of surveys
    #[arg(short, long, value_name = "DIR", default_value = "surveys")]
    output: PathBuf,
    /// The facts directory on every host [default: each host's factsd_fact_path, or the dialect's own]
    #[arg(long, value_name = "DIR")]
    fact_path: Vec<String>,
    /// Whose facts to read on every host [default: each host's factsd_dialect, or ansible]
    #[arg(long, value_enum)]
    dialect: Option<Dialect>,
    /// A directory of Facter's Ruby custom facts on every host [default: each host's factsd_custom_dir]
    #[arg(long, value_name = "DIR")]
    custom_dir: Vec<String>,
    /// How long each script may run [default: each host's factsd_timeout, or 60s]
    #[arg(long, value_name = "TIME", value_parser = quantity::timeout)]
    timeout: Option<jiff::SignedDuration>,
    /// How many scripts run at a time on a host [default: each host's factsd_jobs, or 8]
    #[arg(long, value_name = "N", value_parser = quantity::positive)]
    jobs: Option<usize>,
    /// The root whose packages are read on every host [default: each host's factsd_root, or / unless a facts directory is named]
    #[arg(long, value_name = "DIR")]
    root: Option<String>,
    /// Read no holds, package logs or pending updates
    #[arg(long, conflicts_with = "root")]
    no_packages: bool,
    /// Also a build of factsd-agent or factsd for another architecture; may be repeated
    #[arg(long = "binary", value_name = "FILE")]
    binaries: Vec<PathBuf>,
    /// Passed to ansible-playbook
    #[arg(last = true, value_name = "ANSIBLE-ARGS")]
    ansible: Vec<String>,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Survey {
    pub fn run(self) -> Result<Exit> {
        let (policies, folder) = (self.policy.load()?, self.output.clone());
        let builds = Builds::own_and(&self.binaries, &[Program::Agent])?;
        warn(&builds.warnings);
        let unpack = |collections: &Path| collection::unpack(collections, &builds.binaries);
        let store = |spool: &Spool| write_survey(spool, &folder, &policies);
        let written = running::run(&self.request()?, unpack, &mut Terminal::default(), store)?;

        say(written.unknown.iter().take(20).map(|(host, cause)| format!("unknown: {host}: {cause}")))?;
        say([written.outcome(), written.next_step()])?;
        Ok(if written.unknown.is_empty() { Exit::Clean } else { Exit::Unseen })
    }

    fn request(self) -> Result<Request> {
        let if_given = |paths: Vec<String>| Some(paths).filter(|paths| !paths.is_empty());
        let config = self.policy.file().map(std::path::absolute).transpose()?;
        let variables = Variables {
            hosts: self.pattern,
            fact_path: if_given(self.fact_path),
            dialect: self.dialect,
            custom_dir: if_given(self.custom_dir),
            timeout: self.timeout.map(|timeout| format!("{}ms", timeout.as_millis())),
            jobs: self.jobs,
            root: self.root,
            packages: self.no_packages.then_some(false),
            config: config.map(|path| path.display().to_string()),
            scope_override: self.policy.scope(),
        };
        Ok(Request {
            inventory: self.inventory,
            folder: self.output,
            variables,
            ansible_arguments: self.ansible,
        })
    }
}

#[derive(Default)]
struct Terminal {
    bar: Option<ProgressBar>,
}

impl Progress for Terminal {
    fn advance(&mut self, done: usize, total: usize) {
        let new_bar = || {
            let style = ProgressStyle::with_template("Surveying {bar:40} {pos}/{len} hosts, {elapsed}");
            let bar = ProgressBar::new(total as u64).with_finish(ProgressFinish::AndClear);
            bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        };
        self.bar.get_or_insert_with(new_bar).set_position(done as u64);
    }

    fn ansible_said(&mut self, line: &str) {
        // Dropping the bar clears it.
        self.bar = None;
        tell(line);
    }
}
