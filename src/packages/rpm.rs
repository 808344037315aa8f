//! What dnf, yum and zypper share. Even their queries lock and write, so they are run on a copy of the root.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::root::Root;
use super::state::SecurityUpdates;
use crate::parse::time;
use crate::sys::{clock, directory};

/// Debian's rpm keeps it in root's home.
pub const DATABASES: [&str; 3] = ["var/lib/rpm", "usr/lib/sysimage/rpm", "root/.rpmdb"];
/// The tools replace a larger file of metadata, and write into none but a database, so a link to it is enough.
const MOST_BYTES_COPIED: u64 = 1 << 20;
pub const NO_ADVISORIES: &str = "no repository says which updates are for security";

/// By name.
pub type Installed = BTreeMap<String, Package>;

#[derive(Deserialize, Serialize)]
pub struct Package {
    pub installed_at: Timestamp,
    /// `VERSION-RELEASE.ARCH`
    pub version: String,
}

#[derive(Deserialize, Serialize)]
pub struct Updates {
    pub security: SecurityUpdates,
    pub metadata_date: Option<Timestamp>,
    /// The newest version of each package that has a newer one, as `VERSION-RELEASE.ARCH`. For zypper it is empty.
    pub offered: BTreeMap<String, String>,
    /// The packages that the tool would upgrade, in spite of the locks and excludes that it reads itself.
    pub allowed: BTreeSet<String>,
    /// The packages of each of zypper's patches that is locked.
    pub locked_patches: BTreeMap<String, Vec<String>>,
}

impl Updates {
    /// The packages that have a newer version, and that the tool would not upgrade.
    pub fn stopped(&self) -> impl Iterator<Item = &str> {
        self.offered.keys().filter(|name| !self.allowed.contains(*name)).map(String::as_str)
    }
}

/// It is made when a tool first has to be asked.
pub struct RootCopy<'a> {
    pub root: &'a Root,
    directory: OnceCell<TempDir>,
}

impl<'a> RootCopy<'a> {
    pub fn of(root: &'a Root) -> Self {
        Self { root, directory: OnceCell::new() }
    }

    /// None if the root has no database.
    pub fn installed(&self) -> Result<Option<Installed>> {
        if self.database().is_empty() {
            return Ok(None);
        }
        let ask = || {
            let mut rpm = self.command("rpm")?;
            rpm.arg("--dbpath").arg(self.path()?.join(DATABASES[0])).args([
                "-qa",
                "--qf",
                "%{NAME} %{INSTALLTIME} %{VERSION}-%{RELEASE}.%{ARCH}\\n",
            ]);
            let package = |line: &str| {
                let [name, second, version] = Vec::from_iter(line.split(' '))[..] else { return None };
                let installed_at = time::from_second(second.parse().ok()?);
                Some((name.to_owned(), Package { installed_at, version: version.into() }))
            };
            let listed: Option<Vec<_>> = self.root.run(&mut rpm, &[0])?.1.lines().map(package).collect();
            let mut listed = listed.context("rpm printed something that is not understood")?;
            // Of several kernels, the newest counts.
            listed.sort_by_key(|(_, package)| package.installed_at);
            Ok(Installed::from_iter(listed))
        };
        Ok(Some(self.root.cached("rpm-installed", &DATABASES, ask)?)
            .filter(|installed| !installed.is_empty()))
    }

    fn database(&self) -> Vec<(PathBuf, fs::Metadata)> {
        let files = DATABASES.map(|path| self.root.files_below(&self.root.path.join(path), 0));
        files
            .into_iter()
            .max_by_key(|files| files.iter().map(|(_, file)| file.len()).sum::<u64>())
            .unwrap_or_default()
    }

    /// It has the database, and whatever has been added.
    pub fn path(&self) -> Result<&Path> {
        if self.directory.get().is_none() {
            let copy = directory::private("factsd-rpm-")?;
            let database = copy.path().join(DATABASES[0]);
            fs::create_dir_all(&database)?;
            fs::create_dir_all(copy.path().join("usr/lib/sysimage"))?;
            std::os::unix::fs::symlink("../../../var/lib/rpm", copy.path().join(DATABASES[1]))?;
            fs::write(copy.path().join(".rpmmacros"), "%_dbpath /var/lib/rpm\n")?;
            for (file, _) in self.database() {
                fs::copy(&file, database.join(file.file_name().unwrap_or_default()))
                    .with_context(|| format!("{} cannot be copied", file.display()))?;
            }
            self.directory.get_or_init(|| copy);
        }
        self.directory.get().map(TempDir::path).context("there is no copy")
    }

    /// Adds these files and directories of the root. The tools tell by its mtime whether a file is current.
    pub fn add(&self, paths: &[&str]) -> Result<()> {
        for (file, metadata) in
            paths.iter().flat_map(|path| self.root.files_below(&self.root.path.join(path), 0))
        {
            let copy = self.path()?.join(file.strip_prefix(&self.root.path)?);
            copy.parent().map(fs::create_dir_all).transpose()?;
            if metadata.len() > MOST_BYTES_COPIED && file.extension().is_none_or(|ending| ending != "sqlite")
            {
                std::os::unix::fs::symlink(&file, &copy)?;
            } else if let Ok(bytes) = fs::read(&file) {
                fs::write(&copy, bytes)?;
                File::open(&copy)?.set_modified(metadata.modified()?)?;
            }
        }
        Ok(())
    }

    pub fn command(&self, program: &str) -> Result<Command> {
        let mut command = Command::new(program);
        command.env("HOME", self.path()?).env("TMPDIR", self.path()?);
        Ok(command)
    }
}

/// A repository's cached metadata.
pub struct Metadata {
    pub fetched: Timestamp,
    pub has_advisories: bool,
}

/// The newest of the caches in these directories. None if none has an index.
pub fn metadata_in(root: &Root, directories: impl IntoIterator<Item = PathBuf>) -> Option<Metadata> {
    let read = |directory: PathBuf| {
        let index = root.text(directory.join("repomd.xml")).ok()??;
        // dnf touches another file of the directory when it finds that the index has not changed.
        let fetched = root.files_below(&directory, 5).iter().map(|(_, file)| clock::mtime(file)).max()?;
        Some(Metadata { fetched, has_advisories: index.text.contains("updateinfo") })
    };
    directories.into_iter().filter_map(read).max_by_key(|metadata| metadata.fetched)
}

/// When the oldest of the repositories that have advisories was fetched.
pub fn date_of_advisories<'a>(all: impl Iterator<Item = &'a Metadata>) -> Option<Timestamp> {
    all.filter(|metadata| metadata.has_advisories).map(|metadata| metadata.fetched).min()
}

/// `toy` of `toy-0:1.1-1.noarch`, or of yum's `0:toy-1.1-1.noarch`.
pub fn name_in(nevra: &str) -> &str {
    let name = nevra.rsplitn(3, '-').nth(2).unwrap_or(nevra);
    name.rsplit(':').next().unwrap_or(name)
}
