//! The lines of a file that tasks edit, each with the place that it was written in.

use std::collections::{HashMap, HashSet};

use regex::Regex;

use crate::parse::document::Limits;
use crate::parse::jinja::Delimiters;
use crate::repo::source::{Body, Origin, Part, Source, as_template};
use crate::sys::read;

/// Beyond this, matching a pattern against every line at every turn of a loop would be slow.
const MOST_SEARCHED: usize = 500;

/// The first section is what stands above any header.
pub struct Text {
    sections: Vec<Section>,
    by_name: HashMap<String, usize>,
    lines: HashSet<String>,
    /// Whether some edit could not be followed.
    pub is_unknown: bool,
}

#[derive(Default)]
struct Section {
    lines: Vec<Part>,
    options: HashMap<String, usize>,
}

impl Text {
    pub fn of(seed: &Source) -> Self {
        let mut text = Self {
            sections: vec![Section::default()],
            by_name: HashMap::new(),
            lines: HashSet::new(),
            is_unknown: false,
        };
        let parts = parts_of(seed).filter(|_| !seed.is_vaulted());
        text.is_unknown = parts.is_none();
        for part in parts.into_iter().flatten() {
            let mut offset = 0;
            for line in part.text.split_inclusive('\n') {
                text.append(Part { text: line.into(), origin: part.origin.further_by(offset) });
                offset += line.len();
            }
        }
        text
    }

    pub fn into_body(self) -> Body {
        let mut parts: Vec<Part> = self.sections.into_iter().flat_map(|section| section.lines).collect();
        for part in parts.iter_mut().filter(|part| !part.text.ends_with('\n')) {
            part.text.push('\n');
        }
        if self.is_unknown { Body::Unknown } else { Body::Built(parts) }
    }

    pub fn has(&self, line: &str) -> bool {
        self.lines.contains(line.trim_end())
    }

    pub fn append(&mut self, line: Part) {
        if let Some(name) = line.text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            self.by_name.insert(name.trim().into(), self.sections.len());
            self.sections.push(Section::default());
        }
        self.push_to(self.sections.len() - 1, line);
    }

    fn push_to(&mut self, index: usize, line: Part) {
        let section = &mut self.sections[index];
        if let Some((option, _)) = line.text.split_once(['=', ':']) {
            section.options.insert(option.trim().into(), section.lines.len());
        }
        self.lines.insert(line.text.trim_end().into());
        section.lines.push(line);
    }

    /// As `ini_file` does. With no line, the option is removed.
    pub fn set_option(&mut self, header: Option<(&str, Part)>, option: &str, line: Option<Part>) {
        let index = match header {
            None => 0,
            Some((name, _)) if line.is_none() && !self.by_name.contains_key(name) => return,
            Some((name, header)) => self.by_name.get(name).copied().unwrap_or_else(|| {
                self.append(header);
                self.sections.len() - 1
            }),
        };
        let section = &mut self.sections[index];
        match (section.options.get(option), line) {
            (Some(place), Some(line)) => section.lines[*place] = line,
            (Some(place), None) => section.lines[*place].text.clear(),
            (None, Some(line)) => self.push_to(index, line),
            (None, None) => {}
        }
    }

    /// After the last line that the pattern matches.
    pub fn insert_after(&mut self, pattern: &str, line: Part) -> Option<()> {
        let pattern = Regex::new(pattern).ok()?;
        let mut lines: Vec<Part> = self.sections.drain(..).flat_map(|section| section.lines).collect();
        let last = lines.iter().rposition(|line| pattern.is_match(line.text.trim_end_matches('\n')));
        lines.insert(last.map_or(lines.len(), |last| last + 1), line);
        self.sections.push(Section::default());
        self.by_name.clear();
        lines.into_iter().for_each(|line| self.append(line));
        Some(())
    }

    /// The lines that a pattern matches, in order. None if that cannot be told.
    pub fn matching(&mut self, pattern: &str) -> Option<Vec<&mut Part>> {
        let pattern = Regex::new(Some(pattern).filter(|_| self.lines.len() <= MOST_SEARCHED)?).ok()?;
        let lines = self.sections.iter_mut().flat_map(|section| &mut section.lines);
        Some(lines.filter(|line| pattern.is_match(line.text.trim_end_matches('\n'))).collect())
    }
}

/// As a template. None where its text cannot be told.
fn parts_of(seed: &Source) -> Option<Vec<Part>> {
    let read = |path| String::from_utf8(read::steady(path, Limits::default().size).ok()?.0).ok();
    let (text, origin) = match &seed.body {
        Body::Built(parts) => return Some(parts.clone()),
        Body::File(path) => (as_template(&read(path)?)?, Origin::File(path.clone(), 0)),
        Body::Template(path, delimiters) if *delimiters == Delimiters::default() => {
            (read(path)?, Origin::File(path.clone(), 0))
        }
        Body::Inline(content) => (content.to_string(), Origin::Task(seed.task.as_ref()?.place.clone())),
        _ => return None,
    };
    // A template that decides which lines it has cannot be edited line by line.
    (!text.contains("{%") && !text.starts_with("#jinja2:")).then(|| vec![Part { text, origin }])
}
