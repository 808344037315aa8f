use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::Cli;
use super::output::{Holds, Output};
use crate::audit::Exit;

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  factsd completions bash >/etc/bash_completion.d/factsd")]
pub struct Completions {
    /// Which shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "factsd", &mut script);
        Output::default().write(Holds::Report, |out| Ok(out.write_all(&script)?)).map(|()| Exit::Clean)
    }
}

/// Write the man pages
#[derive(clap::Args)]
pub struct Man {
    directory: PathBuf,
}

impl Man {
    pub fn write(self) -> Result<()> {
        clap_mangen::generate_to(Cli::command(), &self.directory)
            .with_context(|| format!("cannot write in {}", self.directory.display()))
    }
}
