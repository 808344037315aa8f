use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::options::Collecting;
use super::output::{Content, Output, tell, warn};
use crate::facts::gather::gather;
use crate::facts::gathered::{Gathered, OnError};
use crate::facts::interpret::interpret;
use crate::facts::options::{Detail, Scripts};
use crate::facts::snapshot::Origin;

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
        let evidence = gather(&directories, &self.collecting.resolve(Scripts::RunAll), Detail::Values);
        let Gathered { facts, warnings, mut failures } =
            Gathered::new(interpret(evidence, Origin::Directory), self.on_error);
        let value = match &self.get {
            Some(key) => facts.dig(key).ok_or_else(|| format!("there is no fact `{key}`")),
            None => Ok(&facts),
        };
        match value {
            Ok(value) => {
                self.output.write(Content::Values, |out| Ok(writeln!(out, "{}", value.to_pretty_json())?))?
            }
            Err(failure) => failures.push(failure),
        }
        warn(warnings);
        for failure in &failures {
            tell(format!("error: {failure}"));
        }
        Ok(if failures.is_empty() { Exit::Clean } else { Exit::Findings })
    }
}
