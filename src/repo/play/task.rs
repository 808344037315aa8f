//! One task as it is written: its module, and that module's arguments.

use std::sync::Arc;

use crate::parse::value::{Entry, Node, Span};
use crate::repo::document::{Document, Place};

const KEYWORDS: [&str; 44] = [
    "any_errors_fatal",
    "args",
    "async",
    "become",
    "become_exe",
    "become_flags",
    "become_method",
    "become_user",
    "changed_when",
    "check_mode",
    "collections",
    "connection",
    "debugger",
    "delay",
    "delegate_facts",
    "delegate_to",
    "diff",
    "environment",
    "failed_when",
    "ignore_errors",
    "ignore_unreachable",
    "listen",
    "loop",
    "loop_control",
    "module_defaults",
    "name",
    "no_log",
    "notify",
    "poll",
    "port",
    "register",
    "remote_user",
    "retries",
    "run_once",
    "static",
    "sudo",
    "sudo_user",
    "tags",
    "throttle",
    "timeout",
    "until",
    "vars",
    "when",
    "always_run",
];

/// The argument that holds a free-form module's whole text.
pub const FREE_FORM: &str = "_raw_params";

#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub document: &'a Arc<Document>,
    pub node: &'a Node,
    call: &'a Entry,
    /// As written, with any collection.
    pub full_name: &'a str,
}

impl<'a> Task<'a> {
    /// None for what names no module.
    pub fn read(document: &'a Arc<Document>, node: &'a Node) -> Option<Self> {
        let is_keyword = |key: &str| KEYWORDS.contains(&key) || key.starts_with("with_");
        let call = node.entries().iter().find(|entry| !is_keyword(&entry.key))?;
        let full_name = match call.key.as_str() {
            "action" | "local_action" => {
                call.node.get("module").unwrap_or(&call.node).as_str()?.split_whitespace().next()?
            }
            name => name,
        };
        Some(Self { document, node, call, full_name })
    }

    /// Without its collection.
    pub fn module(&self) -> &'a str {
        self.full_name.rsplit('.').next().unwrap_or(self.full_name)
    }

    /// Where the module is named.
    pub fn place(&self) -> Place {
        Place { document: self.document.clone(), span: self.call.key_span }
    }

    pub fn is_delegated(&self) -> bool {
        self.call.key == "local_action"
            || self.node.get("delegate_to").is_some()
            || self.node.get("connection").and_then(Node::as_str) == Some("local")
    }

    /// The call's own arguments, then those of `args`, then those of each `module_defaults`, innermost first.
    pub fn arguments(&self, module_defaults: &[&Node]) -> Node {
        let mut arguments = match self.call.node.as_str() {
            Some(text) if self.call.key == self.full_name => free_form(text, self.call.node.span),
            Some(text) => {
                free_form(text.trim_start().trim_start_matches(self.full_name), self.call.node.span)
            }
            None => self.call.node.clone(),
        };
        let own_defaults =
            self.node.get("module_defaults").into_iter().chain(module_defaults.iter().rev().copied());
        let of_this_module = |entry: &&Entry| entry.key.rsplit('.').next() == Some(self.module());
        let defaults = own_defaults.flat_map(Node::entries).filter(of_this_module).map(|entry| &entry.node);
        for entry in self.node.get("args").into_iter().chain(defaults).flat_map(Node::entries) {
            if arguments.get(&entry.key).is_none() {
                arguments.set(&entry.key, entry.node.clone());
            }
        }
        arguments
    }
}

/// `src=a dest="{{ b }}"`
fn free_form(text: &str, span: Span) -> Node {
    let mut entries = vec![Entry::new(FREE_FORM, Node { span, ..Node::text(text) })];
    for (key, value) in words(text).into_iter().filter_map(|word| word.split_once('=')) {
        entries.push(Entry::new(key, Node { span, ..Node::text(unquoted(value)) }));
    }
    Node::map(entries)
}

/// Splits at the spaces outside quotes and Jinja's braces.
pub fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let (mut start, mut quote, mut braces) = (0, None, 0_i32);
    for (at, character) in text.char_indices() {
        match character {
            '"' | '\'' if text[..at].ends_with('\\') => {}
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
    words.retain(|word| !word.is_empty());
    words
}

pub fn unquoted(value: &str) -> String {
    let inner = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
    inner.unwrap_or(value).replace("\\n", "\n").replace("\\\"", "\"")
}
