//! User and group names. A static glibc crashes in `getpwuid`, so this reads the files, then asks `getent`.

use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;

use super::process::{self, Ending};

/// One line of `passwd` or `group`, split at its colons.
type Record = Vec<String>;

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
        let user = self.user(uid).filter(|_| uid != 0);
        user.zip(self.record("group", gid)).is_some_and(|(user, group)| {
            group[0] == user && group.get(3).is_some_and(|members| members.is_empty() || *members == user)
        })
    }

    fn record(&mut self, database: &'static str, id: u32) -> Option<&Record> {
        self.known.entry((database, id)).or_insert_with(|| look_up(database, &id.to_string(), 2)).as_ref()
    }
}

/// A user's home directory, by name or else the running user's.
pub fn home(name: Option<&str>) -> Option<String> {
    let uid = nix::unistd::geteuid().to_string();
    look_up("passwd", name.unwrap_or(&uid), if name.is_some() { 0 } else { 2 })?.get(5).cloned()
}

/// The record that has `key` in this column.
fn look_up(database: &str, key: &str, column: usize) -> Option<Record> {
    let find = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes);
        let line = text.lines().find(|line| line.split(':').nth(column) == Some(key))?;
        Some(line.split(':').map(String::from).collect())
    };
    find(&std::fs::read(format!("/etc/{database}")).unwrap_or_default()).or_else(|| {
        let asked = process::run(
            Command::new("getent").args([database, "--", key]),
            Duration::from_secs(10),
            1 << 20,
        )
        .ok()?;
        match asked.ending {
            Ending::Exited(0 | 2) => find(&asked.stdout),
            // A directory service that does not answer has not said that the account is gone.
            _ => Some(vec![key.to_owned()]),
        }
    })
}
