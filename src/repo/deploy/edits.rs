//! `ini_file`, `lineinfile`, `blockinfile` and `replace`.

use super::target::Target;
use super::text::Text;
use super::{Deploying, Pending};
use crate::repo::play::UNKNOWN;
use crate::repo::play::step::{Step, follows_from};
use crate::repo::source::{Body, Part, Permissions, Writes, as_template};

/// One task's change to one file.
pub(super) struct Edit<'e, 'a> {
    step: &'e Step<'a>,
    pub text: &'e mut Text,
    /// Whether it runs whenever the file is written.
    is_certain: bool,
}

impl<'a> Deploying<'a> {
    pub(super) fn edit(&mut self, step: &Step<'a>) {
        let Some(path) = step.text(&["path", "dest", "destfile", "name"]) else { return };
        let removes = step.text(&["state"]).as_deref() == Some("absent");
        let creates = !removes && step.switch("create", step.module() == "ini_file") != Some(false);
        self.change(step, &path, creates, |edit| match step.module() {
            "ini_file" => edit.set_option(),
            "lineinfile" => edit.set_line(),
            "blockinfile" => edit.add_block(),
            _ => None,
        });
        self.set_attributes(step, &path, step.argument(&["mode"]), step.text(&["owner"]), false);
    }

    /// It leaves a file that is there as it is.
    pub(super) fn touch(&mut self, step: &Step<'a>, path: &str) {
        self.change(step, path, true, |_| Some(()));
    }

    /// `apply` gives None for an edit that cannot be followed.
    pub(super) fn change(
        &mut self,
        step: &Step<'a>,
        path: &str,
        creates: bool,
        apply: impl Fn(&mut Edit<'_, 'a>) -> Option<()>,
    ) {
        let Some(target) = Target::of(path) else { return };
        if self.pending.get(&target.path()).is_none_or(Vec::is_empty) {
            let writes = if creates { Writes::Part } else { Writes::PartIfThere };
            let mut source = self.source(step, &target, Body::Built(Vec::new()), writes);
            if !creates && step.argument(&["mode"]).is_none() {
                source.permissions = Permissions::Unknown;
            }
            self.written.names.extend(creates.then(|| target.name.clone()));
            let pending = Pending { source, text: None, conditions: step.conditions.clone() };
            self.pending.entry(target.path()).or_default().push(pending);
        }
        for pending in self.pending.get_mut(&target.path()).into_iter().flatten() {
            let is_certain = follows_from(&step.conditions, &pending.conditions) && !step.may_be_filtered;
            let text = pending.text.get_or_insert_with(|| Text::of(&pending.source));
            text.is_unknown |= apply(&mut Edit { step, text, is_certain }).is_none();
        }
        // Two names that cannot be told may be two files.
        if target.name.contains(UNKNOWN) {
            for pending in self.pending.swap_remove(&target.path()).into_iter().flatten() {
                self.finish(pending);
            }
        }
    }
}

impl Edit<'_, '_> {
    /// A line that only may be written stands between tags, so that nothing counts as certain after it.
    pub fn line(&self, text: &str) -> Option<Part> {
        let text = as_template(text)?;
        let text = if self.is_certain { text } else { format!("{{% if so %}}\n{text}\n{{% endif %}}") };
        Some(Part::of_task(text + "\n", self.step.task.place()))
    }

    fn is_present(&self) -> Option<bool> {
        let state = self
            .step
            .argument(&["state"])
            .map_or(Some("present".into()), |_| self.step.known_text(&["state"]))?;
        Some(state == "present")
    }

    fn set_option(&mut self) -> Option<()> {
        let (section, option) = (self.step.text(&["section"]), self.step.text(&["option"])?);
        let header = match &section {
            Some(name) => Some((
                name.as_str(),
                Part::of_task(as_template(&format!("[{name}]\n"))?, self.step.task.place()),
            )),
            None => None,
        };
        if !self.is_present()? {
            return self.is_certain.then(|| self.text.set_option(header, &option, None));
        }
        let value = self.step.text(&["value"]).filter(|value| !value.contains('\n'))?;
        // A loop whose items cannot be told may write any number of options.
        self.is_certain &= !option.contains(UNKNOWN) && !section.iter().any(|name| name.contains(UNKNOWN));
        self.text.set_option(header, &option, Some(self.line(&format!("{option} = {value}"))?));
        Some(())
    }

    fn set_line(&mut self) -> Option<()> {
        if self.step.argument(&["backrefs", "search_string", "firstmatch", "insertbefore"]).is_some() {
            return None;
        }
        let pattern = self.step.text(&["regexp", "regex"]);
        if pattern.as_ref().is_some_and(|pattern| pattern.contains(UNKNOWN)) {
            return None;
        }
        if !self.is_present()? {
            let mut matches = self.text.matching(&pattern.filter(|_| self.is_certain)?)?;
            matches.iter_mut().for_each(|line| line.text.clear());
            return Some(());
        }
        let line = self.line(&self.step.text(&["line", "value"])?)?;
        if let Some(pattern) = pattern
            && let Some(last) = self.text.matching(&pattern)?.pop()
        {
            *last = line;
        } else if !self.text.has(&line.text) {
            self.insert(line)?;
        }
        Some(())
    }

    fn add_block(&mut self) -> Option<()> {
        let marker = self.step.text(&["marker"]).unwrap_or_else(|| "# {mark} ANSIBLE MANAGED BLOCK".into());
        let (begin, end) = (marker.replace("{mark}", "BEGIN"), marker.replace("{mark}", "END"));
        if !self.is_present()?
            || self.text.has(&begin)
            || self.step.argument(&["insertbefore", "insertafter"]).is_some()
        {
            return None;
        }
        let block = self.step.text(&["block", "content"])?;
        self.append(&format!("{begin}\n{}\n{end}", block.trim_end()))
    }

    pub fn append(&mut self, lines: &str) -> Option<()> {
        for line in lines.lines() {
            self.text.append(self.line(line)?);
        }
        Some(())
    }

    fn insert(&mut self, line: Part) -> Option<()> {
        let after = self.step.text(&["insertafter"]).filter(|after| after != "EOF");
        match after {
            Some(pattern) if !self.text.matching(&pattern)?.is_empty() => {
                self.text.insert_after(&pattern, line)
            }
            _ => {
                self.text.append(line);
                Some(())
            }
        }
    }
}
