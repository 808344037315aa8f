//! What the action plugins and the release script ask of the binary. It ships with them, and changes with them.

use std::path::PathBuf;

use anyhow::Result;

use super::options::PolicyFlags;
use super::output::say;
use crate::audit::Exit;
use crate::fleet::spool;
use crate::policy::hierarchy::{Policies, Scope};
use crate::rules;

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
    Man(super::manual::Man),
    /// Write a finished spool as a survey
    Assemble {
        spool: PathBuf,
        folder: PathBuf,
    },
}

impl Internal {
    pub fn run(self) -> Result<Exit> {
        let answer = match self {
            Self::Policy { also_from, flags } => Policies::load(
                flags.file_near(also_from.as_slice()).as_deref(),
                flags.settings(),
                flags.scope(),
                rules::names(),
            )?
            .portable(&Scope::new())?,
            Self::Man(man) => return man.write().map(|()| Exit::Clean),
            Self::Assemble { spool, folder } => {
                serde_json::to_value(spool::assemble(&spool, &folder)?)?.into()
            }
        };
        say([answer.to_json()]).map(|()| Exit::Clean)
    }
}
