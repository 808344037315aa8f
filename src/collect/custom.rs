//! Facter's Ruby custom facts, which only the host's own Facter can resolve.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::facter::CUSTOM;
use super::gather::{self, Options, Scripts};
use crate::evidence::{Evidence, File, Outcome};
use crate::snapshot::Origin;
use crate::sys::read;

const PROGRAM: &str = include_str!("custom.rb");

/// None unless they were asked for. `external` is what has been collected already, for them to build on.
pub fn resolve(external: &Evidence, options: &Options) -> Option<File> {
    let from_environment = std::env::var_os("FACTERLIB").unwrap_or_default();
    let asked = options.custom_directories.iter().cloned().chain(std::env::split_paths(&from_environment));
    let directories: Vec<PathBuf> = asked.filter(|path| !path.as_os_str().is_empty()).collect();
    let outcome = match &options.scripts {
        _ if directories.is_empty() => return None,
        Scripts::RunTrusted(owners) if !directories.iter().all(|directory| is_trusted(directory, owners)) => {
            Outcome::Untrusted
        }
        _ => match options.custom_directories.iter().find(|directory| !directory.is_dir()) {
            Some(missing) => {
                Outcome::NotAFile(format!("to come from {}, which is not a directory", missing.display()))
            }
            None => run(external, &directories, options)
                .unwrap_or_else(|error| Outcome::NotAFile(format!("unavailable: {error:#}"))),
        },
    };
    Some(File { script: Some("#!/".into()), ..File::new(CUSTOM, outcome) })
}

fn is_trusted(directory: &Path, owners: &[String]) -> bool {
    let code = std::fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    code.filter(|path| path.extension().is_some_and(|ending| ending == "rb"))
        .all(|path| gather::is_trusted(&path, owners))
}

fn run(external: &Evidence, directories: &[PathBuf], options: &Options) -> anyhow::Result<Outcome> {
    let mut command = ruby()
        .ok_or_else(|| anyhow::anyhow!("custom facts need Facter, which is not installed or not on PATH"))?;
    // Handing over the values keeps Facter from running the external scripts again.
    let values = tempfile::Builder::new()
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir()?;
    std::fs::write(
        values.path().join("external.json"),
        super::interpret(external.clone(), Origin::Directory).known().to_serde().to_string(),
    )?;
    Ok(super::script::run(command.args(["-e", PROGRAM, "--"]).arg(values.path()).args(directories), options))
}

/// The Ruby that `facter` itself runs on.
fn ruby() -> Option<Command> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let places = std::env::split_paths(&path).chain(["/opt/puppetlabs/puppet/bin".into()]);
    places.map(|place| place.join("facter")).find_map(|facter| {
        let head = gather::first_line(&read::steady(&facter, 1 << 20).ok()?.0);
        let mut words = head.strip_prefix("#!").filter(|line| line.contains("ruby"))?.split_whitespace();
        let mut command = Command::new(words.next()?);
        command.args(words);
        Some(command)
    })
}
