//! factsd collects, guards, lints and audits Ansible's local facts.
//!
//! Its interface is the command line and the Ansible modules. `docs/architecture.md` maps the code.

mod audit;
mod baseline;
mod cli;
mod collect;
mod collection;
mod evidence;
mod exemption;
mod finding;
mod fix;
mod fleet;
mod freeze;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod host;
mod lint;
mod module;
mod parse;
mod policy;
mod query;
mod repo;
mod report;
mod rules;
mod snapshot;
mod sys;
mod text;
mod time;
mod value;

use std::io::Write;
use std::process::ExitCode;

/// Runs as an Ansible module or as a command, whichever the process's arguments ask for.
pub fn run() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let outcome = match module::Call::recognise(&arguments, cli::is_command) {
        Some(call) => call.answer(),
        None => cli::run(arguments),
    };
    let exit = outcome.unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "factsd: {}", text::printable(&format!("{error:#}")));
        audit::Exit::Failure
    });
    ExitCode::from(exit as u8)
}
