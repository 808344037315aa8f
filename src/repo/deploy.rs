//! What each task deploys into facts.d.

use std::path::Path;

use super::mode;
use super::search::Search;
use super::source::{Body, Deployment, Permissions, Source, Writes};
use super::task::{self, Module, Task};
use super::tree::{self, Tree};
use super::variables::{Known, UNKNOWN, Variables};
use crate::freeze::flag;
use crate::parse::jinja::{self, Delimiters, Expr, Kind};
use crate::parse::value::{Node, Value};

pub fn sources(tree: &Tree, variables: &Variables) -> Vec<Source> {
    let mut sources = Vec::new();
    let mut names_with_mode_set = Vec::new();
    for task in tree.documents.iter().flat_map(task::all_in) {
        for known in task.turns(variables) {
            let turn = Turn { tree, task: &task, known };
            if task.module == Module::File {
                names_with_mode_set.extend(turn.name_with_mode_set());
            } else {
                sources.extend(turn.sources());
            }
        }
    }
    // Which of the two tasks runs last cannot be told.
    for source in &mut sources {
        if names_with_mode_set.iter().any(|name| *name == source.name || name.contains(UNKNOWN)) {
            source.permissions = Permissions::Unknown;
        }
    }
    sources
}

/// Where in facts.d a task writes.
enum Target {
    Directory,
    File(String),
}

impl Target {
    fn of(path: &str) -> Option<Self> {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        if name.ends_with(".fact") {
            return Some(Self::File(name.into()));
        }
        if path.contains("facter/") || path.contains("puppet/") {
            return None;
        }
        let is_in_facts = parent.trim_end_matches('/').ends_with("facts.d");
        match name {
            "facts.d" => Some(Self::Directory),
            "" if is_in_facts => Some(Self::Directory),
            _ if is_in_facts => Some(Self::File(name.into())),
            _ => None,
        }
    }

    /// For a `dest` that does not show facts.d, but a `src` that does.
    fn by_source(src: &str, dest: &str) -> Option<Self> {
        if src.ends_with("facts.d") && !dest.contains("facter") {
            return Some(Self::Directory);
        }
        let is_a_fact = src.trim_end_matches(".j2").ends_with(".fact");
        (is_a_fact && dest.trim_end_matches('/').ends_with(UNKNOWN)).then(|| Self::File(UNKNOWN.into()))
    }

    fn name(&self) -> Option<&str> {
        match self {
            Self::Directory => None,
            Self::File(name) => Some(name),
        }
    }

    /// What the file at `path` is called on the host.
    fn name_for<'a>(&'a self, path: &'a Path) -> &'a str {
        let own = tree::name(path);
        match self {
            Self::Directory => own,
            Self::File(name) if name.contains(UNKNOWN) && own.contains(".fact") => {
                own.trim_end_matches(".j2")
            }
            Self::File(name) => name,
        }
    }
}

/// A task at one turn of its loop.
struct Turn<'a> {
    tree: &'a Tree,
    task: &'a Task<'a>,
    known: Known<'a>,
}

impl Turn<'_> {
    fn argument(&self, name: &str) -> Option<&Node> {
        self.task.arguments.get(name)
    }

    fn text(&self, names: &[&str]) -> Option<String> {
        self.task.text(&self.known, names)
    }

    fn name_with_mode_set(&self) -> Option<String> {
        self.argument("mode")?;
        match Target::of(&self.text(&["path", "dest", "name"])?)? {
            Target::Directory => self.argument("recurse").map(|_| UNKNOWN.into()),
            Target::File(name) => Some(name),
        }
    }

    fn sources(&self) -> Vec<Source> {
        let Some(dest) = self.text(&["dest", "path"]) else { return Vec::new() };
        let looked_up = self.looked_up_path();
        let src = looked_up.clone().or_else(|| self.text(&["src"])).unwrap_or_default();
        let Some(target) = Target::of(&dest).or_else(|| Target::by_source(&src, &dest)) else {
            return Vec::new();
        };

        let inline = match self.argument("content") {
            _ if self.task.module.edits() => self.ini_option(),
            Some(content) if looked_up.is_none() => self.content(content),
            _ => return self.sources_from_files(&src, &target),
        };
        Vec::from_iter(target.name().map(|name| self.source(name, inline)))
    }

    fn sources_from_files(&self, src: &str, target: &Target) -> Vec<Source> {
        let is_template = self.task.module == Module::Template;
        let is_local =
            self.argument("remote_src").is_none_or(|remote| matches!(remote.value, Value::Bool(false)));
        let deployed = target.name().unwrap_or_default();
        let search = Search { tree: self.tree, from: &self.task.document.path, is_template, deployed };
        let files = if is_local { search.files(src) } else { Vec::new() };
        if files.is_empty() {
            let any_name = UNKNOWN.to_string();
            let src_name = src.rsplit('/').next().filter(|name| !name.is_empty());
            return vec![self.source(target.name().or(src_name).unwrap_or(&any_name), Body::Unknown)];
        }

        let mut sources = Vec::new();
        for path in files {
            let name = target.name_for(&path).to_owned();
            let body = if is_template { Body::Template(path, self.delimiters()) } else { Body::File(path) };
            sources.push(self.source(&name, body));
        }
        sources
    }

    fn source(&self, name: &str, body: Body) -> Source {
        let task = Deployment {
            document: self.task.document.clone(),
            span: self.task.span,
            owner: self.text(&["owner"]).filter(|owner| !owner.contains(UNKNOWN)),
            writes: self.writes(),
        };
        Source { name: name.into(), body, permissions: self.permissions(), task: Some(task) }
    }

    fn writes(&self) -> Writes {
        if !self.task.module.edits() {
            return if self.looked_up_path().is_some() { Writes::WholeStripped } else { Writes::Whole };
        }
        let creates = match self.argument("create") {
            Some(create) => flag::truth(create) != Some(false),
            None => self.task.module == Module::IniFile,
        };
        if creates { Writes::Part } else { Writes::PartIfThere }
    }

    fn permissions(&self) -> Permissions {
        let Some(written) = self.argument("mode") else {
            let keeps_the_mode = self.task.module.edits() && self.task.module != Module::IniFile;
            return if keeps_the_mode { Permissions::Unknown } else { Permissions::Set(mode::DEFAULT) };
        };
        match self.known.resolve(written) {
            Some(mode) if mode.as_str() == Some("preserve") => Permissions::OnDisk,
            Some(mode) => mode::read(&mode).map_or(Permissions::Unknown, Permissions::Set),
            None => Permissions::Unknown,
        }
    }

    fn delimiters(&self) -> Delimiters {
        let mut delimiters = Delimiters::default();
        for entry in self.task.arguments.entries() {
            delimiters.set(&entry.key, &entry.node.to_string());
        }
        delimiters
    }

    /// The path in `content: "{{ lookup('file', path) }}"`.
    fn looked_up_path(&self) -> Option<String> {
        let expr = jinja::sole_expression(self.argument("content")?.as_str()?)?;
        let (Kind::Call, [Expr { kind: Kind::Name(function), .. }, plugin, path]) =
            (&expr.kind, &expr.parts[..])
        else {
            return None;
        };
        let reads_a_file = function == "lookup" && plugin.as_text()?.rsplit('.').next() == Some("file");
        reads_a_file.then(|| self.known.text_of(path))
    }

    fn content(&self, content: &Node) -> Body {
        // `copy` writes a mapping or a list as JSON.
        if let Some(data) = self.known.resolve(content).filter(|data| !data.is_scalar()) {
            return Body::Inline(Node { span: content.span, ..Node::text(data.to_pretty_json()) });
        }
        match content.as_str() {
            // An empty file is there for a later task to fill.
            Some("") | None => Body::Unknown,
            Some(_) => Body::Inline(content.clone()),
        }
    }

    fn ini_option(&self) -> Body {
        let (Some(option), Some(value)) = (self.text(&["option"]), self.text(&["value"])) else {
            return Body::Unknown;
        };
        if self.text(&["state"]).is_some_and(|state| state != "present") {
            return Body::Unknown;
        }
        let header = self.text(&["section"]).map(|section| format!("[{section}]\n")).unwrap_or_default();
        // The closing tag stands for the rest of the file, which other tasks may write.
        let text = format!("{header}{option} = {value}\n# more\n{{% include rest %}}")
            .replace(UNKNOWN, "{{ unknown }}");
        Body::Inline(Node { span: self.task.span, ..Node::text(text) })
    }
}
