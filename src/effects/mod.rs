//! What a task does to a host, as far as its module and its arguments show. Enforcement and lint both ask here.

mod command_line;
mod module;
mod table;

use serde::Serialize;

pub use self::module::of_task;
use crate::policy::action::Action;

#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Changes {
    #[default]
    Nothing,
    /// Only the files that the task names.
    Files,
    Anything,
}

/// The default is that of a task which only reads.
#[derive(Debug, Default, Serialize)]
pub struct Effect {
    pub changes: Changes,
    /// Packages or a reboot, on the machine where the task runs.
    pub actions: Vec<Action>,
    /// The same on another machine, through an API or `ssh`.
    pub remote_actions: Vec<Action>,
    /// Whether it can replace installed packages each time that it runs, as `state: present` cannot.
    pub upgrades: bool,
    /// Whether the task runs a command line or a script.
    pub is_command: bool,
}

impl Effect {
    fn any_change() -> Self {
        Self { changes: Changes::Anything, ..Self::default() }
    }

    fn of_action(action: Action) -> Self {
        Self { actions: vec![action], ..Self::any_change() }
    }

    /// The effect of doing both.
    fn and(mut self, other: Self) -> Self {
        for (own, added) in
            [(&mut self.actions, other.actions), (&mut self.remote_actions, other.remote_actions)]
        {
            own.extend(added);
            own.sort();
            own.dedup();
        }
        Self {
            changes: self.changes.max(other.changes),
            upgrades: self.upgrades || other.upgrades,
            is_command: self.is_command || other.is_command,
            ..self
        }
    }

    fn on_another_machine(mut self) -> Self {
        let remote_actions = std::mem::take(&mut self.actions);
        Self { upgrades: false, ..self }.and(Self { remote_actions, ..Self::default() })
    }
}

impl FromIterator<Effect> for Effect {
    fn from_iter<Effects: IntoIterator<Item = Effect>>(effects: Effects) -> Self {
        effects.into_iter().fold(Self::default(), Self::and)
    }
}
