use std::path::PathBuf;

use anyhow::{Context, Result};

use super::output::{say, tell};
use crate::audit::Exit;
use crate::collection::{self, elf::Binary};
use crate::sys::{accounts, ansible};

/// Write the Ansible collection factsd.core, with this binary in it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  factsd install\n  factsd install collections --binary factsd-aarch64")]
pub struct Install {
    /// A collections path [default: the first that Ansible looks in]
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Also a build for another architecture; may be repeated
    #[arg(long = "binary", value_name = "FILE")]
    binaries: Vec<PathBuf>,
}

impl Install {
    pub fn run(self) -> Result<Exit> {
        let binaries = binaries(&self.binaries)?;
        let mut collections =
            std::path::absolute(self.directory.clone().map_or_else(where_ansible_looks, Ok)?)?;
        // Ansible accepts a collections path with or without this last part.
        if collections.ends_with("ansible_collections") {
            collections.pop();
        }
        let installed = collection::install(&collections, &binaries)?;
        for architecture in &installed.dropped {
            tell(format!(
                "warning: the older build for {architecture} is removed; add a new one with --binary"
            ));
        }
        let state = if installed.changed { "Installed" } else { "Already up to date:" };
        let (root, architectures) = (installed.root.display(), installed.architectures.join(", "));
        let mut lines = vec![
            format!("{state} factsd.core {} for {architectures} in {root}", env!("CARGO_PKG_VERSION")),
            String::new(),
            "Next, to have plays gather local facts with factsd, add under [defaults] in ansible.cfg:".into(),
            format!("  action_plugins = {root}/plugins/action"),
        ];
        lines.extend(self.directory.map(|_| format!("  collections_path = {}", collections.display())));
        lines.extend([
            String::new(),
            "To guard a play against freezes:  ansible-doc factsd.core.freeze_guard".into(),
        ]);
        say(lines)?;
        Ok(Exit::Clean)
    }
}

/// This binary and the others, with a warning for each that hosts may be unable to run.
pub fn binaries(others: &[PathBuf]) -> Result<Vec<Binary>> {
    let binaries = Binary::own_and(others)?;
    for binary in binaries.iter().filter(|binary| binary.is_dynamic) {
        let (path, architecture) = (binary.path.display(), binary.architecture);
        tell(format!(
            "warning: {path} is dynamically linked, and fails on hosts with an older libc. For a static one, in factsd's source:"
        ));
        tell(format!(
            "  RUSTFLAGS='-C target-feature=+crt-static' cargo install --locked --target {architecture}-unknown-linux-gnu --path ."
        ));
    }
    Ok(binaries)
}

fn where_ansible_looks() -> Result<PathBuf> {
    let variable = |name| std::env::var(name).ok().filter(|value: &String| !value.is_empty());
    let configured =
        || Some(ansible::configuration().ok()?.get("COLLECTIONS_PATHS")?.get(0)?.as_str()?.to_owned());
    let from_environment = || variable("ANSIBLE_COLLECTIONS_PATH")?.split(':').next().map(String::from);
    let under_home = || {
        let home = variable("ANSIBLE_HOME")
            .or_else(|| Some(variable("HOME").or_else(|| accounts::home(None))? + "/.ansible"));
        Some(home? + "/collections")
    };
    configured()
        .or_else(from_environment)
        .or_else(under_home)
        .map(PathBuf::from)
        .context("there is no home directory; name a DIR")
}
