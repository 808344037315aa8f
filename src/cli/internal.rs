//! What the action plugins ask of the controller's binary. It ships with them, and changes with them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::auditor;
use super::exit::Exit;
use super::options::PolicyFlags;
use super::output::{Content, Output, say};
use crate::effects;
use crate::freeze::recognise::asking;
use crate::freeze::recognise::inventory::Inventory;
use crate::history::recording::write_survey;
use crate::module::arguments::Arguments;
use crate::module::freeze_guard;
use crate::module::host_copy::HostCopy;
use crate::parse::value::Node;
use crate::policy::hierarchy::Policies;
use crate::policy::level::Scope;
use crate::repo::folder_freezes;
use crate::report::skipped::{self, Skipped};
use crate::report::tables::csv;
use crate::survey::spool::Spool;
use crate::sys::read;

#[derive(clap::Subcommand)]
pub enum Internal {
    /// Print one host's policy, whole
    Policy(PlayPolicy),
    /// Print the findings for the module's arguments on standard input, with the agent's `evidence` among them
    Audit,
    /// Fail if the audit would flag the `draft` among the module's arguments on standard input
    VetFreeze,
    /// Print the guard's result for the module's arguments on standard input, by the inventory and the calendar alone
    Judge,
    /// Print which of the variables on standard input may declare a freeze; `in_play` has the names of a task's own
    Variables,
    /// Print the files that `host_setup` leaves on the host, for the module's arguments on standard input
    HostCopy,
    /// Print what the `module` on standard input does with its `arguments`
    Effect,
    /// List the hosts and guards' results on standard input as lines and rows, and with `--output` as CSV
    Skipped {
        #[arg(long)]
        output: Option<PathBuf>,
    },
    /// Print the project's folders of playbooks whose own variables declare a freeze
    FolderFreezes {
        inventories: Vec<PathBuf>,
        #[command(flatten)]
        policy: PlayPolicy,
    },
    /// Write a finished spool as a survey
    Assemble {
        spool: PathBuf,
        folder: PathBuf,
        #[command(flatten)]
        policy: PlayPolicy,
    },
}

#[derive(clap::Args)]
pub struct PlayPolicy {
    /// Where else to look upward from, if the working directory has no policy
    #[arg(long)]
    also_from: Option<PathBuf>,
    #[command(flatten)]
    flags: PolicyFlags,
}

impl PlayPolicy {
    fn load(&self) -> Result<Policies> {
        Policies::load(
            self.flags.file_near(self.also_from.as_slice()).as_deref(),
            self.flags.settings(),
            self.flags.scope(),
        )
    }

    /// A mistake in the policy must not cost the survey.
    fn load_for_a_survey(&self) -> Result<Policies> {
        self.load().or_else(|_| Policies::load(None, Node::map([]), Scope::new()))
    }
}

impl Internal {
    pub fn run(self) -> Result<Exit> {
        let answer = match self {
            Self::Policy(policy) => policy.load()?.portable(&Scope::new())?,
            Self::Audit => {
                let arguments = arguments_on_standard_input()?;
                let evidence = arguments.node("evidence").context("there is no evidence")?;
                auditor::findings(serde_json::from_value(evidence.to_serde())?, &arguments)?
            }
            Self::VetFreeze => {
                let arguments = arguments_on_standard_input()?;
                let draft = arguments.node("draft").context("there is no draft")?;
                auditor::vet_freeze(&serde_json::from_value(draft.to_serde())?, &arguments)?;
                Node::default()
            }
            Self::Judge => freeze_guard::run_without_facts(&arguments_on_standard_input()?),
            Self::Variables => {
                let arguments = arguments_on_standard_input()?;
                let (variables, groups) = arguments.inventory()?;
                let inventory = Inventory { variables: variables.as_ref(), groups: &groups };
                let in_play = arguments.node("in_play").map_or(&[][..], Node::entries);
                json!(asking::wanted(inventory, in_play, &arguments.policy()?)).into()
            }
            Self::HostCopy => {
                let HostCopy { policy, inventory } = HostCopy::wanted_by(&arguments_on_standard_input()?)?;
                json!({"policy": format!("{policy:#}\n"), "inventory": format!("{:#}\n", json!(inventory))})
                    .into()
            }
            Self::Effect => {
                let task = arguments_on_standard_input()?;
                let module = task.text("module")?.context("there is no module")?;
                json!(effects::of_task(&module, task.node("arguments").unwrap_or(&Node::default()))).into()
            }
            Self::Skipped { output } => {
                let hosts: Vec<Skipped> = serde_json::from_slice(&read::named(Path::new("-"))?)?;
                if let Some(path) = output {
                    Output::to(path)
                        .write(Content::Report, |out| Ok(csv::write(&skipped::table(&hosts), None, out)?))?;
                }
                json!({"lines": skipped::lines(&hosts), "rows": skipped::rows(&hosts)}).into()
            }
            Self::FolderFreezes { inventories, policy } => {
                let (here, policies) = (std::env::current_dir()?, policy.load_for_a_survey()?);
                json!(folder_freezes::find(&here, &inventories, &policies.global)?).into()
            }
            Self::Assemble { spool, folder, policy } => {
                let written = write_survey(&Spool::open(&spool)?, &folder, &policy.load_for_a_survey()?)?;
                let mut result = json!(written);
                result["msg"] = format!("{}. {}", written.outcome(), written.next_step()).into();
                result.into()
            }
        };
        say([answer.to_json()])?;
        Ok(Exit::Clean)
    }
}

fn arguments_on_standard_input() -> Result<Arguments> {
    Arguments::parse(&read::named(Path::new("-"))?)
}
