//! Everything in which one dialect differs from another.

use std::path::{Path, PathBuf};

use crate::facts::evidence::{Directory, File, Outcome};
use crate::facts::options::Options;
use crate::facts::snapshot::Fact;
use crate::facts::stat::Mode;
use crate::parse::document::Limits;
use crate::parse::value::Node;

pub struct Descriptor {
    /// Where a module puts these facts in `ansible_facts`.
    pub fact_key: &'static str,
    /// How the name of a file of static facts ends.
    pub data_suffix: &'static str,
    pub layout: Layout,
    /// Whether its files are layers, which are meant to override one another.
    pub has_layers: bool,
    pub default_directories: fn() -> Vec<PathBuf>,
    /// Those that would be among the defaults if root were running.
    pub roots_directories: &'static [&'static str],
    /// From the paths that a user gives to the directories to read, of which a later one wins.
    pub in_reading_order: fn(&[PathBuf]) -> Vec<PathBuf>,
    /// A file that is read after the others of its directory, whatever their names.
    pub read_last: Option<&'static str>,
    pub role: fn(&Path, Mode) -> Role,
    pub run_script: fn(&Path, &Options) -> Outcome,
    /// The facts that come from no directory.
    pub other_sources: fn(KnownSoFar, &Options) -> Vec<File>,
    pub fact: fn(File, &[Directory], Limits) -> Fact,
}

/// Gives the values that the directories hold, to a source that builds on them.
pub type KnownSoFar<'a> = &'a dyn Fn() -> Node;

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Layout {
    /// The fact is named after its file, and a later file of that name replaces it.
    OneFactPerFile,
    /// Each top-level key is a fact, and a later file wins key by key.
    SeveralFactsPerFile,
}

/// What a dialect does with an entry of a directory.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Role {
    Data,
    Script,
    Ignored,
}
