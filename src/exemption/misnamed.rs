//! Files that sit among the facts but are not read: backups, and freezes under the wrong name.

use super::{flag, scan};
use crate::parse::fact::{self, Channel};
use crate::parse::{Limits, scalar, yaml};
use crate::policy::Policy;
use crate::snapshot::Fact;
use crate::value::KeyPath;

/// Left by an editor, a package manager, `backup: true`, or someone who set the file aside.
pub fn is_backup(name: &str) -> bool {
    const ENDINGS: [&str; 17] = [
        "bak", "backup", "bkp", "old", "orig", "save", "saved", "swp", "swo", "swx", "tmp", "disabled",
        "off", "rpmsave", "rpmnew", "rpmorig", "rej",
    ];
    let name = name.to_lowercase();
    let is_backup_ending = |ending: &str| {
        let word = ending.split(|character: char| !character.is_alphabetic()).next().unwrap_or(ending);
        ENDINGS.contains(&word)
            || ["dpkg", "ucf"].contains(&word)
            || ending.starts_with(|first: char| first.is_ascii_digit())
    };
    name.ends_with(['~', '#'])
        || name.starts_with(".#")
        || name.rsplit_once('.').is_some_and(|(_, ending)| is_backup_ending(ending))
        || name
            .rsplit_once(".fact")
            .is_some_and(|(_, rest)| rest.strip_prefix(['-', '_']).is_some_and(is_backup_ending))
}

/// Meant for people or for git.
pub fn is_furniture(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with("readme")
        || name.starts_with(".git")
        || name.ends_with(".md")
        || [".keep", ".placeholder"].contains(&name.as_str())
}

pub fn looks_like_a_freeze(fact: &Fact, policy: &Policy) -> bool {
    let (name, text) = (&fact.file.name, fact.file.text().trim_start_matches('\u{feff}'));
    if is_backup(name) || is_furniture(name) {
        return false;
    }
    let limits = Limits::default();
    let document = || {
        fact::read(text, Channel::File, limits)
            .document
            .or_else(|| yaml::parse(text, scalar::ansible, limits).ok())
    };
    flag::is_freeze_file(fact.file.stem(), policy)
        || document().is_some_and(|read| {
            scan::holds_a_freeze(&read.root, &KeyPath::Key(&KeyPath::Root, fact.file.stem()), policy)
        })
}
