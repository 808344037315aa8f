//! What apt's cached metadata offers. Its table of versions shows the updates that holds and pins hide.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::dpkg::{self, Installed};
use super::root::{Root, TextFile};
use super::state::SecurityUpdates;
use crate::parse::date;
use crate::sys::directory;

const LISTS: &str = "var/lib/apt/lists";
const WITHOUT_PINS: [&str; 2] =
    ["-oDir::Etc::Preferences=/dev/null", "-oDir::Etc::PreferencesParts=/dev/null"];

#[derive(Deserialize, Serialize)]
pub struct Updates {
    pub security: SecurityUpdates,
    pub metadata_date: Option<Timestamp>,
    /// The packages that would be upgraded if there were no pins.
    pub pinned: BTreeSet<String>,
}

/// apt's tools, set to read a root and to write only in a temporary directory.
pub struct Apt<'a> {
    root: &'a Root,
    scratch: TempDir,
}

/// One package in the output of `apt-cache policy`.
#[derive(Default)]
struct Versions<'a> {
    package: &'a str,
    candidate: &'a str,
    /// Those that are newer than the installed one, and the archives that have them.
    newer: Vec<&'a str>,
    archives: Vec<&'a str>,
    is_past_installed: bool,
}

impl<'a> Apt<'a> {
    pub fn of(root: &'a Root) -> Result<Self> {
        let scratch = directory::private("factsd-apt-")?;
        let (path, cache) = (root.path.display(), scratch.path().display());
        let settings = format!("Dir \"{path}\";\nDir::State::status \"{path}/{}\";\n", dpkg::STATUS);
        std::fs::write(format!("{cache}/apt.conf"), settings)?;
        Ok(Self { root, scratch })
    }

    pub fn run<'w>(&self, program: &str, arguments: impl IntoIterator<Item = &'w str>) -> Result<String> {
        let mut command = Command::new(program);
        command.env("APT_CONFIG", self.scratch.path().join("apt.conf"));
        command.arg(format!("-oDir::Cache::pkgcache={}/cache", self.scratch.path().display()));
        Ok(self.root.run(command.arg("-oDir::Cache::srcpkgcache=").args(arguments), &[0])?.1)
    }

    fn policy<'w>(&self, options: &[&'w str], packages: impl IntoIterator<Item = &'w str>) -> Result<String> {
        self.run("apt-cache", options.iter().copied().chain(["policy", "--"]).chain(packages))
    }

    /// apt passes in silence over a source whose lists it has never fetched.
    fn unfetched_security_suite(&self) -> Result<Option<String>> {
        let format = "$(FILENAME)\t$(REPO_URI)\t$(RELEASE)";
        let listed = self.run("apt-get", ["indextargets", "--no-release-info", "--format", format])?;
        let fetched = self.root.paths_in(LISTS, |_| true)?;
        let mut sources = BTreeMap::<_, bool>::new();
        for (list, source) in listed.lines().filter_map(|line| line.split_once('\t')) {
            // A list may be stored compressed, under a longer name.
            let name = list.rsplit('/').next().unwrap_or_default();
            *sources.entry(source).or_default() |=
                fetched.iter().any(|path| path.to_string_lossy().contains(name));
        }
        let missing =
            sources.into_iter().find(|(source, is_fetched)| !is_fetched && mentions_security(source));
        Ok(missing.map(|(source, _)| {
            source.trim_end_matches("\t./").rsplit('\t').next().unwrap_or_default().into()
        }))
    }

    fn updates(&self, installed: &[Installed]) -> Result<Updates> {
        let listed = self.policy(&[], [])?;
        let archives = archives_in(&listed)?;
        ensure!(!archives.is_empty(), "apt has no metadata; `apt-get update` fetches it");
        let names: Vec<String> =
            installed.iter().map(|package| format!("{}:{}", package.name, package.architecture)).collect();
        let table = self.policy(&[], names.iter().map(String::as_str))?;
        let all = versions_in(&table);
        ensure!(all.len() >= names.len(), "apt-cache does not list every installed package");

        let is_security = |archive: &&str| archives.get(archive) == Some(&true);
        let waiting = all.iter().filter(|versions| versions.archives.iter().any(is_security));
        let security = match self.unfetched_security_suite()? {
            Some(suite) => Err(format!("apt has no metadata of {suite}; `apt-get update` fetches it")),
            None if archives.values().any(|is| *is) => Ok(waiting.map(Versions::name).collect()),
            None => Err("no archive is marked as one of security updates".into()),
        };
        let not_upgraded =
            all.iter().filter(|versions| !versions.newer.is_empty() && !versions.is_upgraded());
        let not_upgraded: Vec<&str> = not_upgraded.map(|versions| versions.package).collect();
        let unpinned =
            if not_upgraded.is_empty() { String::new() } else { self.policy(&WITHOUT_PINS, not_upgraded)? };
        let pinned = versions_in(&unpinned)
            .iter()
            .filter(|versions| versions.is_upgraded())
            .map(Versions::name)
            .collect();
        Ok(Updates { security, metadata_date: metadata_date(self.root)?, pinned })
    }
}

pub fn updates(root: &Root, installed: &[Installed]) -> Result<Updates> {
    root.cached("apt-updates", &[dpkg::STATUS, LISTS, "etc/apt"], || Apt::of(root)?.updates(installed))
}

/// Each archive that has a list, with whether it is one of security updates. Ubuntu lists the archives that need a
/// subscription too, at the lowest priority, and they offer nothing.
fn archives_in(listed: &str) -> Result<HashMap<&str, bool>> {
    let files = listed
        .strip_prefix("Package files:")
        .context("apt-cache printed something that is not understood")?;
    let lines: Vec<&str> =
        files.lines().map(str::trim).take_while(|line| *line != "Pinned packages:").collect();
    let archive = |index: usize| {
        let (priority, name) =
            lines[index].split_once(' ').filter(|(_, name)| name.ends_with(" Packages"))?;
        let release = lines.get(index + 1).and_then(|next| next.strip_prefix("release ")).unwrap_or_default();
        Some((name, priority.parse::<i32>().ok()? > i16::MIN.into() && mentions_security(release)))
    };
    Ok((0..lines.len()).filter_map(archive).collect())
}

pub fn mentions_security(text: &str) -> bool {
    text.split(|character: char| !character.is_alphabetic()).any(|word| word.eq_ignore_ascii_case("security"))
}

/// apt lists the newest version first, and marks the installed one with `***`.
fn versions_in(table: &str) -> Vec<Versions<'_>> {
    let mut all = Vec::<Versions>::new();
    for line in table.lines() {
        if let Some(package) = line.strip_suffix(':').filter(|name| !name.contains(' ')) {
            all.push(Versions { package, ..Versions::default() });
            continue;
        }
        let Some(versions) = all.last_mut().filter(|versions| !versions.is_past_installed) else { continue };
        match line.trim().split_once(' ').unwrap_or_default() {
            ("Candidate:", version) => versions.candidate = version,
            ("***", _) => versions.is_past_installed = true,
            (_, archive) if archive.ends_with(" Packages") => versions.archives.push(archive),
            (version, priority)
                if priority.split(' ').next().is_some_and(|number| number.parse::<i32>().is_ok()) =>
            {
                versions.newer.push(version)
            }
            _ => {}
        }
    }
    all.retain(|versions| versions.is_past_installed);
    all
}

impl Versions<'_> {
    /// Without its architecture.
    fn name(&self) -> String {
        self.package.split(':').next().unwrap_or_default().into()
    }

    fn is_upgraded(&self) -> bool {
        self.newer.contains(&self.candidate)
    }
}

/// That of the newest archive of security updates. The others may not have changed for months.
fn metadata_date(root: &Root) -> Result<Option<Timestamp>> {
    let date_of = |release: &TextFile| {
        let field = |name: &str| release.text.lines().find_map(|line| line.strip_prefix(name));
        let is_security =
            ["Origin:", "Label:", "Suite:", "Codename:"].into_iter().filter_map(field).any(mentions_security);
        is_security.then(|| {
            field("Date:").and_then(|written| date::earliest(written, None)).unwrap_or(release.mtime)
        })
    };
    Ok(root.texts_in(LISTS, |name| name.ends_with("Release"))?.iter().filter_map(date_of).max())
}
