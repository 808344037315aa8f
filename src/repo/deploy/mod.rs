//! What a play's tasks, one after another, leave in the facts directory.

mod commands;
mod copies;
mod edits;
pub mod target;
mod text;

use std::collections::HashMap;

use indexmap::IndexMap;

use super::document::Place;
use super::mode;
use super::observation::{Observation, Observed};
use super::play::UNKNOWN;
use super::play::step::{Conditions, Step, follows_from};
use super::source::{Body, Deployment, Permissions, Source, Writes};
use crate::facts::stat::Mode;
use crate::parse::value::Node;
use target::Target;
use text::Text;

/// One way in which a fact may stand on a host so far.
struct Pending<'a> {
    source: Source,
    /// Once a task has edited it.
    text: Option<Text>,
    conditions: Conditions<'a>,
}

/// What a task has done to the facts.
#[derive(Default)]
pub struct Written {
    /// The files that it has made.
    pub names: Vec<String>,
}

#[derive(Default)]
pub struct Deploying<'a> {
    /// By path. Several stand for tasks with different conditions.
    pending: IndexMap<String, Vec<Pending<'a>>>,
    /// The tasks that write elsewhere, by path, since a link may make a fact of such a file.
    elsewhere: HashMap<String, Step<'a>>,
    directories: IndexMap<String, Observation>,
    /// A mode for all that is in a directory, which a later task without its own leaves as it is.
    swept: Option<(Step<'a>, &'a Node)>,
    written: Written,
    pub sources: Vec<Source>,
    pub observations: Vec<Observation>,
    /// The files whose mode or owner is set by a play that is not seen to deploy them.
    pub set_unseen: Vec<String>,
    /// Where facts are gathered from or linked to, beyond the usual directory.
    pub fact_paths: Vec<String>,
    /// The files among the facts that some task reads for itself.
    pub read_by_tasks: Vec<String>,
}

impl<'a> Deploying<'a> {
    pub fn step(&mut self, step: &Step<'a>) -> Written {
        match step.module() {
            "copy" | "template" | "synchronize" => self.copy(step),
            "get_url" | "assemble" => self.write_unknown(step, &step.text(&["dest"]).unwrap_or_default()),
            "ini_file" | "lineinfile" | "blockinfile" | "replace" => self.edit(step),
            "file" => self.file(step),
            "shell" | "command" | "raw" => self.run(step),
            "script" => self.run_a_script(),
            _ => {}
        }
        if ["slurp", "fetch", "copy"].contains(&step.module()) {
            self.read_by_tasks
                .extend(step.text(&["src"]).and_then(|path| Target::of(&path)).map(|target| target.name));
        }
        std::mem::take(&mut self.written)
    }

    pub fn end_play(&mut self) {
        for pending in std::mem::take(&mut self.pending).into_values().flatten() {
            self.finish(pending);
        }
        self.observations.extend(std::mem::take(&mut self.directories).into_values());
        (self.elsewhere, self.swept) = Default::default();
    }

    fn finish(&mut self, Pending { mut source, text, .. }: Pending) {
        if let (Some(text), Some(task)) = (text, &mut source.task) {
            let writes = if task.writes == Writes::PartIfThere { Writes::PartIfThere } else { Writes::Part };
            let edited = Deployment { writes, ..task.clone() };
            if !task.writes.is_an_edit() {
                task.writes = Writes::Seed;
                self.sources.push(source.clone());
            }
            source = Source { body: text.into_body(), task: Some(edited), ..source };
        }
        self.sources.push(source);
    }

    /// What it does is not seen, so it may add to the last few facts that were deployed.
    fn run_a_script(&mut self) {
        let latest = self.pending.values_mut().rev().take(100).flatten();
        for task in latest.filter_map(|pending| pending.source.task.as_mut()) {
            task.may_have_more = true;
        }
    }

    fn observe(&mut self, step: &Step, what: Observed) {
        self.observations.push(Observation { place: step.task.place(), what });
    }

    /// A file as this step writes it, with the step's own mode and owner.
    fn source(&self, step: &Step<'a>, target: &Target, body: Body, writes: Writes) -> Source {
        let place = step.task.place();
        let task = Deployment {
            mode_set_at: place.clone(),
            place,
            directory: target.directory.clone(),
            owner: step.known_text(&["owner"]),
            writes,
            may_have_more: false,
            hides_its_log: step.task.node.get("no_log").is_some(),
        };
        let mut source = Source {
            name: target.name.clone(),
            body,
            permissions: Permissions::Set(mode::DEFAULT),
            task: Some(task),
        };
        // From the second run on, the file has the mode that the directory's task gave it.
        let own = step.argument(&["mode"]).map(|mode| (step, mode));
        if let Some((setter, mode)) = own.or(self.swept.as_ref().map(|(step, mode)| (step, *mode))) {
            set_mode(&mut source, setter.scope.resolve(mode), setter.task.place());
        }
        if step.may_be_filtered {
            source.permissions = Permissions::Unknown;
        }
        source
    }

    /// A whole new file takes the place of the earlier ones, unless it may not be written where they are.
    fn put(&mut self, target: &Target, source: Source, conditions: Conditions<'a>) {
        self.written.names.push(target.name.clone());
        let pending = Pending { source, text: None, conditions };
        if target.name.contains(UNKNOWN) {
            return self.finish(pending);
        }
        let earlier = self.pending.entry(target.path()).or_default();
        earlier.retain(|earlier| !follows_from(&pending.conditions, &earlier.conditions));
        earlier.push(pending);
        // So many are a loop over choices, which later tasks are no longer followed into.
        if earlier.len() > 16 {
            let oldest = earlier.remove(0);
            self.finish(oldest);
        }
    }

    fn write_unknown(&mut self, step: &Step<'a>, path: &str) {
        if let Some(target) = Target::of(path) {
            let mut source = self.source(step, &target, Body::Unknown, Writes::Whole);
            if step.argument(&["mode"]).is_none() {
                source.permissions = Permissions::Unknown;
            }
            self.put(&target, source, step.conditions.clone());
        }
    }

    fn file(&mut self, step: &Step<'a>) {
        let Some(path) = step.text(&["path", "dest", "name"]) else { return };
        match step.text(&["state"]).as_deref() {
            Some("absent") => return self.remove(step, &path, !step.conditions.is_empty()),
            Some("link" | "hard") => return self.link(step, &path, &step.text(&["src"]).unwrap_or_default()),
            Some("touch")
                if Target::of(&path).is_some_and(|target| !self.pending.contains_key(&target.path())) =>
            {
                return self.touch(step, &path);
            }
            _ => {}
        }
        let is_recursive = step.switch("recurse", false) == Some(true);
        self.set_attributes(step, &path, step.argument(&["mode"]), step.text(&["owner"]), is_recursive);
    }

    fn remove(&mut self, step: &Step<'a>, path: &str, is_conditional: bool) {
        let path = target::tidy(path);
        let erases_all = target::holds_directory(&path) || target::is_every_fact(&path);
        if erases_all && !step.is_elsewhere {
            self.observe(step, Observed::Erases { path: path.clone(), is_conditional });
        }
        // What is removed was still there to be gathered, so it is judged as it stood.
        let removed: Vec<_> = match (erases_all, is_conditional) {
            (_, true) => Vec::new(),
            (true, false) => std::mem::take(&mut self.pending).into_values().collect(),
            (false, false) => Vec::from_iter(self.pending.get_mut(&path).map(std::mem::take)),
        };
        for pending in removed.into_iter().flatten() {
            self.finish(pending);
        }
    }

    fn link(&mut self, step: &Step<'a>, path: &str, to: &str) {
        if target::is_directory(&target::tidy(path)) {
            self.fact_paths.push(target::tidy(to));
        }
        let Some(target) = Target::of(path) else { return };
        self.fact_paths.extend(Target::of(to).map(|linked| linked.directory));
        match self.elsewhere.get(&target::tidy(to)).cloned() {
            Some(writer) => self.copy_to(&writer, &target.path()),
            None => {
                let source = self.source(step, &target, Body::Unknown, Writes::Whole);
                self.put(
                    &target,
                    Source { permissions: Permissions::Unknown, ..source },
                    step.conditions.clone(),
                );
            }
        }
    }

    fn set_attributes(
        &mut self,
        step: &Step<'a>,
        path: &str,
        mode: Option<&'a Node>,
        owner: Option<String>,
        is_recursive: bool,
    ) {
        let path = target::tidy(path);
        if mode.is_none() && owner.is_none() {
            return;
        }
        // A file that a link may lead to is no longer as it was written.
        self.elsewhere.remove(&path);
        let resolved = mode.map(|mode| step.scope.resolve(mode));
        if target::is_usual_directory(&path) {
            self.set_directory(step, &path, resolved.flatten(), owner.as_ref());
        }

        let is_sweep = is_recursive && target::holds_directory(&path) || target::is_every_fact(&path);
        let affected = match (is_sweep, Target::of(&path)) {
            (true, _) => self.pending.values_mut().flatten().collect(),
            (false, Some(target)) => self.pending.get_mut(&target.path()).into_iter().flatten().collect(),
            (false, None) => Vec::new(),
        };
        let is_unseen = affected.is_empty();
        for pending in affected {
            let applies = is_sweep || follows_from(&step.conditions, &pending.conditions);
            pending.set_attributes(resolved, owner.as_ref(), applies, step.task.place());
        }
        if let (true, Some(mode)) = (is_sweep, mode) {
            self.sweep(step, &path, mode);
        } else if let Some(target) = Target::of(&path).filter(|_| is_unseen) {
            self.set_unseen.push(target.name);
        }
    }

    fn sweep(&mut self, step: &Step<'a>, path: &str, mode: &'a Node) {
        self.swept = Some((step.clone(), mode));
        self.set_unseen.push(UNKNOWN.into());
        let for_data = step.scope.resolve(mode).and_then(|mode| mode::read(mode, mode::DEFAULT));
        if for_data.is_some_and(Mode::owner_executes) {
            self.observe(step, Observed::ExecutesAll { path: path.into() });
        }
    }

    fn set_directory(&mut self, step: &Step<'a>, path: &str, mode: Option<&Node>, owner: Option<&String>) {
        let (old_mode, old_owner) = match self.directories.shift_remove(path).map(|earlier| earlier.what) {
            Some(Observed::Directory { mode, owner, .. }) => (mode, owner),
            _ => (None, None),
        };
        let mode = mode.map_or(old_mode, |mode| mode::read(mode, old_mode.unwrap_or(mode::OF_A_DIRECTORY)));
        let owner = owner.cloned().or(old_owner).filter(|owner| !owner.contains(UNKNOWN));
        let what = Observed::Directory { path: path.into(), mode, owner };
        self.directories.insert(path.into(), Observation { place: step.task.place(), what });
    }
}

impl Pending<'_> {
    /// The inner None is for a mode that cannot be told. A task that may not apply makes what it changes unknown.
    fn set_attributes(
        &mut self,
        mode: Option<Option<&Node>>,
        owner: Option<&String>,
        applies: bool,
        place: Place,
    ) {
        let before = self.source.permissions;
        if let Some(mode) = mode {
            set_mode(&mut self.source, mode, place);
        }
        if !applies && self.source.permissions != before {
            self.source.permissions = Permissions::Unknown;
        }
        if let (Some(owner), Some(task)) = (owner, &mut self.source.task) {
            task.owner = Some(owner.clone()).filter(|owner| applies && !owner.contains(UNKNOWN));
        }
    }
}

fn set_mode(source: &mut Source, mode: Option<&Node>, place: Place) {
    let set = match (mode, source.permissions) {
        (Some(mode), _) if mode.as_str() == Some("preserve") => Some(Permissions::OnDisk),
        (Some(mode), Permissions::Set(before)) => mode::read(mode, before).map(Permissions::Set),
        // Where the mode so far is not known, only one that does not depend on it counts.
        (Some(mode), _) => mode::read(mode, Mode(0))
            .filter(|bare| mode::read(mode, Mode(0o777)) == Some(*bare))
            .map(Permissions::Set),
        (None, _) => None,
    };
    source.permissions = set.unwrap_or(Permissions::Unknown);
    if let Some(task) = &mut source.task {
        task.mode_set_at = place;
    }
}
