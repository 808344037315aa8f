//! What the action plugins ask of the controller's binary. It ships with them, and changes with them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::auditor;
use super::exit::Exit;
use super::options::PolicyFlags;
use super::output::say;
use crate::fleet::spool;
use crate::module::arguments::Arguments;
use crate::parse::value::Node;
use crate::policy::hierarchy::Policies;
use crate::policy::level::Scope;
use crate::sys::read;

#[derive(clap::Subcommand)]
pub enum Internal {
    /// Print one host's policy, whole
    Policy {
        /// Where else to look upward from, if the working directory has no policy
        #[arg(long)]
        also_from: Option<PathBuf>,
        #[command(flatten)]
        flags: PolicyFlags,
    },
    /// Print the findings for the module's arguments on standard input, with the agent's `evidence` among them
    Audit,
    /// Fail if the audit would flag the `draft` among the module's arguments on standard input
    VetFreeze,
    /// Write a finished spool as a survey
    Assemble { spool: PathBuf, folder: PathBuf },
}

impl Internal {
    pub fn run(self) -> Result<Exit> {
        let answer = match self {
            Self::Policy { also_from, flags } => {
                let file = flags.file_near(also_from.as_slice());
                Policies::load(file.as_deref(), flags.settings(), flags.scope())?.portable(&Scope::new())?
            }
            Self::Audit => {
                let arguments = arguments_on_standard_input()?;
                let evidence = arguments.node("evidence").context("there is no evidence")?;
                auditor::findings(serde_json::from_value(evidence.to_serde())?, &arguments)?
            }
            Self::VetFreeze => {
                let arguments = arguments_on_standard_input()?;
                let draft = arguments.node("draft").context("there is no draft")?;
                auditor::vet_freeze(&serde_json::from_value(draft.to_serde())?, &arguments)?;
                Node::default()
            }
            Self::Assemble { spool, folder } => {
                let written = spool::assemble(&spool, &folder)?;
                let mut result = json!(written);
                result["msg"] = format!("{}. {}", written.outcome(), written.next_step()).into();
                result.into()
            }
        };
        say([answer.to_json()])?;
        Ok(Exit::Clean)
    }
}

fn arguments_on_standard_input() -> Result<Arguments> {
    Arguments::parse(&read::named(Path::new("-"))?)
}
