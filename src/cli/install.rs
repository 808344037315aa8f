use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::output::{say, warn};
use crate::install::binary::Builds;
use crate::install::doctor::ENFORCE_LINE;
use crate::install::{collection, location};

/// Write the Ansible collection factsd.core, with this binary and the agent beside it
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
        let builds = Builds::own_and(&self.binaries)?;
        warn(&builds.warnings);
        let collections = location::collections_path(self.directory.as_deref())?;
        let installed = collection::install(&collections, &builds.binaries)?;
        for architecture in &installed.dropped {
            warn([format!("the older build for {architecture} is removed; add a new one with --binary")]);
        }
        let state = if installed.changed { "Installed" } else { "Already up to date:" };
        let (root, architectures) = (installed.root.display(), installed.architectures.join(", "));
        let mut lines = vec![
            format!("{state} factsd.core {} for {architectures} in {root}", env!("CARGO_PKG_VERSION")),
            String::new(),
            "Next, to have plays gather local facts with factsd, add under [defaults] in ansible.cfg:".into(),
            format!("  action_plugins = {root}/plugins/action"),
        ];
        if self.directory.is_some() {
            lines.push(format!("  collections_path = {}", collections.display()));
        }
        lines.extend([
            String::new(),
            "To keep every play from changing a frozen host, also add:".into(),
            format!("  {ENFORCE_LINE}"),
            String::new(),
            "Then check it all with: factsd doctor".into(),
        ]);
        say(lines)?;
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
            "Freezes are no longer enforced from here, even if ansible.cfg still names factsd. Remove those lines.".into(),
        ])?;
        Ok(Exit::Clean)
    }
}
