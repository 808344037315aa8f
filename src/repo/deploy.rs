//! Finds the tasks that write into facts.d, and what each of them deploys.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glob::{MatchOptions, Pattern};

use super::mode;
use super::source::{Body, Deployment, Permissions, Source};
use super::tree::{self, Document, Tree};
use super::variables::{Known, UNKNOWN, Variables};
use crate::parse::jinja::Delimiters;
use crate::value::{Entry, Node, Value};

const NESTING: [&str; 7] = ["tasks", "pre_tasks", "post_tasks", "handlers", "block", "rescue", "always"];

struct Task<'a> {
    tree: &'a Tree,
    document: &'a Arc<Document>,
    node: &'a Node,
    call: &'a Entry,
    module: &'a str,
    arguments: Node,
}

pub fn sources(tree: &Tree, variables: &Variables) -> Vec<Source> {
    let (mut sources, mut modes) = (Vec::<Source>::new(), Vec::new());
    for document in &tree.documents {
        let mut tasks = Vec::new();
        document.root.iter().for_each(|root| find(tree, document, root, &Node::default(), &mut tasks));
        for task in &tasks {
            for known in task.turns(variables) {
                match task.module {
                    "file" => modes.extend(task.sets_mode(&known)),
                    _ => sources.extend(task.deploys(&known).unwrap_or_default()),
                }
            }
        }
    }
    // Which of the two tasks runs last cannot be told.
    for source in sources
        .iter_mut()
        .filter(|source| modes.iter().any(|name| *name == source.name || name.contains(UNKNOWN)))
    {
        source.permissions = Permissions::Unknown;
    }
    sources
}

fn find<'a>(
    tree: &'a Tree,
    document: &'a Arc<Document>,
    list: &'a Node,
    defaults: &Node,
    tasks: &mut Vec<Task<'a>>,
) {
    for node in list.items() {
        let defaults = node.get("module_defaults").unwrap_or(defaults);
        for call in node.entries() {
            let module = call.key.rsplit('.').next().unwrap_or_default();
            if NESTING.contains(&module) {
                find(tree, document, &call.node, defaults, tasks);
            } else if ["copy", "template", "ini_file", "file"].contains(&module) {
                let given = [
                    defaults
                        .entries()
                        .iter()
                        .find(|entry| entry.key.ends_with(module))
                        .map(|entry| &entry.node),
                    node.get("args"),
                ];
                let mut arguments =
                    call.node.as_str().map_or_else(|| call.node.clone(), |text| key_values(text, &call.node));
                for entry in given.into_iter().rev().flatten().flat_map(Node::entries) {
                    if arguments.get(&entry.key).is_none() {
                        arguments.set(&entry.key, entry.node.clone());
                    }
                }
                tasks.push(Task { tree, document, node, call, module, arguments });
            }
        }
    }
}

/// `src=a dest="{{ b }}"`
fn key_values(text: &str, whole: &Node) -> Node {
    let (mut quote, mut braces) = (None, 0_i32);
    let words = text.split(|character: char| {
        match character {
            '"' | '\'' if quote.is_none_or(|open| open == character) => quote = quote.xor(Some(character)),
            '{' => braces += 1,
            '}' => braces -= 1,
            _ => {}
        }
        character.is_whitespace() && quote.is_none() && braces <= 0
    });
    let unquoted = |value: &str| {
        let inner = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
        inner.unwrap_or(value).replace("\\n", "\n").replace("\\\"", "\"")
    };
    let entry = |(key, value)| Entry::new(key, Node { span: whole.span, ..Node::text(unquoted(value)) });
    Node::map(words.filter_map(|word| word.split_once('=')).map(entry))
}

/// What follows facts.d in a path: nothing, or a file's name.
fn in_facts_directory(path: &str) -> Option<&str> {
    let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
    match name {
        _ if (path.contains("facter/") || path.contains("puppet/")) && !name.ends_with(".fact") => None,
        "facts.d" => Some(""),
        _ => (parent.trim_end_matches('/').ends_with("facts.d") || name.ends_with(".fact")).then_some(name),
    }
}

impl Task<'_> {
    fn text(&self, known: &Known, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| self.arguments.get(name)).map(|node| known.text(node))
    }

    /// What is known at each turn of its loop, or once if it has none.
    fn turns<'v>(&self, variables: &'v Variables) -> Vec<Known<'v>> {
        // Emptied, they leave a path to be found as any relative one is.
        let mut local: Vec<_> =
            ["role_path", "playbook_dir"].map(|name| (name.to_owned(), Node::text("."))).into();
        local.extend(
            self.node
                .get("vars")
                .into_iter()
                .flat_map(Node::entries)
                .map(|entry| (entry.key.to_string(), entry.node.clone())),
        );
        let known = Known { variables, local };
        let looped =
            self.node.entries().iter().find(|entry| entry.key == "loop" || entry.key.starts_with("with_"));
        let items = looped.and_then(|looped| {
            let over = known.resolve(&looped.node)?;
            let flattened = || {
                over.one_or_many().iter().flat_map(|item| {
                    known.resolve(item).map_or_else(|| vec![item.clone()], |item| item.one_or_many().to_vec())
                })
            };
            Some(match looped.key.as_str() {
                "loop" | "with_list" if over.is_list() => over.items().to_vec(),
                "with_items" => flattened().collect(),
                "with_fileglob" => flattened()
                    .map(|pattern| Node::text(known.text(&pattern).replace('*', &UNKNOWN.to_string())))
                    .collect(),
                "with_dict" => over
                    .entries()
                    .iter()
                    .map(|entry| {
                        Node::map([
                            Entry::new("key", Node::text(entry.key.clone())),
                            Entry::new("value", entry.node.clone()),
                        ])
                    })
                    .collect(),
                _ => return None,
            })
        });
        let name = self.node.dig("loop_control.loop_var").map_or_else(|| "item".into(), ToString::to_string);
        let turn = |item| Known {
            variables,
            local: known.local.iter().cloned().chain([(name.clone(), item)]).collect(),
        };
        items
            .filter(|items: &Vec<Node>| !items.is_empty())
            .map_or_else(|| vec![known.clone()], |items| items.into_iter().map(turn).collect())
    }

    fn sets_mode(&self, known: &Known) -> Option<String> {
        let path = self.arguments.get("mode").and(self.text(known, &["path", "dest", "name"]))?;
        match in_facts_directory(&path)? {
            "" => self.arguments.get("recurse").map(|_| UNKNOWN.into()),
            name => Some(name.into()),
        }
    }

    fn deploys(&self, known: &Known) -> Option<Vec<Source>> {
        let (dest, src) =
            (self.text(known, &["dest", "path"])?, self.text(known, &["src"]).unwrap_or_default());
        let name = match in_facts_directory(&dest) {
            Some(name) => name,
            // The directory itself is copied, or a fact goes to a place that cannot be told.
            None if src.ends_with("facts.d") && !dest.contains("facter") => "",
            None if dest.trim_end_matches('/').ends_with(UNKNOWN)
                && src.trim_end_matches(".j2").ends_with(".fact") =>
            {
                "\u{1}"
            }
            None => return None,
        };
        let mut delimiters = Delimiters::default();
        self.arguments.entries().iter().for_each(|entry| delimiters.set(&entry.key, &entry.node.to_string()));
        let permissions = match self.arguments.get("mode").map(|mode| known.resolve(mode)) {
            None => Permissions::Set(mode::DEFAULT),
            Some(Some(mode)) if mode.as_str() == Some("preserve") => Permissions::OnDisk,
            Some(mode) => mode.as_ref().and_then(mode::read).map_or(Permissions::Unknown, Permissions::Set),
        };
        let owner = self.text(known, &["owner"]).filter(|owner| !owner.contains(UNKNOWN));
        let source = |name: &str, body| {
            let task = Deployment {
                document: self.document.clone(),
                span: self.call.key_span,
                owner: owner.clone(),
            };
            Source { name: name.into(), body, permissions, task: Some(task) }
        };
        if self.module == "ini_file" || self.arguments.get("content").is_some() {
            let body = self
                .arguments
                .get("content")
                .map_or_else(|| self.ini_option(known), |content| self.content(content, known));
            return (!name.is_empty()).then(|| vec![source(name, body)]);
        }
        let is_local =
            self.arguments.get("remote_src").is_none_or(|remote| matches!(remote.value, Value::Bool(false)));
        let files = if is_local { self.find_files(&src, name) } else { Vec::new() };
        if files.is_empty() {
            return Some(vec![source(
                if name.is_empty() {
                    src.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("\u{1}")
                } else {
                    name
                },
                Body::Unknown,
            )]);
        }
        let deployed = files.into_iter().map(|path| {
            let own = tree::name(&path).to_owned();
            let name = match name {
                "" => &own,
                _ if name.contains(UNKNOWN) && own.contains(".fact") => own.trim_end_matches(".j2"),
                _ => name,
            };
            source(
                name,
                if self.module == "template" {
                    Body::Template(path, delimiters.clone())
                } else {
                    Body::File(path)
                },
            )
        });
        Some(deployed.collect())
    }

    fn content(&self, content: &Node, known: &Known) -> Body {
        match known.resolve(content) {
            // `copy` writes a mapping or a list as JSON.
            Some(data) if !data.is_scalar() => {
                Body::Inline(Node { span: content.span, ..Node::text(data.to_pretty_json()) })
            }
            // An empty file is there for a later task to fill.
            _ if content.as_str().is_some_and(|text| !text.is_empty()) => Body::Inline(content.clone()),
            _ => Body::Unknown,
        }
    }

    fn ini_option(&self, known: &Known) -> Body {
        let Some((option, value)) = self.text(known, &["option"]).zip(self.text(known, &["value"])) else {
            return Body::Unknown;
        };
        if self.text(known, &["state"]).is_some_and(|state| state != "present") {
            return Body::Unknown;
        }
        let header =
            self.text(known, &["section"]).map(|section| format!("[{section}]\n")).unwrap_or_default();
        // The closing tag stands for the rest of the file, which other tasks may write.
        let text = format!("{header}{option} = {value}\n# more\n{{% include rest %}}")
            .replace(UNKNOWN, "{{ unknown }}");
        Body::Inline(Node { span: self.call.key_span, ..Node::text(text) })
    }

    /// As Ansible searches: in the role, then beside the task, then further up.
    fn find_files(&self, src: &str, deployed: &str) -> Vec<PathBuf> {
        let folder = if self.module == "template" { "templates" } else { "files" };
        // A wholly unknown `src`, such as a lookup, most likely leads to the file named after the fact.
        let src = if src.chars().all(|character| character == UNKNOWN) {
            format!("**/{deployed}{}", if self.module == "template" { ".j2" } else { "" })
        } else {
            Pattern::escape(src)
        };
        let bases =
            self.document.path.ancestors().skip(1).take(if src.starts_with("**") { 2 } else { usize::MAX });
        let mut found = bases
            .flat_map(|base| [base.join(folder), base.into()])
            .map(|base| self.matching(&base, src.trim_end_matches('/')));
        found.find(|files| !files.is_empty()).unwrap_or_default()
    }

    fn matching(&self, base: &Path, src: &str) -> Vec<PathBuf> {
        let (mut base, mut src) = (base, src.trim_start_matches("./"));
        while let Some((parent, rest)) = base.parent().zip(src.strip_prefix("../")) {
            (base, src) = (parent, rest);
        }
        let Ok(pattern) = Pattern::new(&src.split(UNKNOWN).collect::<Vec<_>>().join("*").replace("***", "*"))
        else {
            return Vec::new();
        };
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let is_named = |path: &Path| {
            path.strip_prefix(base).is_ok_and(|inner| pattern.matches_path_with(inner, options))
        };
        // A loose pattern must not make facts of every other file beside them.
        let is_likely = |path: &Path| {
            !src.rsplit('/').next().is_some_and(|name| name.contains(UNKNOWN))
                || tree::name(path).contains(".fact")
        };
        let below = self.tree.files.range(base.to_path_buf()..).take_while(|path| path.starts_with(base));
        below
            .filter(|path| is_likely(path) && (is_named(path) || path.parent().is_some_and(is_named)))
            .cloned()
            .collect()
    }
}
