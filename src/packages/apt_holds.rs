//! apt's pins, and the blacklist of unattended-upgrades. apt says what they do, and their files say where and why.

use anyhow::Result;
use glob::{MatchOptions, Pattern};
use regex_lite::RegexBuilder;

use super::apt::{Apt, Updates};
use super::comments::{self, Stanza};
use super::dpkg::Installed;
use super::root::{Root, TextFile};
use super::state::{Hold, HoldKind};

const BLACKLIST: &str = "Unattended-Upgrade::Package-Blacklist";

/// The main file, and those of its `.d` directory that apt reads: with this ending, or with no dot.
fn files(root: &Root, main: &str, ending: &str) -> Result<Vec<TextFile>> {
    let is_read = |name: &str| {
        let is_plain =
            name.chars().all(|character| character.is_ascii_alphanumeric() || "_-:.".contains(character));
        is_plain && !name.starts_with('.') && (name.ends_with(ending) || !name.contains('.'))
    };
    Ok(root.text(main)?.into_iter().chain(root.texts_in(&format!("{main}.d"), is_read)?).collect())
}

pub fn has_pins(root: &Root) -> Result<bool> {
    Ok(files(root, "etc/apt/preferences", ".pref")?
        .iter()
        .any(|file| !comments::stanzas(&file.text).is_empty()))
}

/// A pin on every package usually ranks one archive below another. It counts where it stops a security update, or
/// keeps all that is installed as it is.
pub fn pins(root: &Root, installed: &[Installed], updates: &Updates) -> Result<Vec<Hold>> {
    let files = files(root, "etc/apt/preferences", ".pref")?;
    let all: Vec<(&TextFile, Stanza)> = files
        .iter()
        .flat_map(|file| comments::stanzas(&file.text).into_iter().map(move |pin| (file, pin)))
        .collect();
    let (general, specific): (Vec<_>, Vec<_>) =
        all.iter().partition(|(_, pin)| pin.get("Package") == Some("*"));
    let hold = |package: &Installed| {
        let hides_security = updates.security.as_ref().is_some_and(|waiting| waiting.contains(package.name));
        let keeps_all = |pin: &Stanza| pin.get("Pin").is_some_and(|pin| pin.ends_with("now"));
        let of_its_own =
            specific.iter().find(|(_, pin)| pin.get("Package").is_some_and(|names| names_it(names, package)));
        let (file, pin) =
            of_its_own.or_else(|| general.iter().find(|(_, pin)| hides_security || keeps_all(pin)))?;
        Some(file.hold(HoldKind::AptPin, package.name, &pin.comment_with("Explanation")))
    };
    Ok(installed.iter().filter(|package| updates.pinned.contains(package.name)).filter_map(hold).collect())
}

/// Each name is a glob or a `/regex/`, and may be that of a source package or have an architecture.
fn names_it(names: &str, package: &Installed) -> bool {
    names.split_whitespace().any(|written| {
        let (pattern, name) =
            written.strip_prefix("src:").map_or((written, package.name), |source| (source, package.source));
        match pattern.strip_prefix('/').and_then(|rest| rest.rsplit_once('/')) {
            Some((regex, _)) => RegexBuilder::new(regex)
                .case_insensitive(true)
                .build()
                .is_ok_and(|regex| regex.is_match(name)),
            None => {
                let glob = Pattern::new(pattern.split(':').next().unwrap_or_default());
                glob.is_ok_and(|glob| {
                    glob.matches_with(name, MatchOptions { case_sensitive: false, ..MatchOptions::new() })
                })
            }
        }
    })
}

/// Each entry is a regular expression for the start of a name.
pub fn blacklist(root: &Root, installed: &[Installed]) -> Result<Vec<Hold>> {
    let files = files(root, "etc/apt/apt.conf", ".conf")?;
    if !files.iter().any(|file| file.text.to_lowercase().contains("package-blacklist")) {
        return Ok(Vec::new());
    }
    let dump = || Apt::of(root)?.run("apt-config", ["dump", "--format", "%f %v%n", "--", BLACKLIST]);
    let dumped = root.remembered("apt-blacklist", &["etc/apt"], dump)?;
    let mut holds = Vec::new();
    for (_, entry) in
        dumped.lines().filter_map(|line| line.split_once(' ')).filter(|(_, entry)| !entry.is_empty())
    {
        let Ok(regex) = RegexBuilder::new(&format!("^(?:{entry})")).build() else { continue };
        let place = files.iter().rev().find_map(|file| Some((file, comment_beside(entry, &file.text)?)));
        let Some((file, comment)) = place else { continue };
        let listed = installed.iter().filter(|package| regex.is_match(package.name));
        holds.extend(listed.map(|package| file.hold(HoldKind::UnattendedBlacklist, package.name, &comment)));
    }
    Ok(holds)
}

/// None if the file does not list the entry.
fn comment_beside(entry: &str, text: &str) -> Option<String> {
    let lines = comments::lines(text, &["//", "#", "/*"]);
    let mut from_the_list =
        lines.iter().skip_while(|line| !line.text.to_lowercase().contains("package-blacklist"));
    from_the_list.find_map(|line| {
        let (_, after) = line
            .text
            .split_once(&format!("\"{entry}\""))
            .or_else(|| line.text.split_once(&format!(" {entry};")))?;
        let at_the_end =
            ["//", "#", "/*"].iter().find_map(|marker| after.split_once(marker)).unwrap_or_default().1;
        Some(format!("{}{}", line.comment, at_the_end.trim()))
    })
}
