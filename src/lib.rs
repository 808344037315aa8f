//! factsd collects, guards, lints and audits Ansible's local facts.
//!
//! Its interface is the command line and the Ansible modules. `docs/architecture.md` maps the code.

// Some of the code that the agent shares is called only by the controller.
#![cfg_attr(not(feature = "controller"), allow(dead_code, unused_imports))]

mod facts;
mod freeze;
mod module;
mod packages;
mod parse;
mod policy;
mod sys;

#[cfg(feature = "controller")]
mod audit;
#[cfg(feature = "controller")]
mod cli;
#[cfg(feature = "controller")]
mod effects;
#[cfg(feature = "controller")]
mod history;
#[cfg(feature = "controller")]
mod install;
#[cfg(feature = "controller")]
mod query;
#[cfg(feature = "controller")]
mod repo;
#[cfg(feature = "controller")]
mod report;
#[cfg(feature = "controller")]
mod rules;
#[cfg(feature = "controller")]
mod sources;
#[cfg(feature = "controller")]
mod survey;
#[cfg(feature = "controller")]
mod tickets;

#[cfg(any(test, fuzzing))]
pub use cli::fuzz;

use std::process::ExitCode;

use module::call::{AGENT_VERSION, Call};

/// `factsd`: an Ansible module or a command, whichever the process's arguments ask for.
#[cfg(feature = "controller")]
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
#[cfg(feature = "controller")]
pub fn command() -> clap::Command {
    cli::definition()
}
