//! The command line. Each command is one file, with what is typed for it and what it does.

mod audit;
pub mod auditor;
mod collect;
mod completions;
mod diff;
mod doctor;
mod exemptions;
mod exit;
mod explain;
mod findings;
mod format;
mod freeze;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod guard;
mod history;
mod init;
mod install;
mod internal;
mod lint;
mod local_directory;
mod lookup;
mod options;
mod output;
mod overriding;
mod owner_pages;
mod query;
mod sources;
mod survey;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use exit::Exit;

/// Collects, guards, lints and audits Ansible's local facts (facts.d)
#[derive(Parser)]
#[command(name = "factsd", version, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Say on standard error which policy, sources, files and commands are used
    #[arg(short, long, global = true, help_heading = "Options")]
    verbose: bool,
}

const AFTER_HELP: &str = "\
Examples:
  factsd audit                  check this host's /etc/ansible/facts.d
  factsd guard && dnf upgrade   patch only if no freeze is, or may be, declared

Exit codes: 0 clean, 1 findings, 2 wrong usage or a failure, 3 something could not be seen.";

#[derive(Subcommand)]
enum Command {
    Collect(collect::Collect),
    Guard(guard::Guard),
    Freeze(freeze::Freeze),
    Thaw(freeze::Thaw),
    Override(overriding::Override),
    Lint(lint::Lint),
    Audit(audit::Audit),
    Survey(survey::Survey),
    Exemptions(exemptions::Exemptions),
    History(history::History),
    Verify(verify::Verify),
    Query(query::Query),
    Diff(diff::Diff),
    Lookup(lookup::Lookup),
    Explain(explain::Explain),
    Init(init::Init),
    Install(install::Install),
    Doctor(doctor::Doctor),
    Completions(completions::Completions),
    #[command(subcommand, hide = true)]
    Internal(internal::Internal),
}

pub fn is_command(word: &str) -> bool {
    word == "help" || Command::has_subcommand(word)
}

pub fn definition() -> clap::Command {
    Cli::command()
}

pub fn run(arguments: &[OsString]) -> ExitCode {
    let cli = Cli::try_parse_from(arguments).unwrap_or_else(|error| {
        if error.use_stderr() {
            query::fail_safe(arguments);
        }
        error.exit()
    });
    if cli.verbose {
        output::show_log();
    }
    let exit = dispatch(cli.command).unwrap_or_else(|error| {
        output::tell(format!("factsd: {error:#}"));
        Exit::Failure
    });
    ExitCode::from(exit as u8)
}

fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Collect(command) => command.run(),
        Command::Guard(command) => command.run(),
        Command::Freeze(command) => command.run(),
        Command::Thaw(command) => command.run(),
        Command::Override(command) => command.run(),
        Command::Lint(command) => command.run(),
        Command::Audit(command) => command.run(),
        Command::Exemptions(command) => command.run(),
        Command::History(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Survey(command) => command.run(),
        Command::Query(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Lookup(command) => command.run(),
        Command::Completions(command) => command.run(definition()),
        Command::Doctor(command) => command.run(),
        Command::Init(command) => command.run(),
        Command::Install(command) => command.run(),
        Command::Internal(command) => command.run(),
    }
}
