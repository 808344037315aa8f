use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::output::{say, warn};
use crate::install::binary::Builds;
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
}

impl Install {
    pub fn run(self) -> Result<Exit> {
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
            "To guard a play against freezes:  ansible-doc factsd.core.freeze_guard".into(),
        ]);
        say(lines)?;
        Ok(Exit::Clean)
    }
}
