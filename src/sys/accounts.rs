//! User and group names. A static glibc crashes in `getpwuid`, so this reads the files, then asks `getent`.

use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;

use super::process::{self, Ending};

/// One line of `passwd` or `group`, split at its colons.
type Record = Vec<String>;

const NAME_COLUMN: usize = 0;
const ID_COLUMN: usize = 2;
const MEMBERS_COLUMN: usize = 3;
const HOME_COLUMN: usize = 5;

#[derive(Default)]
pub struct Accounts {
    known: HashMap<(&'static str, u32), Option<Record>>,
}

impl Accounts {
    pub fn user(&mut self, uid: u32) -> Option<String> {
        self.record("passwd", uid)?.first().cloned()
    }

    pub fn group(&mut self, gid: u32) -> Option<String> {
        self.record("group", gid)?.first().cloned()
    }

    /// Whether the group is an ordinary user's own, with nobody else in it, as `useradd` makes.
    pub fn is_private_group(&mut self, uid: u32, gid: u32) -> bool {
        let Some(user) = self.user(uid).filter(|_| uid != 0) else { return false };
        let Some(group) = self.record("group", gid) else { return false };
        let has_no_others =
            group.get(MEMBERS_COLUMN).is_some_and(|members| members.is_empty() || *members == user);
        group[NAME_COLUMN] == user && has_no_others
    }

    fn record(&mut self, database: &'static str, id: u32) -> Option<&Record> {
        self.known
            .entry((database, id))
            .or_insert_with(|| look_up(database, &id.to_string(), ID_COLUMN))
            .as_ref()
    }
}

pub fn own_uid() -> u32 {
    nix::unistd::geteuid().as_raw()
}

/// The running user's name or, under `sudo`, that of the person behind it.
pub fn caller() -> String {
    let behind_sudo = std::env::var("SUDO_USER").ok().filter(|name| !name.is_empty());
    behind_sudo
        .or_else(|| Accounts::default().user(own_uid()))
        .unwrap_or_else(|| format!("uid {}", own_uid()))
}

pub fn host_name() -> String {
    nix::unistd::gethostname().map_or_else(|_| "localhost".into(), |name| name.to_string_lossy().into())
}

pub fn own_home() -> Option<String> {
    let from_account = || look_up("passwd", &own_uid().to_string(), ID_COLUMN)?.get(HOME_COLUMN).cloned();
    std::env::var("HOME").ok().or_else(from_account)
}

pub fn home_of(user: &str) -> Option<String> {
    look_up("passwd", user, NAME_COLUMN)?.get(HOME_COLUMN).cloned()
}

/// The record that has `key` in this column.
fn look_up(database: &str, key: &str, column: usize) -> Option<Record> {
    let find = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes);
        let line = text.lines().find(|line| line.split(':').nth(column) == Some(key))?;
        Some(line.split(':').map(String::from).collect())
    };
    if let Some(record) = find(&std::fs::read(format!("/etc/{database}")).unwrap_or_default()) {
        return Some(record);
    }
    let mut getent = Command::new("getent");
    let asked = process::run(getent.args([database, "--", key]), Duration::from_secs(10), 1 << 20).ok()?;
    match asked.ending {
        Ending::Exited(0 | 2) => find(&asked.stdout),
        // A directory service that does not answer has not said that the account is gone.
        _ => Some(vec![key.to_owned()]),
    }
}
