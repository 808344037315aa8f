//! What `setup`'s `gather_subset` and `filter` mean for local facts.

use anyhow::{Result, bail};
use glob::Pattern;

/// The names that `setup` accepts, besides `all`, `min` and `local`.
const OTHERS: &str = "all_ipv4_addresses all_ipv6_addresses apparmor architecture caps chroot cmdline date_time \
    default_ipv4 default_ipv6 devices distribution distribution_cpe_name distribution_major_version \
    distribution_release distribution_version dns effective_group_ids effective_user_id env facter \
    fibre_channel_wwn fips hardware interfaces is_chroot iscsi kernel kernel_version loadavg lsb machine \
    machine_id mounts network nvme ohai os_family pkg_mgr platform processor processor_cores processor_count \
    python python_version real_user_id selinux service_mgr ssh_host_key_dsa_public ssh_host_key_ecdsa_public \
    ssh_host_key_ed25519_public ssh_host_key_rsa_public ssh_host_pub_keys ssh_pub_keys system \
    system_capabilities system_capabilities_enforced systemd user user_dir user_gecos user_gid user_id \
    user_shell user_uid virtual virtualization_role virtualization_tech_guest virtualization_tech_host \
    virtualization_type";

pub struct Subset<'a> {
    pub has_local: bool,
    /// Asked for by name, and not this module's to give.
    pub others: Vec<&'a str>,
}

pub fn read(subset: &[String]) -> Result<Subset<'_>> {
    let has = |name: &str| subset.iter().any(|given| given == name);
    let named = subset
        .iter()
        .map(String::as_str)
        .filter(|name| !name.starts_with('!') && !["all", "min", "local"].contains(name));
    let others: Vec<&str> = named.collect();
    if let Some(bad) = others.iter().find(|name| OTHERS.split(' ').all(|known| known != **name)) {
        bail!(
            "Bad subset '{bad}' given to Ansible. gather_subset options allowed: all, local, min, {}",
            OTHERS.replace(' ', ", ")
        );
    }
    Ok(Subset { has_local: has("local") || !has("!min") && !has("!local"), others })
}

/// Whether `filter` keeps a top-level fact.
pub fn keeps(filter: &[String], key: &str) -> bool {
    filter.is_empty() || filter.iter().any(|pattern| selects(pattern, key))
}

/// `local` stands for `ansible_local` too.
fn selects(pattern: &str, key: &str) -> bool {
    let is_qualified = ["ansible_", "facter", "ohai"].iter().any(|prefix| pattern.starts_with(prefix));
    pattern.is_empty()
        || fnmatch(pattern, key)
        || !is_qualified && fnmatch(&format!("ansible_{pattern}"), key)
}

fn fnmatch(pattern: &str, key: &str) -> bool {
    // `**` has a meaning of its own in a glob, and none in Python's `fnmatch`.
    let mut characters: Vec<char> = pattern.chars().collect();
    characters.dedup_by(|one, other| *one == '*' && *other == '*');
    Pattern::new(&String::from_iter(characters)).is_ok_and(|pattern| pattern.matches(key))
}
