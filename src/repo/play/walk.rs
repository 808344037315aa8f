//! Goes through a playbook, a role or a file of tasks in the order in which Ansible would.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::UNKNOWN;
use super::defining::{enter_role, include_variables, set_facts, set_play_variables};
use super::project::{join, parent};
use super::scope::{Rank, Scope};
use super::step::{Conditions, Step, mentions};
use super::task::{FREE_FORM, Task};
use crate::freeze::recognise::flag;
use crate::parse::value::{Node, Value};
use crate::repo::document::Document;

const MOST_DEPTH: usize = 40;
/// Includes that each include the next twice would otherwise never end.
const MOST_STEPS: usize = 1_000_000;

pub trait Observer<'a> {
    fn begin_play(&mut self, play: &Play<'a>);
    fn step(&mut self, step: &Step<'a>);
    /// For a role or a file of tasks that the repository does not have, or whose name cannot be told.
    fn unknown_tasks(&mut self);
    fn handlers_run(&mut self);
    fn end_play(&mut self);
}

pub struct Play<'a> {
    pub document: &'a Arc<Document>,
    pub node: &'a Node,
    pub scope: Scope<'a>,
}

/// What a task inherits from the blocks, includes and roles around it.
#[derive(Clone)]
struct Around<'a> {
    scope: Scope<'a>,
    conditions: Conditions<'a>,
    module_defaults: Vec<&'a Node>,
    is_elsewhere: bool,
    is_handler: bool,
}

pub struct Walk<'a, 'o> {
    observer: &'o mut dyn Observer<'a>,
    /// Every file of plays or tasks that it has been through.
    pub reached: HashSet<&'a Path>,
    open: Vec<&'a Path>,
    /// A role with no parameters runs once in a play.
    roles_run: HashSet<&'a Path>,
    /// Those of the play's roles, each file once.
    handlers: IndexMap<&'a Path, (&'a Arc<Document>, Around<'a>)>,
    steps: usize,
}

impl<'a> Around<'a> {
    fn new(scope: Scope<'a>) -> Self {
        Self {
            scope,
            conditions: Vec::new(),
            module_defaults: Vec::new(),
            is_elsewhere: false,
            is_handler: false,
        }
    }

    /// With the keywords of a play, a role, a block or a task. None if `when` is plainly false.
    fn within(&self, node: &'a Node, rank: Rank) -> Option<Self> {
        let mut inner = Self { scope: self.scope.with_variables(node.get("vars"), rank), ..self.clone() };
        for condition in node.get("when").into_iter().flat_map(Node::one_or_many) {
            if matches!(condition.value, Value::Bool(false)) {
                return None;
            }
            inner.conditions.extend(condition.as_str());
        }
        if node.get("tags").into_iter().flat_map(Node::one_or_many).any(|tag| tag.as_str() == Some("never")) {
            inner.conditions.push("(its tag is asked for)");
        }
        inner.module_defaults.extend(node.get("module_defaults"));
        inner.is_elsewhere |=
            node.get("delegate_to").is_some() || node.get("check_mode").and_then(flag::truth) == Some(true);
        Some(inner)
    }

    fn only_if(&self, condition: &'a str) -> Self {
        Self { conditions: [&self.conditions[..], &[condition]].concat(), ..self.clone() }
    }
}

impl<'a, 'o> Walk<'a, 'o> {
    pub fn new(observer: &'o mut dyn Observer<'a>) -> Self {
        Self {
            observer,
            reached: HashSet::new(),
            open: Vec::new(),
            roles_run: HashSet::new(),
            handlers: IndexMap::new(),
            steps: 0,
        }
    }

    pub fn was_cut_short(&self) -> bool {
        self.steps > MOST_STEPS
    }

    pub fn playbook(&mut self, document: &'a Arc<Document>, scope: &Scope<'a>) {
        if !self.enter(document) {
            return;
        }
        let mut scope = scope.clone();
        (scope.playbook_directory, scope.task_directory) = (parent(&document.path), parent(&document.path));
        for node in document.items() {
            let import = node
                .entries()
                .iter()
                .find(|entry| entry.key.ends_with("import_playbook") || entry.key == "include");
            let Some(import) = import else {
                self.play(Play { document, node, scope: scope.clone() });
                continue;
            };
            let name = scope.text(&import.node);
            match scope.project().document(&join(scope.playbook_directory, &name)) {
                Some(again) if self.reached.contains(again.path.as_path()) && node.get("vars").is_none() => {}
                Some(imported) => {
                    self.playbook(imported, &scope.with_variables(node.get("vars"), Rank::Task))
                }
                None => self.observer.unknown_tasks(),
            }
        }
        self.open.pop();
    }

    /// For tasks that no play is seen to reach.
    pub fn alone(&mut self, document: &'a Arc<Document>, scope: Scope<'a>) {
        let mut around = Around::new(scope);
        if let Some(role) = around.scope.project().role_of(&document.path) {
            around.scope = enter_role(role, &around.scope);
        }
        self.file_of_tasks(document, &around);
        self.finish_play();
    }

    fn play(&mut self, play: Play<'a>) {
        set_play_variables(play.node, &play.scope);
        self.roles_run.clear();
        self.observer.begin_play(&play);
        let Play { document, node, scope } = play;
        let around =
            Around { module_defaults: Vec::from_iter(node.get("module_defaults")), ..Around::new(scope) };
        let section = |name: &str| node.get(name).map_or(&[][..], Node::items);

        self.tasks(document, section("pre_tasks"), &around);
        self.observer.handlers_run();
        for role in section("roles") {
            self.listed_role(role, &around);
        }
        self.tasks(document, section("tasks"), &around);
        self.observer.handlers_run();
        self.tasks(document, section("post_tasks"), &around);
        self.tasks(document, section("handlers"), &as_handlers(&around));
        self.finish_play();
    }

    fn finish_play(&mut self) {
        for (document, around) in std::mem::take(&mut self.handlers).into_values() {
            self.file_of_tasks(document, &as_handlers(&around));
        }
        self.observer.end_play();
    }

    /// False if that would go round in a circle, or too deep.
    fn enter(&mut self, document: &'a Document) -> bool {
        let path = document.path.as_path();
        let may_enter = !self.open.contains(&path) && self.open.len() < MOST_DEPTH && !self.was_cut_short();
        if may_enter {
            self.open.push(path);
            self.reached.insert(path);
        }
        may_enter
    }

    fn file_of_tasks(&mut self, document: &'a Arc<Document>, around: &Around<'a>) {
        if self.enter(document) {
            let mut around = around.clone();
            around.scope.task_directory = parent(&document.path);
            self.tasks(document, document.items(), &around);
            self.open.pop();
        }
    }

    fn tasks(&mut self, document: &'a Arc<Document>, list: &'a [Node], around: &Around<'a>) {
        for node in list {
            let section = |name: &str| node.get(name).map_or(&[][..], Node::items);
            if node.get("block").is_none() {
                self.task(document, node, around);
            } else if let Some(inner) = around.within(node, Rank::Task) {
                self.tasks(document, section("block"), &inner);
                self.tasks(document, section("rescue"), &inner.only_if("(its block fails)"));
                self.tasks(document, section("always"), &inner);
            }
        }
    }

    fn task(&mut self, document: &'a Arc<Document>, node: &'a Node, around: &Around<'a>) {
        let Some(task) = Task::read(document, node) else { return };
        let rank = if task.module().starts_with("include") { Rank::Parameter } else { Rank::Task };
        let Some(inner) = around.within(node, rank) else { return };
        let Some(arguments) = inner.scope.keep(task.arguments(&around.module_defaults)) else {
            self.steps = usize::MAX;
            return;
        };
        let loop_variable = node.dig("loop_control.loop_var").and_then(Node::as_str).unwrap_or("item");
        for scope in turns(node, loop_variable, &inner.scope) {
            let on_item = inner.conditions.iter().filter(|condition| mentions(condition, loop_variable));
            let answers: Vec<Option<bool>> = on_item.map(|condition| scope.holds(condition)).collect();
            self.steps = self.steps.saturating_add(1);
            if answers.contains(&Some(false)) || self.was_cut_short() {
                continue;
            }
            let step = Step {
                task,
                arguments,
                scope,
                conditions: inner.conditions.clone(),
                is_elsewhere: inner.is_elsewhere || task.is_delegated(),
                is_handler: inner.is_handler,
                may_be_filtered: answers.contains(&None),
            };
            self.observer.step(&step);
            self.act(&step, &Around { scope: step.scope.clone(), ..inner.clone() });
        }
        if let Some(name) = node.get("register").and_then(Node::as_str) {
            inner.scope.shared.facts.borrow_mut().insert(name, None);
        }
    }

    /// Does what the step does to the play itself.
    fn act(&mut self, step: &Step<'a>, around: &Around<'a>) {
        match step.module() {
            "include_tasks" | "import_tasks" | "include" => {
                let name = step.file_name();
                let mut around = around.clone();
                // The old `include: file.yml name=value`.
                if step.argument(&[FREE_FORM]).is_some() {
                    around.scope = around.scope.with_variables(Some(step.arguments), Rank::Parameter);
                }
                match step.scope.find("tasks", &name).and_then(|path| step.scope.project().document(&path)) {
                    Some(document) => self.file_of_tasks(document, &around),
                    None => self.observer.unknown_tasks(),
                }
            }
            "include_role" | "import_role" => {
                let file = step.text(&["tasks_from"]).unwrap_or_else(|| "main".into());
                self.role(&step.text(&["name", "role"]).unwrap_or_default(), &file, false, around);
            }
            "include_vars" => include_variables(step),
            "set_fact" => set_facts(step, step.arguments),
            "meta" if step.text(&[FREE_FORM]).as_deref() == Some("flush_handlers") => {
                self.observer.handlers_run()
            }
            _ => {}
        }
    }

    /// An item of a play's `roles`, or of a role's `dependencies`.
    fn listed_role(&mut self, node: &'a Node, around: &Around<'a>) {
        let name = around.scope.text(node.get("role").or(node.get("name")).unwrap_or(node));
        let Some(mut inner) = around.within(node, Rank::Parameter) else { return };
        inner.scope = inner.scope.with_variables(Some(node).filter(|node| node.is_map()), Rank::Parameter);
        let is_plain =
            node.entries().iter().all(|entry| ["role", "name", "tags"].contains(&entry.key.as_str()));
        self.role(&name, "main", is_plain, &inner);
    }

    fn role(&mut self, name: &str, file: &str, runs_once: bool, around: &Around<'a>) {
        let (scope, project) = (&around.scope, around.scope.project());
        let near = [
            scope.playbook_directory,
            scope.role.as_ref().map_or(scope.playbook_directory, |role| role.path),
        ];
        let Some(path) = project.role(name, near).filter(|_| !file.contains(UNKNOWN)) else {
            return self.observer.unknown_tasks();
        };
        if runs_once && !self.roles_run.insert(path) {
            return;
        }
        let around = Around { scope: enter_role(path, scope), ..around.clone() };
        for meta in project.role_documents(path, "meta", "main") {
            if self.enter(meta) {
                for dependency in
                    meta.root.iter().filter_map(|root| root.get("dependencies")).flat_map(Node::items)
                {
                    self.listed_role(dependency, &around);
                }
                self.open.pop();
            }
        }
        for document in project.role_documents(path, "tasks", file) {
            self.file_of_tasks(document, &around);
        }
        for document in project.role_documents(path, "handlers", "main") {
            self.handlers.insert(&document.path, (document, around.clone()));
        }
    }
}

fn as_handlers<'a>(around: &Around<'a>) -> Around<'a> {
    Around { is_handler: true, ..around.only_if("(it is notified)") }
}

/// One scope for each turn of a task's loop. A loop whose items cannot be told has one turn.
fn turns<'a>(task: &'a Node, variable: &'a str, scope: &Scope<'a>) -> Vec<Scope<'a>> {
    let looped = task.entries().iter().find(|entry| entry.key == "loop" || entry.key.starts_with("with_"));
    match looped.map(|looped| scope.loop_items(&looped.key, &looped.node)) {
        None => vec![scope.clone()],
        Some(None) => vec![scope.with_item(variable, None)],
        Some(Some(items)) => {
            items.into_iter().map(|item| scope.with_item(variable, scope.resolve(item))).collect()
        }
    }
}
