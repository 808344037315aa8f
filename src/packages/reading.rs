//! Reads a root's patch state. A part that cannot be read is left out with its cause, and costs no other part.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use super::root::{Root, TextFile};
use super::rpm::{Installed, RootCopy};
use super::state::{Hold, Part, PatchState, SecurityUpdates};
use super::{apt, apt_holds, dnf, dnf_holds, dnf_logs, dpkg, log, reboot, zypper};
use crate::parse::secret;

/// For all the tools together, unless the time for a script is shorter.
const TIME_LIMIT: Duration = Duration::from_secs(30);
const LOGS: [(&str, log::Format); 5] = [
    ("var/log/dpkg.log", dpkg::events),
    ("var/log/dnf.rpm.log", dnf_logs::events_of_dnf4),
    ("var/log/dnf5.log", dnf_logs::events_of_dnf5),
    ("var/log/yum.log", dnf_logs::events_of_yum),
    ("var/log/zypp/history", zypper::events),
];
const SIGNS_OF_RPM: [&str; 5] = ["etc/dnf", "etc/yum", "etc/yum.conf", dnf::REPOSITORIES, "etc/zypp"];
/// The parts that need the list of installed packages.
const OF_PACKAGES: &[Part] = &[Part::Holds, Part::PendingSecurity, Part::RebootPending];

struct Reading<'a> {
    root: &'a Root,
    state: PatchState,
}

/// The tools' answers are kept in `cache_directory`, which must be private, until what they depend on changes.
pub fn read(root: &Path, timeout: Duration, cache_directory: Option<PathBuf>) -> PatchState {
    let path = std::path::absolute(root).unwrap_or_else(|_| root.into());
    let root = Root { path, deadline: Instant::now() + timeout.min(TIME_LIMIT), cache_directory };
    let mut reading = Reading { root: &root, state: PatchState::default() };
    reading.read_logs();
    let rpms = reading.read_packages();
    if reading.state.is_read(Part::RebootPending) {
        reading.state.reboot_pending =
            reading.attempt(Part::RebootPending, reboot::is_pending(&root, rpms.as_ref()));
    }

    // A package may be installed for two architectures, and several entries may name it.
    let mut seen = HashSet::new();
    reading.state.holds.retain(|hold| seen.insert((hold.kind, hold.package.clone())));
    reading.state
}

impl Reading<'_> {
    fn attempt<T>(&mut self, part: Part, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.note_unread(&[part], &error)).ok()
    }

    fn note_unread(&mut self, parts: &[Part], error: &anyhow::Error) {
        for part in parts {
            self.state
                .unread
                .entry(*part)
                .or_insert_with(|| secret::masked_prose(&format!("{error:#}")).into());
        }
    }

    fn add_holds(&mut self, holds: Result<Vec<Hold>>) {
        let holds = self.attempt(Part::Holds, holds);
        self.state.holds.extend(holds.into_iter().flatten());
    }

    fn set_pending(&mut self, security: SecurityUpdates, metadata_date: Option<Timestamp>) {
        self.state.pending_security =
            self.attempt(Part::PendingSecurity, security.map_err(anyhow::Error::msg));
        self.state.metadata_date = metadata_date;
    }

    /// With one file unread, the last upgrade may be missing.
    fn read_logs(&mut self) {
        let logs: Result<Vec<_>> =
            LOGS.iter().map(|(log, format)| log::read(self.root, log, *format)).collect();
        let Some(logs) = self.attempt(Part::LastPatched, logs) else { return };
        log::add_to(&mut self.state, logs.into_iter().flatten().collect());
        if self.state.log_since.is_none() {
            self.note_unread(&[Part::LastPatched], &anyhow!("no package log has an entry"));
        }
    }

    /// Returns the installed packages if they are rpm's.
    fn read_packages(&mut self) -> Option<Installed> {
        let root = self.root;
        match root.text(dpkg::STATUS) {
            Ok(Some(status)) if !status.text.trim().is_empty() => self.read_apt(&status),
            Ok(_) if SIGNS_OF_RPM.iter().any(|path| root.has(path)) => return self.read_rpm(),
            Ok(_) => self.note_unread(
                OF_PACKAGES,
                &anyhow!("there is no apt, dnf, yum or zypper in {}", root.path.display()),
            ),
            Err(error) => self.note_unread(OF_PACKAGES, &error),
        }
        None
    }

    fn read_apt(&mut self, status: &TextFile) {
        let (root, installed) = (self.root, dpkg::installed(&status.text));
        self.add_holds(Ok(dpkg::holds(status, &installed)));
        self.add_holds(apt_holds::blacklist(root, &installed));
        match apt::updates(root, &installed) {
            Ok(updates) => {
                self.add_holds(apt_holds::pins(root, &installed, &updates));
                self.set_pending(updates.security, updates.metadata_date);
            }
            // Only apt can say what a pin does.
            Err(error) if apt_holds::has_pins(root).unwrap_or(true) => {
                self.note_unread(&[Part::Holds, Part::PendingSecurity], &error)
            }
            Err(error) => self.note_unread(&[Part::PendingSecurity], &error),
        }
    }

    fn read_rpm(&mut self) -> Option<Installed> {
        let (root, copy) = (self.root, RootCopy::of(self.root));
        let installed = copy.installed().map_err(|error| self.note_unread(OF_PACKAGES, &error));
        let installed = installed.ok().flatten();
        let is_suse =
            root.paths_in(zypper::REPOSITORIES, |_| true).is_ok_and(|repositories| !repositories.is_empty());
        let updates = match installed {
            Some(_) if is_suse => zypper::updates(&copy),
            Some(_) => dnf::updates(&copy),
            None => Err(anyhow!("rpm's database has no packages")),
        };
        let of_dnf = dnf_holds::read(root, installed.as_ref(), updates.as_ref().ok());
        let depends_on_updates = of_dnf.as_ref().is_ok_and(|holds| holds.depends_on_updates);
        self.add_holds(of_dnf.map(|holds| holds.found));
        self.add_holds(zypper::locks(root, installed.as_ref(), updates.as_ref().ok()));
        match updates {
            Ok(updates) => self.set_pending(updates.security, updates.metadata_date),
            Err(error) if depends_on_updates => {
                self.note_unread(&[Part::Holds, Part::PendingSecurity], &error)
            }
            Err(error) => self.note_unread(&[Part::PendingSecurity], &error),
        }
        installed
    }
}

/// Where a dialect keeps its facts, under this root.
pub fn fact_paths_in_root(root: &Path, directories: Vec<PathBuf>) -> Vec<PathBuf> {
    directories.iter().map(|directory| root.join(directory.strip_prefix("/").unwrap_or(directory))).collect()
}
