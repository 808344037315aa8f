//! `copy`, `template` and `synchronize`.

use std::path::{Path, PathBuf};

use super::Deploying;
use super::target::{self, Target};
use crate::facts::dialect::ansible::{DIRECTORY, SUFFIX};
use crate::facts::file_name::is_housekeeping;
use crate::parse::jinja::{self, Delimiters, Expr, Kind};
use crate::parse::value::{Node, Value};
use crate::repo::observation::Observed;
use crate::repo::play::step::Step;
use crate::repo::play::{ROOTED, UNKNOWN};
use crate::repo::source::{Body, Part, Permissions, Writes, as_template};
use crate::repo::tree;

impl<'a> Deploying<'a> {
    pub(super) fn copy(&mut self, step: &Step<'a>) {
        let Some(dest) = step.text(&["dest"]) else { return };
        if step.module() == "synchronize" && step.text(&["mode"]).is_some_and(|mode| mode != "push") {
            return;
        }
        let path = target::tidy(&dest);
        let is_above_facts = Path::new(DIRECTORY).starts_with(&path) && !path.is_empty();
        let src_shows_a_fact = || {
            let src = step.text(&["src"]).unwrap_or_default();
            src.split('/').any(|part| part == "facts.d" || part.contains(SUFFIX))
        };
        if Target::of(&path).is_some()
            || target::is_directory(&path)
            || is_above_facts
            || target::is_near_miss(&path)
            || dest.ends_with(['/', UNKNOWN]) && src_shows_a_fact()
        {
            self.notice_deletion(step, &dest);
            self.copy_to(step, &dest);
        }
        self.elsewhere.insert(path, step.clone());
    }

    pub(super) fn copy_to(&mut self, step: &Step<'a>, dest: &str) {
        let looked_up = looked_up_path(step);
        if let (Some(content), None) = (step.argument(&["content"]), &looked_up) {
            return self.write(step, dest, body_of(content, step), Writes::Whole);
        }
        let writes = if looked_up.is_some() { Writes::WholeStripped } else { Writes::Whole };
        let src = looked_up.or_else(|| step.text(&["src"])).unwrap_or_default();
        let folder = if step.module() == "template" { "templates" } else { "files" };
        let is_local = step.switch("remote_src", false) == Some(false);
        match step.scope.find(folder, &src).filter(|_| is_local) {
            Some(file) if step.scope.project().tree.files.contains(&file) => {
                self.write(step, &path_on_host(dest, &src), body_at(file, step), writes)
            }
            Some(directory) => self.copy_directory(step, &directory, &directory_on_host(dest, &src)),
            None => {
                let per_host = if is_local { files_for_each_host(step, folder, &src) } else { Vec::new() };
                if per_host.is_empty() {
                    self.write(step, &path_on_host(dest, &src), Body::Unknown, writes);
                }
                for file in per_host {
                    self.write_for_one_host(step, &path_on_host(dest, tree::name(file)), file);
                }
            }
        }
    }

    /// `synchronize` with `delete` removes what its `src` lacks, wherever that lies.
    fn notice_deletion(&mut self, step: &Step<'a>, dest: &str) {
        let into = directory_on_host(dest, &step.text(&["src"]).unwrap_or_default());
        let given = step.argument(&["rsync_opts"]).map_or(&[][..], Node::one_or_many);
        let options = Vec::from_iter(given.iter().map(ToString::to_string));
        let mut names = options.iter().flat_map(|option| option.split([' ', ',', '=']));
        let deletes = step.switch("delete", false) == Some(true) || names.clone().any(rsync_deletes);
        let may_spare_some = names.any(rsync_may_spare_files);
        let is_on_the_host = step.module() == "synchronize" && !step.is_elsewhere;
        if is_on_the_host && deletes && !may_spare_some && target::holds_directory(&into) {
            self.observe(step, Observed::Erases { path: into, is_conditional: !step.conditions.is_empty() });
        }
    }

    fn copy_directory(&mut self, step: &Step<'a>, directory: &Path, into: &str) {
        for file in step.scope.project().files_under(directory) {
            let inner = file.strip_prefix(directory).unwrap_or(file).display();
            self.write(step, &format!("{into}/{inner}"), body_at(file.into(), step), Writes::Whole);
        }
    }

    fn write(&mut self, step: &Step<'a>, path: &str, body: Body, writes: Writes) {
        let Some(target) = Target::of(path) else { return };
        let mut source =
            self.source(step, &target, if step.may_be_filtered { Body::Unknown } else { body }, writes);
        if step.module() == "synchronize" {
            let keeps_modes = step.switch("perms", step.switch("archive", true) == Some(true)) == Some(true);
            let is_plain = keeps_modes && step.argument(&["rsync_opts"]).is_none();
            source.permissions = if is_plain { Permissions::OnDisk } else { Permissions::Unknown };
        }
        let mut conditions = step.conditions.clone();
        if step.switch("force", true) != Some(true) {
            conditions.push("(the file is not there yet)");
        }
        self.put(&target, source, conditions);
    }

    /// Which of the files is a host's is not known, so the task's mode is held against none of them.
    fn write_for_one_host(&mut self, step: &Step<'a>, path: &str, file: &Path) {
        if let Some(target) = Target::of(path) {
            let mut source = self.source(step, &target, body_at(file.into(), step), Writes::Whole);
            source.permissions = Permissions::Unknown;
            self.sources.push(source);
        }
    }
}

/// With a slash at its end, a directory as `src` gives what is in it. Without one, it gives itself.
fn directory_on_host(dest: &str, src: &str) -> String {
    // The playbook's own directory has a name, though its path from here shows none.
    let own_name = match src.rsplit(['/', ROOTED]).next() {
        _ if src.ends_with('/') => "".into(),
        None | Some("" | ".") => UNKNOWN.to_string(),
        Some(name) => name.into(),
    };
    target::tidy(&format!("{dest}/{own_name}"))
}

/// A `dest` that is a directory takes the name of the `src`.
fn path_on_host(dest: &str, src: &str) -> String {
    let (tidy, name) = (target::tidy(dest), src.rsplit('/').next().unwrap_or(src));
    let name = Some(name)
        .filter(|name| !name.is_empty() && !name.contains(ROOTED))
        .map_or(UNKNOWN.into(), String::from);
    let is_unknown_directory =
        dest.ends_with(UNKNOWN) && Target::of(dest).is_none() && name.ends_with(SUFFIX);
    let is_known_directory = target::is_directory(&tidy) || Path::new(DIRECTORY).starts_with(&tidy);
    if dest.ends_with('/') || is_known_directory || is_unknown_directory {
        format!("{tidy}/{name}")
    } else {
        tidy
    }
}

/// For `facts/{{ inventory_hostname }}.json`. No other variable is taken to stand for any name.
fn files_for_each_host<'a>(step: &Step<'a>, folder: &str, src: &str) -> Vec<&'a Path> {
    let is_by_host =
        step.argument(&["src"]).and_then(Node::as_str).is_some_and(|written| written.contains("hostname"));
    let Some((directory, name)) =
        src.rsplit_once('/').filter(|_| is_by_host && src.matches(UNKNOWN).count() == 1)
    else {
        return Vec::new();
    };
    let is_for_facts =
        name.contains(SUFFIX) || directory.rsplit('/').next().is_some_and(|last| last.starts_with("fact"));
    let pattern = format!("{directory}/{}", glob::Pattern::escape(name).replace(UNKNOWN, "*"));
    let files = step.scope.glob(folder, &pattern).filter(|_| is_for_facts).unwrap_or_default();
    files.into_iter().filter(|file| !is_housekeeping(tree::name(file))).collect()
}

fn body_at(file: PathBuf, step: &Step) -> Body {
    if step.module() != "template" {
        return Body::File(file);
    }
    let mut delimiters = Delimiters::default();
    for entry in step.arguments.entries() {
        delimiters.set(&entry.key, &entry.node.to_string());
    }
    Body::Template(file, delimiters)
}

/// The path in `content: "{{ lookup('file', path) }}"`.
fn looked_up_path(step: &Step) -> Option<String> {
    let expr = jinja::sole_expression(step.argument(&["content"])?.as_str()?)?;
    let (Kind::Call, [Expr { kind: Kind::Name(function), .. }, plugin, path]) = (&expr.kind, &expr.parts[..])
    else {
        return None;
    };
    let reads_a_file = function == "lookup" && plugin.as_text()?.rsplit('.').next() == Some("file");
    reads_a_file.then(|| step.scope.value_of(path).map_or(UNKNOWN.into(), ToString::to_string))
}

fn body_of<'a>(content: &'a Node, step: &Step<'a>) -> Body {
    // `copy` writes a mapping or a list as JSON, and so does a filter.
    let expr = content.as_str().and_then(jinja::sole_expression);
    let data = match expr.as_ref().map(|expr| (&expr.kind, &expr.parts[..])) {
        Some((Kind::Filter(name), [input, ..])) if name == "to_json" || name == "to_nice_json" => {
            step.scope.value_of(input)
        }
        _ => step.scope.resolve(content),
    };
    if let Some(data) = data.filter(|data| !data.is_scalar()) {
        let mut data = data.clone();
        hide_templates(&mut data);
        let json =
            data.to_pretty_json().replace(&Node::text(UNKNOWN.to_string()).to_json(), &UNKNOWN.to_string());
        // The inventory may give a variable more keys than it has here.
        let more = if content.is_scalar() { "{% include more %}" } else { "" };
        return as_template(&json)
            .map_or(Body::Unknown, |text| Body::Built(vec![Part::of_task(text + more, step.task.place())]));
    }
    match content.as_str() {
        // An empty file is there for a later task to fill.
        Some("") => Body::Built(Vec::new()),
        Some(_) => Body::Inline(content.clone()),
        None => Body::Unknown,
    }
}

/// A template among the values may give any type, and a vaulted one reads as null.
fn hide_templates(node: &mut Node) {
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(hide_templates),
        Value::Map(entries) => {
            entries.retain(|entry| !entry.key.contains("{{"));
            entries.iter_mut().for_each(|entry| hide_templates(&mut entry.node));
        }
        Value::Text(text) if !text.contains("{{") && !text.contains("{%") && !text.contains(UNKNOWN) => {}
        Value::Text(_) | Value::Null => *node = Node::text(UNKNOWN.to_string()),
        _ => {}
    }
}

fn rsync_deletes(option: &str) -> bool {
    option == "--del" || option == "--delete" || option.starts_with("--delete-")
}

/// Short options may be joined, as in `-avF`, and a template may give any.
fn rsync_may_spare_files(option: &str) -> bool {
    const FILTERS: [&str; 4] = ["--exclude", "--exclude-from", "--filter", "--files-from"];
    let letters = option.strip_prefix('-').filter(|letters| !letters.starts_with('-'));
    FILTERS.contains(&option)
        || letters.is_some_and(|letters| letters.contains(['f', 'F']))
        || option.contains("{{")
}
