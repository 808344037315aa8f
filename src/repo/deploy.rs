//! Finds the tasks that write into facts.d, and what each of them deploys.

use std::sync::Arc;

use super::mode;
use super::search::Search;
use super::source::{Body, Deployment, Manner, Permissions, Source};
use super::tree::{self, Document, Tree};
use super::variables::{self, Known, UNKNOWN, Variables};
use crate::exemption::flag;
use crate::parse::jinja::{self, Delimiters, Expr, Kind};
use crate::value::{Entry, Node, Value};

const NESTING: [&str; 7] = ["tasks", "pre_tasks", "post_tasks", "handlers", "block", "rescue", "always"];

const WRITERS: [&str; 3] = ["copy", "template", "file"];
const EDITORS: [&str; 4] = ["ini_file", "lineinfile", "blockinfile", "replace"];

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
            // `action: copy src=a`, or a mapping that has a `module`.
            let named =
                call.node.get("module").unwrap_or(&call.node).as_str().filter(|_| call.key == "action");
            let name = named.and_then(|text| text.split_whitespace().next()).unwrap_or(&call.key);
            let module = name.rsplit('.').next().unwrap_or_default();
            if NESTING.contains(&module) {
                find(tree, document, &call.node, defaults, tasks);
            } else if WRITERS.contains(&module) || EDITORS.contains(&module) {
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
        let mut above = self.document.path.ancestors().skip_while(|place| !place.ends_with("tasks"));
        let role = above.nth(1).map(tree::name).filter(|name| !name.is_empty());
        local.extend(role.into_iter().flat_map(|role| {
            ["role_name", "ansible_role_name"].map(|name| (name.to_owned(), Node::text(role)))
        }));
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
                "with_first_found" => flattened().filter(Node::is_scalar).collect(),
                "with_fileglob" => flattened()
                    .map(|pattern| Node::text(known.text(&pattern).replace('*', &UNKNOWN.to_string())))
                    .collect(),
                "with_dict" => variables::pairs(&over),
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
        let (dest, looked_up) = (self.text(known, &["dest", "path"])?, self.looked_up(known));
        let src = looked_up.clone().or_else(|| self.text(known, &["src"])).unwrap_or_default();
        let edits = EDITORS.contains(&self.module);
        let creates = self
            .arguments
            .get("create")
            .map_or(self.module == "ini_file", |create| flag::truth(create) != Some(false));
        let manner = match (edits, creates) {
            (true, true) => Manner::Edits,
            (true, false) => Manner::EditsIfThere,
            _ if looked_up.is_some() => Manner::WritesStripped,
            _ => Manner::Writes,
        };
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
            None if edits && self.module != "ini_file" => Permissions::Unknown,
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
                manner,
            };
            Source { name: name.into(), body, permissions, task: Some(task) }
        };
        if edits || self.arguments.get("content").is_some() && looked_up.is_none() {
            let body = match self.arguments.get("content") {
                Some(content) if !edits => self.content(content, known),
                _ => self.ini_option(known),
            };
            return (!name.is_empty()).then(|| vec![source(name, body)]);
        }
        let is_local =
            self.arguments.get("remote_src").is_none_or(|remote| matches!(remote.value, Value::Bool(false)));
        let is_template = self.module == "template";
        let search = Search { tree: self.tree, from: &self.document.path, is_template, deployed: name };
        let files = if is_local { search.files(&src) } else { Vec::new() };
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
            let body = if is_template { Body::Template(path, delimiters.clone()) } else { Body::File(path) };
            source(name, body)
        });
        Some(deployed.collect())
    }

    /// The path in `content: "{{ lookup('file', path) }}"`.
    fn looked_up(&self, known: &Known) -> Option<String> {
        let expr = jinja::sole_expression(self.arguments.get("content")?.as_str()?)?;
        let (Kind::Call, [Expr { kind: Kind::Name(function), .. }, plugin, path]) =
            (&expr.kind, &expr.parts[..])
        else {
            return None;
        };
        (function == "lookup" && plugin.as_text()?.rsplit('.').next() == Some("file"))
            .then(|| known.text_of(path))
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
}
