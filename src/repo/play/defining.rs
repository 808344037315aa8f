//! How roles, plays, `include_vars` and `set_fact` give variables their values.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::project;
use super::scope::{Role, Scope, Values};
use super::step::Step;
use crate::parse::value::Node;
use crate::repo::document::Document;

fn values_in<'a>(documents: Vec<&'a Arc<Document>>) -> Values<'a> {
    let entries = documents.into_iter().flat_map(|document| &document.root).flat_map(Node::entries);
    entries.map(|entry| (entry.key.as_str(), Some(&entry.node))).collect()
}

pub fn enter_role<'a>(path: &'a Path, outer: &Scope<'a>) -> Scope<'a> {
    let [defaults, variables] =
        ["defaults", "vars"].map(|folder| values_in(outer.project().role_documents(path, folder, "main")));
    outer.shared.role_defaults.borrow_mut().extend(&defaults);
    outer.shared.role_variables.borrow_mut().extend(&variables);
    let mut scope = outer.clone();
    scope.role = Some(Rc::new(Role { path, defaults, variables, parent: outer.role.clone() }));
    scope
}

pub fn set_play_variables<'a>(node: &'a Node, scope: &Scope<'a>) {
    let shared = &scope.shared;
    for values in [&shared.role_defaults, &shared.role_variables, &shared.play_variables] {
        values.borrow_mut().clear();
    }
    let own = node.get("vars").into_iter().flat_map(Node::one_or_many).flat_map(Node::entries);
    shared.play_variables.borrow_mut().extend(own.map(|entry| (entry.key.as_str(), Some(&entry.node))));
    for prompt in node.get("vars_prompt").into_iter().flat_map(Node::items) {
        shared
            .play_variables
            .borrow_mut()
            .extend(prompt.get("name").and_then(Node::as_str).map(|name| (name, None)));
    }
    for choices in node.get("vars_files").into_iter().flat_map(Node::one_or_many) {
        let path = choices.one_or_many().iter().find_map(|choice| scope.find("vars", &scope.text(choice)));
        let values = values_in(Vec::from_iter(path.and_then(|path| scope.project().document(&path))));
        shared.play_variables.borrow_mut().extend(values);
    }
}

/// Where the file's name cannot be told, or is one of several, any file in the role's `vars` may be meant.
pub fn include_variables(step: &Step) {
    let (scope, project) = (&step.scope, step.scope.project());
    let name = step.text(&["dir"]).unwrap_or_else(|| step.file_name());
    let is_a_choice = step.task.node.any(&|node| {
        node.get("with_first_found").is_some()
            || node.as_str().is_some_and(|text| text.contains("first_found"))
    });
    if let Some(path) =
        scope.find("vars", &name).filter(|_| !is_a_choice && step.argument(&["name"]).is_none())
    {
        for root in project.documents_under(&path).into_iter().flat_map(|document| &document.root) {
            set_facts(step, root);
        }
        return;
    }
    let base = scope.role.as_ref().map_or(scope.playbook_directory, |role| role.path);
    let mut possible = Values::new();
    for document in project
        .documents_under(&base.join("vars"))
        .into_iter()
        .filter(|document| !project::is_playbook(document))
    {
        for entry in document.root.iter().flat_map(Node::entries) {
            let value = possible.entry(&entry.key).or_insert(Some(&entry.node));
            *value = value.filter(|known| **known == entry.node);
        }
    }
    scope.shared.facts.borrow_mut().extend(possible);
}

/// A value that only may be set leaves its variable unknown, unless it had none or the same.
pub fn set_facts<'a>(step: &Step<'a>, values: &'a Node) {
    for entry in values.entries() {
        let is_lazy = step.module() == "include_vars";
        let mut value = if is_lazy { Some(&entry.node) } else { step.scope.resolve(&entry.node) };
        if !step.conditions.is_empty() && step.scope.is_set_otherwise(&entry.key, value) {
            value = None;
        }
        step.scope.shared.facts.borrow_mut().insert(&entry.key, value);
    }
}
