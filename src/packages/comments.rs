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
    fields: Vec<(&'a str, &'a str)>,
    pub comment: String,
}

pub fn stanzas(text: &str) -> Vec<Stanza<'_>> {
    let lines = lines(text, &["#"]);
    let groups = lines.chunk_by(|_, next| !next.starts_a_stanza);
    let stanzas = groups.map(|group| Stanza {
        fields: group.iter().filter_map(|line| line.text.split_once(':')).collect(),
        comment: group.iter().map(|line| &*line.comment).collect(),
    });
    stanzas.collect()
}

impl<'a> Stanza<'a> {
    /// Names are in any case.
    pub fn all(&self, name: &str) -> Vec<&'a str> {
        let named = self.fields.iter().filter(|(key, _)| key.trim().eq_ignore_ascii_case(name));
        named.map(|(_, value)| value.trim()).collect()
    }

    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.all(name).pop()
    }

    /// Its comments, and the fields of this name, which are comments too.
    pub fn comment_with(&self, name: &str) -> String {
        format!("{}{}", self.comment, self.all(name).join("\n"))
    }
}

/// A `key = value` of an INI file as dnf, yum and zypper read it. An indented line continues the value.
pub struct Setting<'a> {
    pub section: &'a str,
    pub key: &'a str,
    pub value: String,
    pub comment: String,
}

pub fn settings(text: &str) -> Vec<Setting<'_>> {
    let (mut settings, mut section) = (Vec::<Setting>::new(), "");
    for Line { text, comment, .. } in lines(text, &["#", ";"]) {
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

/// Of a key that is set twice, the last counts.
pub fn setting<'a>(settings: &'a [Setting], section: &str, key: &str) -> Option<&'a Setting<'a>> {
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
