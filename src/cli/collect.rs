use std::path::PathBuf;

use anyhow::Result;

use super::options::Collecting;
use super::output::{Holds, Output, tell};
use crate::audit::Exit;
use crate::collect::result::{Gathered, OnError};
use crate::collect::{self, Detail, Scripts};
use crate::snapshot::Origin;

/// Print a host's facts as JSON, as a play would get them in ansible_local
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  factsd collect\n  factsd collect --get exception.change_control.frozen")]
pub struct Collect {
    /// A later directory overrides an earlier one, file by file [default: /etc/ansible/facts.d]
    #[arg(value_name = "DIR")]
    directories: Vec<PathBuf>,
    /// Print only the value at this dotted path; exit 1 if there is none
    #[arg(long, value_name = "KEY")]
    get: Option<String>,
    /// Which broken facts give exit code 1
    #[arg(long, value_enum, value_name = "MODE", default_value_t)]
    on_error: OnError,
    /// JSON is the only format
    #[arg(long, hide = true, value_parser = ["json"])]
    format: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    collecting: Collecting,
}

impl Collect {
    pub fn run(self) -> Result<Exit> {
        let directories = self.collecting.directories(&self.directories);
        let evidence =
            collect::gather(&directories, &self.collecting.resolve(Scripts::RunAll), Detail::Values);
        let mut gathered = Gathered::new(collect::interpret(evidence, Origin::Directory), self.on_error);
        let value = self.get.as_ref().map_or(Some(&gathered.facts), |key| gathered.facts.dig(key));
        match value {
            Some(value) => {
                self.output.write(Holds::Values, |out| Ok(writeln!(out, "{}", value.to_pretty_json())?))?
            }
            None => gathered.failures.extend(self.get.map(|key| format!("there is no fact `{key}`"))),
        }
        gathered.warnings.iter().for_each(|warning| tell(format!("warning: {}", warning.trim_end())));
        gathered.failures.iter().for_each(|failure| tell(format!("error: {failure}")));
        Ok(if gathered.failures.is_empty() { Exit::Clean } else { Exit::Findings })
    }
}
