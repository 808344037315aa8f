//! From directories to evidence, and from evidence to a snapshot.

pub mod ansible;
mod custom;
mod facter;
mod fault;
mod flat;
mod gather;
pub mod result;
mod script;
pub mod stored;
mod sysinspect;

use std::path::PathBuf;

pub use gather::{Detail, Options, Scripts, first_line, gather, gather_file, is_trusted};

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
        Dialect::Ansible => vec![ansible::DIRECTORY.into()],
        Dialect::Facter => facter::directories(),
        Dialect::Sysinspect => vec![sysinspect::ROOT.into()],
    }
}

pub fn interpret(evidence: Evidence, origin: Origin) -> Snapshot {
    let Evidence { dialect, uid, limits, directories, files } = evidence;
    let fact = match dialect {
        Dialect::Ansible => ansible::fact,
        Dialect::Facter => facter::fact,
        Dialect::Sysinspect => sysinspect::fact,
    };
    let mut facts: Vec<_> = files.into_iter().map(|file| fact(file, &directories, limits)).collect();
    if dialect != Dialect::Ansible {
        flat::note_overrides(&mut facts, &directories);
    }
    Snapshot { origin, dialect, uid, directories, facts, ..Snapshot::default() }
}
