//! A file's owner, mode and time, as a survey stores them.

use std::fmt;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Stat {
    pub mode: Mode,
    pub uid: u32,
    pub gid: u32,
    /// None where no account has the id.
    pub user: Option<CompactString>,
    pub group: Option<CompactString>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub private_group: bool,
    pub mtime: Timestamp,
}

/// Permission bits, stored as octal text.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(try_from = "CompactString", into = "String")]
pub struct Mode(pub u32);

impl Stat {
    pub fn others_can_write(&self) -> bool {
        self.mode.everyone_writes() || self.mode.group_writes() && !self.private_group
    }

    /// For a directory: whether others can swap what is in it.
    pub fn others_can_replace(&self) -> bool {
        self.others_can_write() && !self.mode.is_sticky()
    }

    /// Root, or one of `owners`, which are names or ids.
    pub fn is_owned_by(&self, owners: &[String]) -> bool {
        let is_owner = |owner: &String| self.user.as_deref() == Some(owner) || owner.parse() == Ok(self.uid);
        self.uid == 0 || owners.iter().any(is_owner)
    }

    pub fn owner(&self) -> String {
        self.user.as_ref().map_or_else(|| format!("uid {}", self.uid), ToString::to_string)
    }

    pub fn group_name(&self) -> String {
        self.group.as_ref().map_or_else(|| format!("gid {}", self.gid), ToString::to_string)
    }
}

impl Mode {
    pub fn owner_executes(self) -> bool {
        self.0 & 0o100 != 0
    }

    pub fn anyone_executes(self) -> bool {
        self.0 & 0o111 != 0
    }

    pub fn group_writes(self) -> bool {
        self.0 & 0o020 != 0
    }

    pub fn everyone_reads(self) -> bool {
        self.0 & 0o004 != 0
    }

    pub fn everyone_writes(self) -> bool {
        self.0 & 0o002 != 0
    }

    pub fn everyone_executes(self) -> bool {
        self.0 & 0o001 != 0
    }

    /// Only before the file's type has been masked off.
    pub fn is_directory(self) -> bool {
        self.0 & 0o170_000 == 0o040_000
    }

    pub fn is_sticky(self) -> bool {
        self.0 & 0o1000 != 0
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:04o}", self.0)
    }
}

impl From<Mode> for String {
    fn from(mode: Mode) -> Self {
        mode.to_string()
    }
}

impl TryFrom<CompactString> for Mode {
    type Error = std::num::ParseIntError;

    fn try_from(octal: CompactString) -> Result<Self, Self::Error> {
        u32::from_str_radix(&octal, 8).map(Self)
    }
}
