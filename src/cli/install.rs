use std::path::{Path, PathBuf};

use anyhow::Result;

use super::exit::Exit;
use super::output::{say, warn};
use crate::install::binary::{Builds, Program};
use crate::install::{collection, location};

/// Write the Ansible collection factsd.core, with this binary and the builds beside it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  factsd install\n  factsd install collections --binary factsd-aarch64")]
pub struct Install {
    /// A collections path [default: the first that Ansible looks in]
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Also a build of factsd-agent or factsd for another architecture; may be repeated
    #[arg(long = "binary", value_name = "FILE")]
    binaries: Vec<PathBuf>,
    /// Remove the collection instead
    #[arg(long, conflicts_with = "binaries")]
    remove: bool,
}

impl Install {
    pub fn run(self) -> Result<Exit> {
        if self.remove {
            return self.uninstall();
        }
        let collections = install_collection(self.directory.as_deref(), &self.binaries)?;
        if self.directory.is_some() {
            say([format!("Ansible finds it there with: collections_path = {}", collections.display())])?;
        }
        say(["To have it gather facts and enforce freezes in a project, run there: factsd init"])?;
        Ok(Exit::Clean)
    }

    fn uninstall(&self) -> Result<Exit> {
        let collections = location::collections_path(self.directory.as_deref())?;
        let Some(root) = collection::remove(&collections)? else {
            say([format!("Changed nothing, since factsd.core is not in {}", collections.display())])?;
            return Ok(Exit::Clean);
        };
        say([
            format!("Removed {}", root.display()),
            "Freezes are no longer enforced from here. Runs stop wherever `factsd init` was run, until `factsd init --remove`.".into(),
        ])?;
        Ok(Exit::Clean)
    }
}

/// Says what it did, and returns the collections path.
pub fn install_collection(directory: Option<&Path>, binaries: &[PathBuf]) -> Result<PathBuf> {
    let builds = Builds::own_and(binaries, &[Program::Factsd, Program::Agent])?;
    warn(&builds.warnings);
    let collections = location::collections_path(directory)?;
    let installed = collection::install(&collections, &builds.binaries)?;
    for architecture in &installed.dropped {
        warn([format!("the older build for {architecture} is removed; add a new one with --binary")]);
    }
    let state = if installed.changed { "Installed" } else { "Already up to date:" };
    let (root, architectures) = (installed.root.display(), installed.architectures.join(", "));
    say([format!("{state} factsd.core {} for {architectures} in {root}", env!("CARGO_PKG_VERSION"))])?;
    if installed.changed
        && installed.root.ancestors().any(|directory| directory.join("ansible.cfg").is_file())
    {
        say([
            "It holds binaries, so leave it out of version control, and run `factsd install` in each checkout.",
        ])?;
    }
    Ok(collections)
}
