//! From directories to evidence, and from evidence to a snapshot.

pub mod ansible;
mod fault;
mod gather;
pub mod result;
pub mod stored;

use std::path::PathBuf;

pub use gather::{Detail, Options, Scripts, gather};

use crate::evidence::{Dialect, Evidence};
use crate::snapshot::{Origin, Snapshot};

/// What a dialect does with an entry of a directory.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Role {
    Data,
    Script,
    Ignored,
}

pub fn default_directories(dialect: Dialect) -> Vec<PathBuf> {
    match dialect {
        Dialect::Ansible | Dialect::Facter => vec![ansible::DIRECTORY.into()],
    }
}

pub fn interpret(evidence: Evidence, origin: Origin) -> Snapshot {
    let Evidence { dialect, uid, limits, directories, files } = evidence;
    let facts = match dialect {
        Dialect::Ansible | Dialect::Facter => {
            files.into_iter().map(|file| ansible::fact(file, &directories, limits)).collect()
        }
    };
    Snapshot { origin, dialect, uid, directories, facts, ..Snapshot::default() }
}
