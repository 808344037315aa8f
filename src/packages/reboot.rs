//! Whether a host still runs something that an upgrade has replaced.

use anyhow::{Context, Result};

use super::root::Root;
use super::rpm::Installed;
use crate::parse::time;

const FLAGS: [&str; 3] = ["run/reboot-required", "var/run/reboot-required", "run/reboot-needed"];
const NEED_A_REBOOT: [&str; 9] = [
    "kernel",
    "kernel-core",
    "kernel-default",
    "kernel-rt",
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
        let Some(newest) = NEED_A_REBOOT.iter().filter_map(|name| installed.get(*name)).max() else {
            return Ok(false);
        };
        let booted = running("proc/stat")?.lines().find_map(|line| line.strip_prefix("btime ")?.parse().ok());
        return Ok(*newest > time::from_second(booted.context("/proc/stat has no time of boot")?));
    }
    let kernels = root.paths_in("boot", |name| name.starts_with("vmlinuz-"))?;
    let Some(newest) = kernels.iter().filter_map(|path| path.file_name()?.to_str()).map(numbers_in).max()
    else {
        return Ok(false);
    };
    Ok(newest > numbers_in(&running("proc/sys/kernel/osrelease")?))
}

/// `[6, 1, 0, 28]` of `vmlinuz-6.1.0-28-amd64`.
fn numbers_in(version: &str) -> Vec<u64> {
    version.trim().split(['.', '-', '+']).filter_map(|part| part.parse().ok()).collect()
}
