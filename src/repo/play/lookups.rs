//! Finds the files that a `src`, an include or a lookup names, in the places where Ansible searches.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::evaluate::{Evaluation, as_text};
use super::project::{join, parent};
use super::scope::{Scope, rooted};
use super::{ROOTED, UNKNOWN};
use crate::parse::jinja::{Expr, Kind};
use crate::parse::value::{Entry, Node, Value};
use crate::repo::tree;

impl<'a> Scope<'a> {
    /// Each place that a path could mean, the first of which that exists counts. `folder` is `files`,
    /// `templates`, `tasks` or `vars`.
    fn candidates(&self, folder: &str, path: &str) -> Vec<PathBuf> {
        if let Some((_, path)) = path.rsplit_once(ROOTED) {
            return vec![join(Path::new(""), path)];
        }
        let roles = std::iter::successors(self.role.as_deref(), |role| role.parent.as_deref());
        let mut bases: Vec<&Path> = roles.map(|role| role.path).collect();
        // A file of tasks is included from beside the one that includes it, before anywhere else.
        bases.insert(if folder == "tasks" { 0 } else { bases.len() }, self.task_directory);
        bases.push(self.playbook_directory);
        bases.iter().flat_map(|base| [join(&base.join(folder), path), join(base, path)]).collect()
    }

    /// A file or a directory of the repository.
    pub fn find(&self, folder: &str, path: &str) -> Option<PathBuf> {
        if path.contains(UNKNOWN) || path.is_empty() {
            return None;
        }
        let exists = |place: &PathBuf| self.project().files_under(place).next().is_some();
        self.candidates(folder, path).into_iter().find(exists)
    }

    /// As `with_fileglob`: only the last part is a pattern, and it matches neither directories nor hidden files.
    pub fn glob(&self, folder: &str, pattern: &str) -> Option<Vec<&'a Path>> {
        let (directory, name) = pattern.rsplit_once('/').unwrap_or((".", pattern));
        // An absolute path may be anywhere on the controller.
        if pattern.contains(UNKNOWN) || pattern.starts_with(['/', '~']) {
            return None;
        }
        let name = Pattern::new(name).ok()?;
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let places = match directory {
            "." => self.candidates(folder, directory),
            _ => Vec::from_iter(self.find(folder, directory)),
        };
        let matches = |place: &PathBuf| -> Vec<&'a Path> {
            let files = self.project().tree.files_in(place).iter().map(PathBuf::as_path);
            files.filter(|path| name.matches_with(tree::name(path), options)).collect()
        };
        Some(places.iter().map(matches).find(|files| !files.is_empty()).unwrap_or_default())
    }
}

impl<'a> Evaluation<'_, 'a> {
    pub(super) fn call(&self, function: &str, arguments: &[Expr]) -> Option<&'a Node> {
        let ("lookup" | "query" | "q", [plugin, terms @ ..]) = (function, arguments) else { return None };
        let plugin = plugin.as_text()?.rsplit('.').next()?;
        // DebOps's `template_src` and `file_src` give their term, unless the user has a file to put in its place.
        if let (true, [term]) = (plugin.ends_with("_src"), terms) {
            return self.evaluate(term);
        }
        let is_option = |term: &&Expr| matches!(term.kind, Kind::Literal(Value::Bool(_)));
        let mut values = Vec::new();
        for term in terms.iter().filter(|term| !is_option(term)) {
            values.extend(self.flattened(self.evaluate(term)?));
        }
        let found = self.look_up_files(plugin, &values)?;
        match found[..] {
            [only] if function == "lookup" && !terms.iter().any(|term| is_option(&term)) => Some(only),
            _ => self.scope.keep(Value::List(found.into_iter().cloned().collect())),
        }
    }

    /// None for another plugin, or for terms that cannot be told.
    pub(super) fn look_up_files(&self, plugin: &str, terms: &[&'a Node]) -> Option<Vec<&'a Node>> {
        let mut found = Vec::new();
        for term in terms {
            let text = as_text(self.render(term));
            match plugin {
                "fileglob" => found.extend(
                    self.scope.glob("files", &text)?.into_iter().map(|path| Node::text(rooted(path))),
                ),
                "filetree" => found.extend(self.file_tree(&self.scope.find("files", &text)?)),
                // An earlier term that cannot be told may lead nowhere, so a later one is still a possible answer.
                "first_found" if found.is_empty() => found.extend(self.first_found(term)),
                "first_found" => {}
                _ => return None,
            }
        }
        if plugin == "first_found" && found.is_empty() {
            return None;
        }
        found.into_iter().map(|node| self.scope.keep(node)).collect()
    }

    fn first_found(&self, term: &'a Node) -> Option<Node> {
        let texts = |list: &'a Node| {
            self.flattened(list).into_iter().map(|item| as_text(self.render(item))).collect::<Vec<_>>()
        };
        let names = texts(term.get("files").unwrap_or(term));
        let directories = term.get("paths").map_or_else(|| vec![".".into()], texts);
        let paths = directories
            .iter()
            .flat_map(|directory| names.iter().map(move |name| format!("{directory}/{name}")));
        let find = |path: String| {
            ["files", "templates", "vars", "tasks"].iter().find_map(|folder| self.scope.find(folder, &path))
        };
        paths.into_iter().find_map(find).map(|path| Node::text(rooted(&path)))
    }

    /// Its files, since its directories deploy no fact.
    fn file_tree(&self, directory: &Path) -> Vec<Node> {
        let item = |path: &Path| {
            let inner = path.strip_prefix(directory).unwrap_or_else(|_| parent(path)).display().to_string();
            let fields = [
                ("src", rooted(path)),
                ("path", inner),
                ("state", "file".into()),
                ("mode", "preserve".into()),
            ];
            Node::map(fields.map(|(key, text)| Entry::new(key, Node::text(text))))
        };
        self.scope.project().files_under(directory).map(item).collect()
    }
}
