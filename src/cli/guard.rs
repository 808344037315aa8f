use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::options::{Collecting, Judging, TextOrJson};
use super::output::{Holds, Output};
use crate::facts::options::Scripts;
use crate::freeze::guard;
use crate::freeze::judgement::Verdict;
use crate::report::{self, json_writer};

/// Say whether this host may be changed; exit 0 only if it is clear
///
/// Exits 1 if the host is frozen or its freeze is stale, and 3 if a broken fact leaves that unknown.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  factsd guard && dnf -y upgrade\n  factsd guard --fact exception --format json"
)]
pub struct Guard {
    /// A later directory overrides an earlier one, file by file [default: /etc/ansible/facts.d]
    #[arg(value_name = "DIR")]
    directories: Vec<PathBuf>,
    /// Judge by this fact only; may be repeated [default: every fact]
    #[arg(long = "fact", value_name = "NAME")]
    facts: Vec<String>,
    #[arg(long, value_enum, default_value_t, help = "The form of the output")]
    format: TextOrJson,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    collecting: Collecting,
}

impl Guard {
    pub fn run(self) -> Result<Exit> {
        let mut policy = (*self.judging.policy.for_this_host()?).clone();
        policy.narrow(&self.facts)?;
        let (directories, options) =
            (self.collecting.directories(&self.directories), self.collecting.resolve(Scripts::Skip));
        let guard = guard::Guard::look(
            &self.judging.policy.host_name(),
            &directories,
            options,
            &policy,
            self.judging.now(),
        );
        self.output.write(Holds::Report, |out| match self.format {
            TextOrJson::Text => Ok(report::guard::write_text(&guard, out)?),
            TextOrJson::Json => Ok(json_writer::document(out, &guard)?),
        })?;
        Ok(match guard.verdict {
            Verdict::Clear => Exit::Clean,
            Verdict::Frozen | Verdict::Stale => Exit::Findings,
            Verdict::Unknown => Exit::Unseen,
        })
    }
}
