//! Whether a host still runs something that an upgrade has replaced.

use anyhow::{Context, Result};

use super::root::Root;
use super::rpm::Installed;
use super::version;
use crate::parse::time;

const FLAGS: [&str; 2] = ["run/reboot-required", "run/reboot-needed"];
const NEED_A_REBOOT: [&str; 10] = [
    "kernel",
    "kernel-core",
    "kernel-default",
    "kernel-rt",
    "kernel-uek",
    "glibc",
    "systemd",
    "dbus",
    "dbus-broker",
    "linux-firmware",
];

/// Not every package leaves a flag, so its absence proves nothing.
pub fn is_pending(root: &Root, rpms: Option<&Installed>) -> Result<bool> {
    if FLAGS.iter().any(|flag| root.has(flag)) {
        return Ok(true);
    }
    let running = |path| {
        Ok::<_, anyhow::Error>(root.text(path)?.context("the root has no /proc to show what it runs")?.text)
    };
    if let Some(installed) = rpms {
        let Some(newest) = NEED_A_REBOOT
            .iter()
            .filter_map(|name| installed.get(*name))
            .map(|package| package.installed_at)
            .max()
        else {
            return Ok(false);
        };
        let booted = running("proc/stat")?.lines().find_map(|line| line.strip_prefix("btime ")?.parse().ok());
        return Ok(newest > time::from_second(booted.context("/proc/stat has no time of boot")?));
    }
    let kernels = root.paths_in("boot", |name| name.starts_with("vmlinuz-"))?;
    if kernels.is_empty() {
        return Ok(false);
    }
    let running = running("proc/sys/kernel/osrelease")?;
    let mut releases = kernels.iter().filter_map(|path| path.file_name()?.to_str()?.strip_prefix("vmlinuz-"));
    Ok(releases.any(|release| {
        flavour(release) == flavour(running.trim()) && version::is_newer(release, running.trim())
    }))
}

/// `["rt", "amd64"]` of `6.1.0-28-rt-amd64`. A host stays on its flavour, however new another is.
fn flavour(release: &str) -> Vec<&str> {
    release.split('-').filter(|part| part.starts_with(char::is_alphabetic)).collect()
}
