//! Tells a module's call from a command line, and answers it.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::arguments::Arguments;
use super::auditor::Auditor;
use super::reply::Reply;
use super::{distribution, freeze, freeze_guard, local_facts, overriding, survey};
use crate::sys::read;

/// What `factsd-agent --version` prints. The installer knows an agent by finding this text in it.
pub const AGENT_VERSION: &str = concat!("factsd-agent ", env!("CARGO_PKG_VERSION"), "\n");

/// The arguments of a call, as JSON.
pub struct Call(Result<Vec<u8>>);

impl Call {
    /// Ansible passes the path of a file. Where they can, the action plugins pass `--module -` and standard input.
    pub fn recognise(arguments: &[OsString], is_command: fn(&str) -> bool) -> Option<Self> {
        match arguments {
            [_, flag, input] if flag == "--module" && input == "-" => Some(Self(read::named(input.as_ref()))),
            [_, file] if !file.to_str().is_some_and(is_command) && Path::new(file).is_file() => {
                Some(Self(read::named(file.as_ref())))
            }
            _ => None,
        }
    }

    pub fn answer(self, auditor: Option<&Auditor>) -> ExitCode {
        let reply = self.dispatch(auditor).unwrap_or_else(|error| Reply::failure(&error));
        if std::io::stdout().write_all((reply.to_json() + "\n").as_bytes()).is_err() {
            return ExitCode::from(2);
        }
        if reply.has_failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }

    fn dispatch(self, auditor: Option<&Auditor>) -> Result<Reply> {
        let arguments = Arguments::parse(&self.0?)?;
        let name = arguments.text("_ansible_module_name")?.unwrap_or_else(|| "local_facts".into());
        match name.rsplit('.').next().unwrap_or(&name) {
            "local_facts" | "setup" | "factsd" => local_facts::run(&arguments, auditor),
            "freeze_guard" => Ok(freeze_guard::run(&arguments)),
            "freeze" => freeze::run(&arguments, auditor),
            "override" => overriding::run(&arguments),
            "keep_distribution" => distribution::keep(&arguments),
            "survey" => survey::run(&arguments),
            _ => {
                bail!("factsd has no module `{name}`; name it local_facts, freeze_guard, freeze or override")
            }
        }
    }
}
