//! The cached updates of dnf 4, dnf 5 and yum 3.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::comments;
use super::root::{Root, TextFile};
use super::rpm::{self, DATABASES, Metadata, NO_ADVISORIES, RootCopy, Updates};

pub const REPOSITORIES: &str = "etc/yum.repos.d";
const CACHES: [&str; 3] = ["var/cache/dnf", "var/cache/libdnf5", "var/cache/yum"];
/// It leaves out the files of versionlock, so that the updates which they hide are listed.
const SETTINGS: [&str; 7] = [
    REPOSITORIES,
    "etc/dnf/dnf.conf",
    "etc/dnf/vars",
    "etc/dnf/modules.d",
    "etc/yum.conf",
    "etc/yum/vars",
    "etc/os-release",
];
const UPDATES_WAIT: i32 = 100;

/// One line of `check-update`.
struct Update {
    /// `VERSION-RELEASE.ARCH`
    version: String,
    repository: String,
}

/// Otherwise it is yum 3.
pub fn is_dnf(root: &Root) -> bool {
    root.has("etc/dnf") || root.has(CACHES[0])
}

/// Where both exist, yum.conf is a link to dnf.conf, or is not read.
pub fn main_settings(root: &Root) -> Result<Option<TextFile>> {
    Ok(root.text("etc/dnf/dnf.conf")?.or(root.text("etc/yum.conf")?))
}

pub fn updates(copy: &RootCopy) -> Result<Updates> {
    let main = main_settings(copy.root)?;
    let settings = comments::settings(main.as_ref().map_or("", |file| &file.text));
    // yum's is often `/var/cache/yum/$basearch/$releasever`.
    let own =
        comments::setting(&settings, "main", "cachedir").and_then(|setting| setting.value.split('$').next());
    let own = own.map(|path| path.trim_matches('/')).filter(|path| !path.is_empty() && !path.contains(".."));
    let caches = Vec::from_iter(own.filter(|path| !CACHES.contains(path)).into_iter().chain(CACHES));
    copy.root.cached("dnf-updates", &[&SETTINGS[..], &caches, &DATABASES].concat(), || ask(copy, &caches))
}

fn ask(copy: &RootCopy, caches: &[&str]) -> Result<Updates> {
    let metadata = metadata(copy.root, caches)?;
    let metadata_date = rpm::date_of_advisories(metadata.values());
    copy.add(&[&SETTINGS[..], caches].concat())?;
    let no_excludes =
        if is_dnf(copy.root) { "--setopt=disable_excludes=all,*" } else { "--disableexcludes=all" };
    let offered = check_update(copy, &[no_excludes])?;
    let lacks_advisories =
        |name: &&String| metadata.get(*name).is_some_and(|metadata| !metadata.has_advisories);
    let silent = offered.values().map(|update| &update.repository).find(lacks_advisories);
    let waiting = metadata_date.map(|_| check_update(copy, &["--security", no_excludes])).transpose()?;
    let security = match (waiting, silent) {
        (None, _) => Err(NO_ADVISORIES.into()),
        (Some(waiting), Some(name)) if waiting.is_empty() => {
            Err(format!("the repository {name} has updates, and does not say which are for security"))
        }
        (Some(waiting), _) => Ok(waiting.into_keys().collect()),
    };
    Ok(Updates {
        security,
        metadata_date,
        offered: offered.into_iter().map(|(name, update)| (name, update.version)).collect(),
        allowed: check_update(copy, &[])?.into_keys().collect(),
        locked_patches: BTreeMap::new(),
    })
}

fn check_update(copy: &RootCopy, options: &[&str]) -> Result<BTreeMap<String, Update>> {
    let program = if is_dnf(copy.root) { "dnf" } else { "yum" };
    let mut command = copy.command(program)?;
    command.args(["-C", "-q", "--noplugins", "--setopt=*.skip_if_unavailable=0", "--installroot"]);
    command.arg(copy.path()?).arg("check-update").args(options);
    let (status, listed) = copy.root.run(&mut command, &[0, UPDATES_WAIT])?;
    let updates = updates_in(&listed);
    // With nothing to list it is silent, or says something like "No security updates needed".
    let says_none = listed.trim().is_empty() || listed.to_lowercase().contains("update");
    let is_understood = if status == UPDATES_WAIT { !updates.is_empty() } else { says_none };
    ensure!(is_understood, "{program} printed something that is not understood");
    Ok(updates)
}

/// That of each enabled repository. With one missing, dnf may pass it over and say that nothing waits.
fn metadata(root: &Root, caches: &[&str]) -> Result<BTreeMap<String, Metadata>> {
    let files = root.texts_in(REPOSITORIES, |name| name.ends_with(".repo"))?;
    let enabled: Vec<&str> = files
        .iter()
        .flat_map(|file| comments::enabled_repositories(&comments::settings(&file.text)))
        .collect();
    ensure!(!enabled.is_empty(), "no repository is enabled in {REPOSITORIES}");
    let cached = caches.iter().flat_map(|cache| root.files_below(&root.path.join(cache), 0));
    let indexes: Vec<PathBuf> =
        cached.map(|(path, _)| path).filter(|path| path.ends_with("repomd.xml")).collect();
    let of_repository = |name: &str| {
        // dnf adds a hash of the address to the name.
        let is_its = |part: &OsStr| {
            let part = part.to_string_lossy();
            part == name || part.rsplit_once('-').is_some_and(|(stem, hash)| stem == name && hash.len() == 16)
        };
        let its_own = indexes.iter().filter(|path| path.iter().rev().take(3).any(is_its));
        let metadata = rpm::metadata_in(root, its_own.filter_map(|index| index.parent().map(PathBuf::from)));
        let missing = || format!("the repository {name} has no cached metadata; `dnf makecache` fetches it");
        Ok((name.into(), metadata.with_context(missing)?))
    };
    enabled.into_iter().map(of_repository).collect()
}

/// `toy.noarch 1.1-1 updates`, which a long name may break over two lines.
fn updates_in(listed: &str) -> BTreeMap<String, Update> {
    let lines = listed.lines().take_while(|line| !line.to_lowercase().starts_with("obsoleting"));
    let is_a_notice = |line: &&str| line.split_whitespace().count() > 3 || line.ends_with(':');
    let words: Vec<&str> = lines.filter(|line| !is_a_notice(line)).flat_map(str::split_whitespace).collect();
    let update = |words: &[&str]| {
        let ((name, architecture), version) = (words[0].rsplit_once('.')?, words[1].rsplit(':').next()?);
        let is_a_version = version.starts_with(|first: char| first.is_ascii_digit()) && version.contains('-');
        let update = Update { version: format!("{version}.{architecture}"), repository: words[2].into() };
        is_a_version.then(|| (name.into(), update))
    };
    words.windows(3).filter_map(update).collect()
}
