use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::format::{TEXT_OR_JSON, one_of};
use super::local_directory::refuse_host_name;
use super::options::{Collecting, Judging};
use super::output::{Content, Output};
use crate::facts::options::{Options, Scripts};
use crate::freeze::judge::guard::{self, Question};
use crate::freeze::judge::judgement::Verdict;
use crate::freeze::recognise::inventory::Inventory;
use crate::freeze::recognise::record::Source;
use crate::freeze::write::journal;
use crate::module::host_copy::InventoryCopy;
use crate::policy::action::Action;
use crate::policy::hierarchy::Policies;
use crate::policy::level::Scope;
use crate::report::format::Format;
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
    #[arg(long, value_parser = one_of(TEXT_OR_JSON), default_value = "text", help = "The form of the output")]
    format: Format,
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
        let directories = self.collecting.directories(&self.directories);
        directories.iter().for_each(|directory| journal::mend(directory));
        let host = self.judging.policy.host_name();
        let question =
            Question { actions: &self.actions, ..Question::new(&host, &policy, self.judging.now()) };
        let guard = ask_this_host(question, &policies, &directories, self.collecting.resolve(Scripts::Skip))?;
        self.output.write(Content::Report, |out| match self.format {
            Format::Text => Ok(report::guard::write_text(&guard, out)?),
            _ => Ok(json_writer::document(out, &guard)?),
        })?;
        Ok(match guard.verdict {
            _ if guard.may_change => Exit::Clean,
            Verdict::Frozen | Verdict::Stale => Exit::Findings,
            Verdict::Clear | Verdict::Unknown => Exit::Unseen,
        })
    }
}

/// Adds what this machine knows of the inventory to the question.
pub fn ask_this_host(
    question: Question,
    policies: &Policies,
    directories: &[PathBuf],
    options: Options,
) -> Result<guard::Guard> {
    let copy = InventoryCopy::in_use_with(policies, directories)?;
    let variables = copy.variables();
    let question =
        Question { inventory: Inventory { variables: variables.as_ref(), groups: &copy.groups }, ..question };
    let host = question.read(directories, options);
    let mut guard = question.answer(&host);
    let is_blocked_by_a_copy = host
        .judgement
        .freezes()
        .any(|freeze| freeze.blocks(question.actions) && !matches!(freeze.record.source, Source::Host(_)));
    if is_blocked_by_a_copy && policies.is_the_hosts_copy() && !guard.may_change {
        let advice = "this host has a copy of the inventory's freezes and the calendar; after lifting one \
            there, run the playbook factsd.core.host_setup again";
        guard.help.insert(0, advice.into());
    }
    Ok(guard)
}
