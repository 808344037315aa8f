//! What plain shell commands do to the facts: `rm`, `chmod`, `ln`, copies and redirects.

use super::Deploying;
use super::target::{self, Target};
use crate::parse::shell::{Command, Redirect};
use crate::parse::value::Node;
use crate::repo::play::UNKNOWN;
use crate::repo::play::step::Step;
use crate::repo::source::{Body, Part, Writes, as_template};

impl<'a> Deploying<'a> {
    pub(super) fn run(&mut self, step: &Step<'a>) {
        let commands = step.commands();
        for (index, command) in commands.iter().enumerate() {
            let mut step = step.clone();
            if command.is_conditional || step.argument(&["creates"]).is_some() {
                step.conditions.push("(the shell gets there)");
            }
            self.command(&step, command);
            if let Some(redirect) = &command.redirect {
                self.redirect(&step, redirect, output_of(command));
            }
            if command.program() == "tee" {
                let piped = || output_of(&commands[index.checked_sub(1)?]);
                for path in command.operands() {
                    let redirect = Redirect { path: path.into(), appends: command.has_flag('a', "--append") };
                    self.redirect(&step, &redirect, plain_input(command).or_else(piped));
                }
            }
        }
    }

    fn command(&mut self, step: &Step<'a>, command: &Command) {
        let operands: Vec<&str> = command.operands().collect();
        let is_recursive = command.has_flag('R', "--recursive");
        match (command.program(), &operands[..]) {
            ("rm", paths) => {
                let takes_directories = is_recursive || command.has_flag('r', "--recursive");
                for path in paths
                    .iter()
                    .filter(|path| takes_directories || !target::holds_directory(&target::tidy(path)))
                {
                    self.remove(step, path, !step.conditions.is_empty());
                }
            }
            ("chmod", [mode, paths @ ..]) => {
                let mode = step.scope.keep(Node::text(*mode));
                paths.iter().for_each(|path| self.set_attributes(step, path, mode, None, is_recursive));
            }
            ("chown", [owner, paths @ ..]) => {
                let owner = owner.split([':', '.']).next().filter(|user| !user.is_empty()).map(String::from);
                paths
                    .iter()
                    .for_each(|path| self.set_attributes(step, path, None, owner.clone(), is_recursive));
            }
            ("ln", [to, path]) => self.link(step, &within(path, to), to),
            ("cp" | "mv" | "install", [.., from, path]) => {
                // A fact may be made ready in one place, and then moved to where it is read.
                self.fact_paths.extend(Target::of(from).map(|staged| staged.directory));
                self.write_unknown(step, &within(path, from));
            }
            ("sed", [.., path]) if command.has_flag('i', "--in-place") => {
                self.change(step, path, false, |_| None)
            }
            ("touch", paths) => paths.iter().for_each(|path| self.touch(step, path)),
            (program, paths) => {
                self.read_by_tasks
                    .extend(paths.iter().filter_map(|path| Target::of(path)).map(|target| target.name));
                let is_a_script = |word: &str| [".sh", ".py"].iter().any(|ending| word.ends_with(ending));
                if is_a_script(program) || paths.first().is_some_and(|path| is_a_script(path)) {
                    self.run_a_script();
                }
            }
        }
    }

    fn redirect(&mut self, step: &Step<'a>, redirect: &Redirect, output: Option<String>) {
        let Some(target) = Target::of(&redirect.path) else { return };
        if redirect.appends {
            return self.change(step, &redirect.path, true, |edit| edit.append(output.as_ref()?));
        }
        match output.as_deref().and_then(as_template) {
            Some(text) => {
                let body = Body::Built(vec![Part::of_task(text, step.task.place())]);
                self.put(&target, self.source(step, &target, body, Writes::Whole), step.conditions.clone());
            }
            None => self.write_unknown(step, &redirect.path),
        }
    }
}

/// The path that `from` gets, where `path` may be the directory.
fn within(path: &str, from: &str) -> String {
    if path.ends_with('/') || target::is_directory(&target::tidy(path)) {
        format!("{path}/{}", from.rsplit('/').next().unwrap_or(from).replace('*', &UNKNOWN.to_string()))
    } else {
        path.into()
    }
}

/// None if the shell may expand part of the here-document.
fn plain_input(command: &Command) -> Option<String> {
    command.input.clone().filter(|text| !text.contains(['$', '`', '\\']))
}

/// None unless it is plain. Shells differ on what `echo` makes of a backslash.
fn output_of(command: &Command) -> Option<String> {
    match (command.program(), &command.words[..]) {
        ("cat", [_]) => plain_input(command),
        ("echo", [_, words @ ..])
            if !words.iter().any(|word| word.starts_with('-') || word.contains('\\')) =>
        {
            Some(words.join(" ") + "\n")
        }
        _ => None,
    }
}
