//! apt's pins, and the blacklist of unattended-upgrades. apt says what they do, and their files say where and why.

use anyhow::Result;
use glob::{MatchOptions, Pattern};
use regex_lite::RegexBuilder;

use super::apt::{Apt, Updates, mentions_security};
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
        all.iter().partition(|(_, pin)| pin.words("Package") == ["*"]);
    let general_with =
        |is_it: fn(&str) -> bool| general.iter().find(|(_, pin)| pin.get("Pin").is_some_and(is_it));
    let hold = |package: &Installed| {
        let hides_security = updates.security.as_ref().is_ok_and(|waiting| waiting.contains(package.name));
        let of_its_own =
            specific.iter().find(|(_, pin)| pin.words("Package").iter().any(|name| names_it(name, package)));
        let of_all = general_with(|pin| pin.ends_with("now"));
        let of_an_archive = general_with(mentions_security).or(general.first()).filter(|_| hides_security);
        // apt understands more patterns than `names_it` does, and has said that some pin holds this package.
        let any_other = specific.first().filter(|_| general.is_empty());
        let (file, pin) = of_its_own.or(of_all).or(of_an_archive).or(any_other)?;
        Some(file.hold(HoldKind::AptPin, package.name, &pin.comment))
    };
    Ok(installed.iter().filter(|package| updates.pinned.contains(package.name)).filter_map(hold).collect())
}

/// The name is a glob or a `/regex/`, and may be that of a source package or have an architecture.
fn names_it(written: &str, package: &Installed) -> bool {
    let (pattern, name) =
        written.strip_prefix("src:").map_or((written, package.name), |source| (source, package.source));
    if let Some((regex, _)) = pattern.strip_prefix('/').and_then(|rest| rest.rsplit_once('/')) {
        return RegexBuilder::new(regex)
            .case_insensitive(true)
            .build()
            .is_ok_and(|regex| regex.is_match(name));
    }
    let in_any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    Pattern::new(pattern.split(':').next().unwrap_or_default())
        .is_ok_and(|glob| glob.matches_with(name, in_any_case))
}

/// Each entry is a regular expression for the start of a name.
pub fn blacklist(root: &Root, installed: &[Installed]) -> Result<Vec<Hold>> {
    let files = files(root, "etc/apt/apt.conf", ".conf")?;
    if !files.iter().any(|file| file.text.to_lowercase().contains("package-blacklist")) {
        return Ok(Vec::new());
    }
    let dump = || Apt::of(root)?.run("apt-config", ["dump", "--format", "%f %v%n", "--", BLACKLIST]);
    let dumped = root.cached("apt-blacklist", &["etc/apt"], dump)?;
    let mut holds = Vec::new();
    for (_, entry) in
        dumped.lines().filter_map(|line| line.split_once(' ')).filter(|(_, entry)| !entry.is_empty())
    {
        let place = files.iter().rev().find_map(|file| Some((file, comment_beside(entry, &file.text)?)));
        let Some((file, comment)) = place else { continue };
        let listed = match RegexBuilder::new(&format!("^(?:{entry})")).build() {
            Ok(regex) => {
                installed.iter().map(|package| package.name).filter(|name| regex.is_match(name)).collect()
            }
            // Python's expressions can do more, such as look ahead, so the entry is listed as it is written.
            Err(_) => vec![entry],
        };
        holds.extend(listed.iter().map(|name| file.hold(HoldKind::UnattendedBlacklist, name, &comment)));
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
