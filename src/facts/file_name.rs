//! What a file's name says about it.

use super::evidence::File;

const BACKUP_ENDINGS: [&str; 19] = [
    "bak", "backup", "bkp", "old", "orig", "save", "saved", "swp", "swo", "swx", "tmp", "disabled", "off",
    "rpmsave", "rpmnew", "rpmorig", "rej", "dpkg", "ucf",
];
const DATA_ENDINGS: [&str; 10] = ["json", "ini", "yml", "yaml", "txt", "cfg", "conf", "j2", "fact", "facts"];

impl File {
    pub fn stem(&self) -> &str {
        stem_of(&self.name)
    }

    /// Whether it is this fact, or was perhaps meant to be.
    pub fn is_named(&self, fact: &str) -> bool {
        let fact = fact.trim_end_matches(".fact");
        let first_key = fact.split('.').next().unwrap_or(fact);
        fact == self.name.trim_end_matches(".fact")
            || fact == self.name.replace(".fact", "")
            || first_key.eq_ignore_ascii_case(self.stem())
    }

    /// Left by an editor, a package manager, `backup: true`, or someone who set the file aside.
    pub fn is_backup(&self) -> bool {
        let name = self.name.to_lowercase();
        let is_editors = name.ends_with(['~', '#']) || name.starts_with(".#");
        let after_last_dot = name.rsplit_once('.').map(|(_, ending)| ending);
        let after_fact = name.rsplit_once(".fact").and_then(|(_, rest)| rest.strip_prefix(['-', '_']));
        is_editors || after_last_dot.is_some_and(is_backup_ending) || after_fact.is_some_and(is_backup_ending)
    }

    pub fn may_be_misnamed_data(&self) -> bool {
        let name = self.name.trim().to_lowercase();
        name.rsplit_once('.').is_none_or(|(_, ending)| DATA_ENDINGS.contains(&ending))
    }
}

/// The name up to its first dot: `exception` for `exception.json` and `.exception.fact`.
pub fn stem_of(path: &str) -> &str {
    let start = path.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1);
    let name = path[start..].trim_start_matches('.');
    let end = name.bytes().position(|byte| byte == b'.').unwrap_or(name.len());
    name[..end].trim()
}

/// `bak`, `dpkg-old`, or a date.
fn is_backup_ending(ending: &str) -> bool {
    let first_word = ending.split(|character: char| !character.is_alphabetic()).next().unwrap_or(ending);
    BACKUP_ENDINGS.contains(&first_word) || ending.starts_with(|first: char| first.is_ascii_digit())
}

/// Whether a subdirectory of this name is hidden, or holds what is no longer wanted.
pub fn is_set_aside(directory: &str) -> bool {
    let name = directory.to_lowercase();
    let is_old = |word: &str| {
        BACKUP_ENDINGS.contains(&word) || ["backups", "archive", "attic", "examples"].contains(&word)
    };
    name.starts_with('.') || name.split(|character: char| !character.is_alphabetic()).any(is_old)
}

/// Whether a file of this name is meant for people or for git.
pub fn is_housekeeping(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with("readme")
        || name.starts_with(".git")
        || name.ends_with(".md")
        || [".keep", ".placeholder"].contains(&name.as_str())
}
