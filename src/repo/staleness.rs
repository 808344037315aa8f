//! Finds the tasks that read a fact which has not been gathered: not at all, or not since their play deployed it.

use std::collections::{HashMap, HashSet};

use super::deploy::Written;
use super::document::Place;
use super::observation::{Observation, Observed};
use super::play::step::{Conditions, Step, follows_from, mentions};
use super::play::walk::Play;
use super::reference::Aliases;
use super::uses::{self, Use};
use crate::facts::dialect::ansible::{SUFFIX, fact_name};
use crate::freeze::recognise::flag;

struct Ungathered<'a> {
    cited: String,
    conditions: Conditions<'a>,
    notifies: bool,
}

#[derive(Default)]
pub struct Staleness<'a> {
    /// By the fact's name.
    ungathered: HashMap<String, Ungathered<'a>>,
    /// The facts that the play counts on before it writes them, and that so must be there already.
    expected: HashSet<String>,
    /// Whether it is certain that nothing has gathered any fact yet.
    pub is_nothing_gathered: bool,
    pub observations: Vec<Observation>,
}

pub fn gathers(step: &Step) -> bool {
    ["setup", "gather_facts", "local_facts"].contains(&step.module())
}

impl<'a> Staleness<'a> {
    pub fn begin_play(&mut self, play: &Play<'a>) {
        let gathers = match play.node.get("gather_facts") {
            Some(setting) => play.scope.resolve(setting).and_then(flag::truth) != Some(false),
            None => !play.scope.project().tree.settings.gather_only_when_asked(&play.document.path),
        };
        self.is_nothing_gathered &= !gathers;
    }

    pub fn step(&mut self, step: &Step<'a>, written: Written) {
        if gathers(step) || step.module() == "set_fact" && step.argument(&["ansible_local"]).is_some() {
            return self.may_have_gathered();
        }
        if step.is_handler {
            return;
        }
        // A handler may gather.
        self.is_nothing_gathered &= step.task.node.get("notify").is_none();
        for used in certain_reads(step) {
            let Some(name) = used.keys().next() else { continue };
            let write =
                self.ungathered.get(name).filter(|write| follows_from(&write.conditions, &step.conditions));
            // Every later read has the same cause, so only the first is reported.
            if std::mem::take(&mut self.is_nothing_gathered) || write.is_some() {
                self.observations.push(Observation {
                    place: Place { document: step.task.document.clone(), span: used.span },
                    what: Observed::ReadsBeforeGather {
                        key: used.path(),
                        written_at: write.map(|write| write.cited.clone()),
                    },
                });
            } else {
                self.expected.insert(name.into());
            }
        }
        for file in written.names.iter().filter(|file| file.ends_with(SUFFIX) && !step.is_elsewhere) {
            let name = fact_name(file).to_string();
            if !self.expected.contains(&name) {
                let notifies = step.task.node.get("notify").is_some();
                let write = Ungathered {
                    cited: step.task.place().cite(),
                    conditions: step.conditions.clone(),
                    notifies,
                };
                self.ungathered.insert(name, write);
            }
        }
    }

    /// A handler that the deploying task notifies is taken to gather, and with it every other fact.
    pub fn handlers_run(&mut self) {
        if self.ungathered.values().any(|write| write.notifies) {
            self.may_have_gathered();
        }
    }

    pub fn may_have_gathered(&mut self) {
        self.ungathered.clear();
        self.is_nothing_gathered = false;
    }

    pub fn end_play(&mut self) {
        self.ungathered.clear();
    }
}

/// The reads that go wrong where the fact is missing. One with a default or a test expects that.
fn certain_reads(step: &Step) -> Vec<Use> {
    let has = |word: &str| step.task.node.any(&|node| node.as_str().is_some_and(|text| text.contains(word)));
    if !has("ansible_local") || has("hostvars") {
        return Vec::new();
    }
    let mut found = uses::in_task(step.task.document, step.task.node, &Aliases::default());
    let expects_absence = |condition: &str| {
        ["defined", "undefined", "default", "d"].iter().any(|word| mentions(condition, word))
            || condition.contains(" in ansible_local")
    };
    let is_tested_around = step
        .conditions
        .iter()
        .any(|condition| condition.contains("ansible_local") && expects_absence(condition));
    if is_tested_around || found.iter().any(Use::expects_absence) || has(" in ansible_local") {
        found.clear();
    }
    found
}
