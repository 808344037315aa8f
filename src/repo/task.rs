//! Finds the tasks that write files, with their arguments and the turns of their loops.

use std::sync::Arc;

use super::tree::{self, Document};
use super::variables::{self, Known, UNKNOWN, Variables};
use crate::parse::value::{Entry, Node, Span};

const NESTING: [&str; 7] = ["tasks", "pre_tasks", "post_tasks", "handlers", "block", "rescue", "always"];

#[derive(Clone, Copy, Eq, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Module {
    Copy,
    Template,
    File,
    IniFile,
    Lineinfile,
    Blockinfile,
    Replace,
}

pub struct Task<'a> {
    pub document: &'a Arc<Document>,
    node: &'a Node,
    /// Where the module is named.
    pub span: Span,
    pub module: Module,
    pub arguments: Node,
}

impl Module {
    pub fn edits(self) -> bool {
        matches!(self, Self::IniFile | Self::Lineinfile | Self::Blockinfile | Self::Replace)
    }
}

pub fn all_in(document: &Arc<Document>) -> Vec<Task<'_>> {
    let mut tasks = Vec::new();
    if let Some(root) = &document.root {
        find(document, root, &Node::default(), &mut tasks);
    }
    tasks
}

fn find<'a>(document: &'a Arc<Document>, list: &'a Node, defaults: &Node, tasks: &mut Vec<Task<'a>>) {
    for node in list.items() {
        let defaults = node.get("module_defaults").unwrap_or(defaults);
        for call in node.entries() {
            let name = short_module_name(call);
            if NESTING.contains(&name) {
                find(document, &call.node, defaults, tasks);
            } else if let Ok(module) = name.parse() {
                let arguments = arguments(call, module, node, defaults);
                tasks.push(Task { document, node, span: call.key_span, module, arguments });
            }
        }
    }
}

/// The key, or what `action: copy src=a` or `action: {module: copy}` names, without its collection.
fn short_module_name(call: &Entry) -> &str {
    let action = call.node.get("module").unwrap_or(&call.node).as_str().filter(|_| call.key == "action");
    let name = action.and_then(|text| text.split_whitespace().next()).unwrap_or(&call.key);
    name.rsplit('.').next().unwrap_or(name)
}

/// The call's own arguments, then those of `args`, then those of `module_defaults`.
fn arguments(call: &Entry, module: Module, task: &Node, defaults: &Node) -> Node {
    let mut arguments = match call.node.as_str() {
        Some(text) => key_values(text, call.node.span),
        None => call.node.clone(),
    };
    let defaults = defaults.entries().iter().find(|entry| entry.key.ends_with(<&str>::from(module)));
    let fallbacks = [task.get("args"), defaults.map(|entry| &entry.node)];
    for entry in fallbacks.into_iter().flatten().flat_map(Node::entries) {
        if arguments.get(&entry.key).is_none() {
            arguments.set(&entry.key, entry.node.clone());
        }
    }
    arguments
}

/// `src=a dest="{{ b }}"`
fn key_values(text: &str, span: Span) -> Node {
    let pairs = words(text).into_iter().filter_map(|word| word.split_once('='));
    Node::map(pairs.map(|(key, value)| Entry::new(key, Node { span, ..Node::text(unquoted(value)) })))
}

/// Splits at the spaces outside quotes and Jinja's braces.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let (mut start, mut quote, mut braces) = (0, None, 0_i32);
    for (at, character) in text.char_indices() {
        match character {
            '"' | '\'' if quote.is_none() => quote = Some(character),
            '"' | '\'' if quote == Some(character) => quote = None,
            '{' => braces += 1,
            '}' => braces -= 1,
            _ if character.is_whitespace() && quote.is_none() && braces <= 0 => {
                words.push(&text[start..at]);
                start = at + character.len_utf8();
            }
            _ => {}
        }
    }
    words.push(&text[start..]);
    words
}

fn unquoted(value: &str) -> String {
    let inner = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
    inner.unwrap_or(value).replace("\\n", "\n").replace("\\\"", "\"")
}

impl Task<'_> {
    /// The first of these arguments that the task has, with its variables filled in.
    pub fn text(&self, known: &Known, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| self.arguments.get(name)).map(|node| known.text(node))
    }

    /// What is known at each turn of its loop, or once if it has none.
    pub fn turns<'v>(&self, variables: &'v Variables) -> Vec<Known<'v>> {
        let known = Known { variables, local: self.own_variables() };
        let items = self.loop_items(&known).unwrap_or_default();
        if items.is_empty() {
            return vec![known];
        }
        let name = self.node.dig("loop_control.loop_var").map_or_else(|| "item".into(), ToString::to_string);
        let turn = |item| {
            let mut turn = known.clone();
            turn.local.push((name.clone(), item));
            turn
        };
        items.into_iter().map(turn).collect()
    }

    fn own_variables(&self) -> Vec<(String, Node)> {
        // As `.`, these leave a path to be found as any relative one is.
        let mut own = vec![("role_path".into(), Node::text(".")), ("playbook_dir".into(), Node::text("."))];
        if let Some(role) = self.role() {
            own.extend([
                ("role_name".into(), Node::text(role)),
                ("ansible_role_name".into(), Node::text(role)),
            ]);
        }
        for entry in self.node.get("vars").into_iter().flat_map(Node::entries) {
            own.push((entry.key.to_string(), entry.node.clone()));
        }
        own
    }

    fn role(&self) -> Option<&str> {
        let tasks = self.document.path.ancestors().find(|place| place.ends_with("tasks"))?;
        Some(tree::name(tasks.parent()?)).filter(|name| !name.is_empty())
    }

    /// None if there is no loop, or its items cannot be told.
    fn loop_items(&self, known: &Known) -> Option<Vec<Node>> {
        let looped =
            self.node.entries().iter().find(|entry| entry.key == "loop" || entry.key.starts_with("with_"))?;
        let over = known.resolve(&looped.node)?;
        let as_any_name = |pattern: Node| Node::text(known.text(&pattern).replace('*', &UNKNOWN.to_string()));
        match looped.key.as_str() {
            "loop" | "with_list" => Some(over.into_items()),
            "with_items" => Some(flattened(&over, known)),
            "with_first_found" => Some(flattened(&over, known).into_iter().filter(Node::is_scalar).collect()),
            "with_fileglob" => Some(flattened(&over, known).into_iter().map(as_any_name).collect()),
            "with_dict" => Some(variables::pairs(&over)),
            _ => None,
        }
    }
}

/// The items of a `with_` loop, in which an item that is a list stands for its own items.
fn flattened(over: &Node, known: &Known) -> Vec<Node> {
    let mut items = Vec::new();
    for item in over.one_or_many() {
        match known.resolve(item) {
            Some(resolved) => items.extend_from_slice(resolved.one_or_many()),
            None => items.push(item.clone()),
        }
    }
    items
}
