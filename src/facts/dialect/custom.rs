//! Facter's Ruby custom facts, which only the host's own Facter can resolve.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::descriptor::KnownSoFar;
use crate::facts::evidence::{File, Outcome};
use crate::facts::options::{Options, Scripts};
use crate::facts::{inspect, script};
use crate::sys::{directory, read};

/// The name under which they appear among the files.
pub const NAME: &str = "(custom facts)";

const PROGRAM: &str = include_str!("custom.rb");

/// None unless they were asked for.
pub fn resolve(external: KnownSoFar, options: &Options) -> Option<File> {
    let mut directories = options.custom_directories.clone();
    directories.extend(std::env::split_paths(&std::env::var_os("FACTERLIB").unwrap_or_default()));
    directories.retain(|directory| !directory.as_os_str().is_empty());
    if directories.is_empty() {
        return None;
    }
    Some(File { script: Some("#!/".into()), ..File::new(NAME, outcome(external, &directories, options)) })
}

fn outcome(external: KnownSoFar, directories: &[PathBuf], options: &Options) -> Outcome {
    if let Scripts::RunTrusted(owners) = &options.scripts
        && !directories.iter().all(|directory| is_trusted(directory, owners))
    {
        return Outcome::Untrusted;
    }
    if let Some(missing) = options.custom_directories.iter().find(|directory| !directory.is_dir()) {
        return Outcome::NotAFile(format!("to come from {}, which is not a directory", missing.display()));
    }
    run(external, directories, options)
        .unwrap_or_else(|error| Outcome::NotAFile(format!("unavailable: {error:#}")))
}

fn is_trusted(directory: &Path, owners: &[String]) -> bool {
    let files = std::fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut code = files.filter(|path| path.extension().is_some_and(|ending| ending == "rb"));
    code.all(|path| inspect::is_trusted(&path, owners))
}

fn run(external: KnownSoFar, directories: &[PathBuf], options: &Options) -> Result<Outcome> {
    let mut ruby =
        facters_ruby().context("custom facts need Facter, which is not installed or not on PATH")?;
    // Handing over the values keeps Facter from running the external scripts again.
    let values = directory::private("factsd-facter-")?;
    std::fs::write(values.path().join("external.json"), external().to_serde().to_string())?;
    ruby.args(["-e", PROGRAM, "--"]).arg(values.path()).args(directories);
    Ok(script::run(&mut ruby, options))
}

fn facters_ruby() -> Option<Command> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut places = std::env::split_paths(&path).chain(["/opt/puppetlabs/puppet/bin".into()]);
    places.find_map(|place| ruby_of(&place.join("facter")))
}

/// The command on a Ruby program's `#!` line.
fn ruby_of(program: &Path) -> Option<Command> {
    let (bytes, _) = read::steady(program, 1 << 20).ok()?;
    let first_line = script::first_line(&bytes);
    let mut words = first_line.strip_prefix("#!").filter(|line| line.contains("ruby"))?.split_whitespace();
    let mut command = Command::new(words.next()?);
    command.args(words);
    Some(command)
}

/// The message of the first line of Facter's log such as `[time] ERROR Facter - message`.
pub fn first_error(log: &str) -> &str {
    let Some((_, entry)) = log.lines().find_map(|line| line.split_once(" ERROR ")) else { return "" };
    entry.split_once(" - ").map_or(entry, |(_, message)| message)
}
