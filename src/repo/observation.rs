//! What following a play shows about a task, beyond the facts that it deploys.

use super::document::Place;
use super::settings::Enforced;
use crate::facts::stat::Mode;

pub struct Observation {
    pub place: Place,
    pub what: Observed,
}

#[derive(Clone, Eq, Hash, PartialEq)]
pub enum Observed {
    /// It removes the directory, or every fact in it.
    Erases {
        path: String,
        is_conditional: bool,
    },
    /// The directory as the play leaves it.
    Directory {
        path: String,
        mode: Option<Mode>,
        owner: Option<String>,
    },
    /// It gives every file in the directory an execute bit, and the play has no data there.
    ExecutesAll {
        path: String,
    },
    /// It puts a fact in a directory that no play gathers from.
    Misplaced {
        name: String,
        directory: String,
    },
    GathersFromFile {
        path: String,
    },
    /// From a directory that is nearly the usual one, and that no play deploys to.
    GathersElsewhere {
        directory: String,
    },
    ReadsBeforeGather {
        key: String,
        /// None if nothing has gathered any fact.
        written_at: Option<String>,
    },
    /// None if the guard's result is not even registered.
    UnusedGuard {
        register: Option<String>,
    },
    UnguardedChange(Change, Enforced),
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Change {
    Upgrade,
    Reboot,
}
