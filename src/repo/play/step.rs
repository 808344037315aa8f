//! A task at one turn of its loop, with all that decides whether and how it runs.

use super::UNKNOWN;
use super::scope::Scope;
use super::task::{self, FREE_FORM, Task};
use crate::effects::{self, Effect};
use crate::freeze::recognise::flag;
use crate::parse::shell::{self, Command};
use crate::parse::value::{Entry, Node, Value};

/// Those of the task and of everything around it, as they are written.
pub type Conditions<'a> = Vec<&'a str>;

#[derive(Clone)]
pub struct Step<'a> {
    pub task: Task<'a>,
    pub arguments: &'a Node,
    pub scope: Scope<'a>,
    pub conditions: Conditions<'a>,
    /// Whether it runs on another host than the play's, or in check mode.
    pub is_elsewhere: bool,
    pub is_handler: bool,
    /// Whether a condition on the loop's item, which cannot be told, may pass over this item.
    pub may_be_filtered: bool,
}

/// Whether what has the first conditions runs whenever what has the others does.
pub fn follows_from(conditions: &[&str], others: &[&str]) -> bool {
    conditions.iter().all(|condition| others.contains(condition))
}

/// Whether the text has this name as a whole word.
pub fn mentions(text: &str, name: &str) -> bool {
    text.contains(name) && names_in(text).any(|word| word == name)
}

pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_')
        .filter(|word| !word.is_empty())
}

impl<'a> Step<'a> {
    pub fn module(&self) -> &'a str {
        self.task.module()
    }

    /// The first of these arguments that the task has, as it is written.
    pub fn argument(&self, names: &[&str]) -> Option<&'a Node> {
        names.iter().find_map(|name| self.arguments.get(name))
    }

    /// The same, with its variables filled in.
    pub fn text(&self, names: &[&str]) -> Option<String> {
        self.argument(names).map(|node| self.scope.text(node))
    }

    /// None if the task lacks the argument, or any part of it cannot be told.
    pub fn known_text(&self, names: &[&str]) -> Option<String> {
        self.text(names).filter(|text| !text.contains(UNKNOWN))
    }

    /// None if it cannot be told.
    pub fn switch(&self, name: &str, default: bool) -> Option<bool> {
        self.argument(&[name]).map_or(Some(default), |node| flag::truth(self.scope.resolve(node)?))
    }

    /// What an include names.
    pub fn file_name(&self) -> String {
        let text = self.text(&["file", FREE_FORM]).unwrap_or_default();
        task::words(&text).first().map(|word| task::unquoted(word)).unwrap_or_default()
    }

    pub fn effect(&self) -> Effect {
        let filled = |node: &'a Node| match self.scope.resolve(node).unwrap_or(node) {
            list if list.is_list() => {
                Value::List(list.items().iter().map(|item| Node::text(self.scope.text(item))).collect())
                    .into()
            }
            _ => Node::text(self.scope.text(node)),
        };
        let given = self.arguments.entries().iter().filter(|entry| !entry.node.is_null());
        let arguments = given.map(|entry| Entry::new(entry.key.as_str(), filled(&entry.node)));
        effects::of_task(self.task.full_name, &Node::map(arguments))
    }

    /// What a `shell`, `command` or `raw` task plainly runs, without any `sudo`.
    pub fn commands(&self) -> Vec<Command> {
        let line = || self.text(&[FREE_FORM, "cmd"]).unwrap_or_default();
        let mut commands = match (self.module(), self.argument(&["argv"])) {
            ("command", Some(words)) => {
                vec![Command::of_words(words.items().iter().map(|word| self.scope.text(word)).collect())]
            }
            // With no shell, a glob or a redirect is plain text.
            ("command", None) if line().contains(['*', '>', '|', ';', '&']) => Vec::new(),
            ("command" | "shell" | "raw", _) => shell::commands(&line()),
            _ => Vec::new(),
        };
        for command in &mut commands {
            let is_lead = |word: &&String| *word == "sudo" || shell::is_assignment(word);
            command.words.drain(..command.words.iter().take_while(is_lead).count());
        }
        commands
    }
}
