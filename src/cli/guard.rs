use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::local_directory::refuse_host_name;
use super::options::{Collecting, Judging, TextOrJson};
use super::output::{Holds, Output};
use crate::facts::options::Scripts;
use crate::freeze::judge::guard::Question;
use crate::freeze::judge::judgement::Verdict;
use crate::freeze::recognise::inventory::Inventory;
use crate::freeze::write::journal;
use crate::policy::action::Action;
use crate::policy::level::Scope;
use crate::report::{self, json_writer};

/// Say whether this host may be changed; exit 0 only if it is clear, or an override lasts
///
/// Exits 1 if the host is frozen or its freeze is stale, and 3 if a broken fact leaves that unknown.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  factsd guard --action packages && dnf -y upgrade\n  factsd guard --fact exception --format json"
)]
pub struct Guard {
    /// A later directory overrides an earlier one, file by file [default: /etc/ansible/facts.d]
    #[arg(value_name = "DIR")]
    directories: Vec<PathBuf>,
    /// Judge by this fact only; may be repeated [default: every fact]
    #[arg(long = "fact", value_name = "NAME")]
    facts: Vec<String>,
    /// Count only the freezes that block this; may be repeated [default: every freeze in force]
    #[arg(long = "action", value_enum, value_name = "ACTION", value_delimiter = ',')]
    actions: Vec<Action>,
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
        for directory in &self.directories {
            refuse_host_name(directory, "freeze_guard", "")?;
        }
        let policies = self.judging.policy.load_on_host()?;
        let mut policy = (*policies.for_host(Scope::new)?).clone();
        policy.narrow(&self.facts)?;
        let question = Question {
            host: &self.judging.policy.host_name(),
            actions: &self.actions,
            inventory: Inventory { variables: None, groups: policies.given_groups() },
            policy: &policy,
            now: self.judging.now(),
        };
        let directories = self.collecting.directories(&self.directories);
        directories.iter().for_each(|directory| journal::mend(directory));
        let guard = question.ask(&directories, self.collecting.resolve(Scripts::Skip));
        self.output.write(Holds::Report, |out| match self.format {
            TextOrJson::Text => Ok(report::guard::write_text(&guard, out)?),
            TextOrJson::Json => Ok(json_writer::document(out, &guard)?),
        })?;
        Ok(match guard.verdict {
            _ if guard.may_change => Exit::Clean,
            Verdict::Frozen | Verdict::Stale => Exit::Findings,
            Verdict::Clear | Verdict::Unknown => Exit::Unseen,
        })
    }
}
