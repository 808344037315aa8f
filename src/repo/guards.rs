//! Follows whether a play has asked about freezes before it upgrades packages or reboots.

use std::collections::HashSet;

use super::document::Place;
use super::observation::{Change, Observation, Observed};
use super::play::step::{Step, mentions, names_in};
use super::play::walk::Play;
use super::settings::Enforced;
use crate::parse::shell::Command;
use crate::parse::value::Node;
use crate::policy::action::Action;

/// A name with one of these in it is taken to be about freezes.
const FREEZE_WORDS: [&str; 9] = [
    "frozen",
    "freeze",
    "exempt",
    "may_change",
    "ansible_local",
    "maintenance",
    "no_patch",
    "not_patch",
    "no_reboot",
];

/// For one playbook, with those that it imports.
#[derive(Default)]
pub struct Guarding<'a> {
    /// The variables that hold a guard's answer, or are made from one.
    answers: HashSet<&'a str>,
    /// The guards whose result has not been mentioned yet, each with the variable that holds it.
    pub unused: Vec<(&'a str, Place)>,
    pub enforced: Enforced,
    is_in_a_play: bool,
    /// Whether hosts that are frozen may have been stopped: in this play, and for good.
    is_guarded: bool,
    stays_guarded: bool,
    pub observations: Vec<Observation>,
}

impl<'a> Guarding<'a> {
    pub fn begin_play(&mut self, play: &Play<'a>) {
        let hosts = play.node.get("hosts").map(ToString::to_string).unwrap_or_default();
        self.is_in_a_play = !["localhost", "127.0.0.1"].contains(&hosts.as_str());
        self.is_guarded = self.stays_guarded || self.asks_about_freezes(&hosts);
        self.note_mentions(play.node.get("vars"));
    }

    /// They may guard, and may use a guard's result.
    pub fn unknown_tasks(&mut self) {
        self.stays_guarded |= !self.is_in_a_play;
        self.is_guarded = true;
        self.unused.clear();
    }

    pub fn end_play(&mut self) {
        self.is_in_a_play = false;
    }

    pub fn step(&mut self, step: &Step<'a>) {
        self.note_mentions(Some(step.task.node));
        self.unused.retain(|(name, _)| !step.conditions.iter().any(|condition| mentions(condition, name)));

        let register = step.task.node.get("register").and_then(Node::as_str);
        if step.module() == "freeze_guard" {
            return self.guard(step, register);
        }
        if self.is_guarded && self.stays_guarded || step.is_handler {
            return;
        }
        if step.commands().iter().any(is_the_guard) {
            self.is_guarded = true;
        }
        match step.module() {
            "fail" | "assert" | "group_by" | "add_host" | "meta" if self.depends_on_freezes(step) => {
                self.is_guarded = true;
                self.stays_guarded |= step.module() != "meta";
            }
            "set_fact" if self.depends_on_freezes(step) => {
                self.answers.extend(step.arguments.entries().iter().map(|entry| entry.key.as_str()));
            }
            // Such as a `stat` of a file that is named for freezes.
            _ if register.is_some() && any_text(step.arguments, &|text| self.asks_about_freezes(text)) => {
                self.answers.extend(register)
            }
            _ => {}
        }

        let is_exposed = !self.is_guarded && self.is_in_a_play && !step.is_elsewhere;
        if is_exposed
            && let Some(change) = change_of(step)
            && !step.conditions.iter().any(|condition| self.asks(condition, step))
        {
            self.observations.push(Observation {
                place: step.task.place(),
                what: Observed::UnguardedChange(change, self.enforced),
            });
        }
    }

    fn depends_on_freezes(&self, step: &Step) -> bool {
        step.conditions.iter().any(|condition| self.asks(condition, step))
            || any_text(step.arguments, &|text| self.asks(text, step))
    }

    fn guard(&mut self, step: &Step<'a>, register: Option<&'a str>) {
        self.answers.extend(register);
        if step.task.node.get("failed_when").is_some() || step.task.node.get("until").is_some() {
            (self.is_guarded, self.stays_guarded) = (true, true);
        } else if let Some(name) = register {
            self.unused.push((name, step.task.place()));
        } else {
            let what = Observed::UnusedGuard { register: None };
            self.observations.push(Observation { place: step.task.place(), what });
        }
    }

    fn note_mentions(&mut self, node: Option<&Node>) {
        let Some(node) = node.filter(|_| !self.unused.is_empty()) else { return };
        let others =
            node.entries().iter().filter(|entry| !["register", "name"].contains(&entry.key.as_str()));
        for entry in others {
            self.unused.retain(|(name, _)| !any_text(&entry.node, &|text| mentions(text, name)));
        }
    }

    fn asks_about_freezes(&self, text: &str) -> bool {
        let lower = text.to_lowercase();
        FREEZE_WORDS.iter().any(|word| lower.contains(word))
            || names_in(text).any(|name| self.answers.contains(name))
    }

    /// Also through a variable that is defined by such a question.
    fn asks(&self, text: &str, step: &Step) -> bool {
        let definition = |name| step.scope.definition(name).and_then(Node::as_str);
        self.asks_about_freezes(text)
            || names_in(text).take(100).filter_map(definition).any(|text| self.asks_about_freezes(text))
    }
}

fn any_text(node: &Node, test: &impl Fn(&str) -> bool) -> bool {
    node.any(&|inner| inner.as_str().is_some_and(test))
}

fn is_the_guard(command: &Command) -> bool {
    command.program() == "factsd" && command.operands().next() == Some("guard")
}

fn change_of(step: &Step) -> Option<Change> {
    let effect = step.effect();
    if effect.upgrades {
        return Some(Change::Upgrade);
    }
    effect.actions.contains(&Action::Reboot).then_some(Change::Reboot)
}
