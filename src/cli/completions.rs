use anyhow::Result;

use super::exit::Exit;
use super::output::{Content, Output};

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  factsd completions bash >/etc/bash_completion.d/factsd")]
pub struct Completions {
    /// Which shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut definition: clap::Command) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut definition, "factsd", &mut script);
        Output::default().write(Content::Report, |out| Ok(out.write_all(&script)?))?;
        Ok(Exit::Clean)
    }
}
