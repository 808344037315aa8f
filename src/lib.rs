//! factsd collects, guards, lints and audits Ansible's local facts.
//!
//! Its interface is the command line and the Ansible modules. `docs/architecture.md` maps the code.

mod audit;
mod cli;
mod effects;
mod facts;
mod freeze;
mod history;
mod install;
mod module;
mod packages;
mod parse;
mod policy;
mod query;
mod repo;
mod report;
mod rules;
mod sources;
mod survey;
mod sys;
mod tickets;

#[cfg(any(test, fuzzing))]
pub use cli::fuzz;

use std::process::ExitCode;

use module::call::{AGENT_VERSION, Call};

/// `factsd`: an Ansible module or a command, whichever the process's arguments ask for.
pub fn run() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    match Call::recognise(&arguments, cli::is_command) {
        Some(call) => call.answer(Some(&cli::auditor::RULES)),
        None => cli::run(&arguments),
    }
}

/// `factsd-agent`: the modules alone. It calls nothing else, so the linker leaves the rest out.
pub fn run_agent() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    if let Some(call) = Call::recognise(&arguments, |_| false) {
        return call.answer(None);
    }
    if arguments.get(1).is_some_and(|flag| flag == "--version") {
        print!("{AGENT_VERSION}");
        return ExitCode::SUCCESS;
    }
    eprintln!("factsd-agent is what the collection factsd.core runs on hosts. For commands, use factsd.");
    ExitCode::from(2)
}

/// The command line's definition, from which the release's man pages are written.
pub fn command() -> clap::Command {
    cli::definition()
}
