//! The lines of a file of holds, each with the comment that stands beside it.

pub struct Line<'a> {
    /// With its indent, and any comment at its end.
    pub text: &'a str,
    /// The comments just above it.
    pub comment: String,
    /// Whether an empty line comes between it and the line before.
    pub starts_a_stanza: bool,
}

/// The lines that are neither empty nor a comment, which starts with one of the `markers`.
pub fn lines<'a>(text: &'a str, markers: &[&str]) -> Vec<Line<'a>> {
    let (mut lines, mut comment, mut starts_a_stanza) = (Vec::new(), String::new(), true);
    for text in text.lines().map(str::trim_end) {
        if text.is_empty() {
            (comment, starts_a_stanza) = (String::new(), true);
        } else if let Some(words) = markers.iter().find_map(|marker| text.trim_start().strip_prefix(marker)) {
            comment += &format!("{}\n", words.trim());
        } else {
            lines.push(Line { text, comment: std::mem::take(&mut comment), starts_a_stanza });
            starts_a_stanza = false;
        }
    }
    lines
}

/// `Name: value` lines with no empty line between them, as apt and zypper write them.
pub struct Stanza<'a> {
    lines: Vec<&'a str>,
    pub comment: String,
}

/// One with no comment of its own takes that which heads the file, unless that is a stanza that was commented out.
pub fn stanzas(text: &str) -> Vec<Stanza<'_>> {
    let heading = text.trim_start().lines().map_while(|line| line.trim_start().strip_prefix('#'));
    let heading = Vec::from_iter(heading.map(str::trim)).join("\n");
    let is_commented_out =
        ["pin-priority:", "solvable_name:"].iter().any(|key| heading.to_lowercase().contains(key));
    let all = lines(text, &["#"]);
    let has_heading = !is_commented_out && all.first().is_some_and(|first| first.comment.is_empty());

    let mut stanzas = Vec::new();
    for group in all.chunk_by(|_, next| !next.starts_a_stanza) {
        let mut stanza = Stanza { lines: Vec::new(), comment: String::new() };
        for line in group {
            let (text, at_the_end) = line.text.split_once(" #").unwrap_or((line.text, ""));
            stanza.lines.push(text);
            stanza.comment += &line.comment;
            stanza.comment.extend(at_the_end.lines().map(|words| format!("{}\n", words.trim())));
        }
        for words in [stanza.all("Explanation"), stanza.all("comment")].concat() {
            stanza.comment += &format!("{words}\n");
        }
        if stanza.comment.is_empty() && has_heading {
            stanza.comment.clone_from(&heading);
        }
        stanzas.push(stanza);
    }
    stanzas
}

/// Names are in any case.
fn value_in<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (key, value) = line.split_once(':')?;
    key.trim().eq_ignore_ascii_case(name).then(|| value.trim())
}

impl<'a> Stanza<'a> {
    pub fn all(&self, name: &str) -> Vec<&'a str> {
        self.lines.iter().filter_map(|line| value_in(line, name)).collect()
    }

    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.all(name).pop()
    }

    /// The words of a field, with those of the indented lines that continue it.
    pub fn words(&self, name: &str) -> Vec<&'a str> {
        let mut lines = self.lines.iter().copied();
        let Some(first) = lines.find_map(|line| value_in(line, name)) else { return Vec::new() };
        let continued = lines.take_while(|line| line.starts_with([' ', '\t']));
        std::iter::once(first).chain(continued).flat_map(str::split_whitespace).collect()
    }
}

/// A `key = value` of an INI file as dnf, yum and zypper read it. An indented line continues the value.
#[derive(Clone)]
pub struct Setting<'a> {
    pub section: &'a str,
    pub key: &'a str,
    pub value: String,
    pub comment: String,
}

pub fn settings(text: &str) -> Vec<Setting<'_>> {
    let (mut settings, mut section) = (Vec::<Setting>::new(), "");
    for Line { text, comment, .. } in lines(text, &["#", ";"]) {
        let comment: String = comment.split_inclusive('\n').filter(|line| !is_a_setting(line)).collect();
        let continued =
            settings.last_mut().filter(|last| last.section == section && text.starts_with([' ', '\t']));
        if let Some(name) = text.trim_start().strip_prefix('[').and_then(|rest| rest.split(']').next()) {
            section = name;
        } else if let Some(last) = continued {
            last.value += &format!("\n{text}");
            last.comment += &comment;
        } else if let Some((key, value)) = text.split_once('=') {
            settings.push(Setting { section, key: key.trim(), value: value.trim().into(), comment });
        }
    }
    settings
}

/// A setting that was commented out says nothing of the next one, and may be a password.
fn is_a_setting(comment: &str) -> bool {
    let key = comment.split_once('=').map(|(key, _)| key.trim());
    key.is_some_and(|key| {
        key != "ticket" && key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
    })
}

/// Of a key that is set twice, the last counts.
pub fn setting<'s, 'a>(settings: &'s [Setting<'a>], section: &str, key: &str) -> Option<&'s Setting<'a>> {
    settings.iter().rfind(|setting| setting.section == section && setting.key == key)
}

pub fn is_switched_off(settings: &[Setting], section: &str, key: &str) -> bool {
    setting(settings, section, key)
        .is_some_and(|setting| ["0", "no", "false", "off"].contains(&&*setting.value.to_lowercase()))
}

/// The sections of a `.repo` file that are enabled.
pub fn enabled_repositories<'a>(settings: &[Setting<'a>]) -> Vec<&'a str> {
    let mut names: Vec<&str> = settings.iter().map(|setting| setting.section).collect();
    names.dedup();
    names.retain(|name| *name != "main" && !is_switched_off(settings, name, "enabled"));
    names
}
