//! What was seen on a host, before any parsing or judging. Surveys store exactly this.

use std::borrow::Cow;
use std::path::Path;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::stat::Stat;
use crate::parse::document::Limits;
use crate::parse::hash;
use crate::parse::text::{with_stray_bytes, without_stray_characters};

#[derive(
    Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize, strum::EnumString, strum::VariantNames,
)]
#[cfg_attr(feature = "controller", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Dialect {
    /// Ansible's facts.d
    #[default]
    Ansible,
    /// Facter's external facts
    Facter,
    /// Sysinspect's traits and functions
    Sysinspect,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Evidence {
    pub dialect: Dialect,
    /// Who collected it.
    pub uid: u32,
    pub limits: Limits,
    pub directories: Vec<Directory>,
    pub files: Vec<File>,
    /// The files of `host_setup` that differ from the controller's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outdated_copies: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Directory {
    pub path: CompactString,
    pub listing: Listing,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stat: Option<Stat>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub above: Vec<Place>,
    /// The text of each of factsd's own files there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journal: Option<String>,
    /// In a survey that holds only the journal's new lines: the hash of the line before them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journal_follows: Option<String>,
    /// Why the journal, which exists, could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journal_error: Option<String>,
    #[serde(rename = "override", skip_serializing_if = "Option::is_none")]
    pub overriding: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Listing {
    #[default]
    Listed,
    Missing,
    Failed(String),
    TooManyFiles,
}

/// A parent directory that root does not own, or that others can write. The rest go unrecorded.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Place {
    pub path: String,
    pub stat: Stat,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct File {
    pub name: CompactString,
    /// An index into `directories`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub directory: usize,
    /// Of the target, for a link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stat: Option<Stat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<Box<Link>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// For a file that is run: its first line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<CompactString>,
    pub outcome: Outcome,
    /// For a file that is no fact, and whose text is not kept.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shows_a_freeze: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Link {
    pub target: String,
    /// Those on the way to the target only.
    pub above: Vec<Place>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Read(Content),
    Ran {
        stdout: Content,
        stderr: Content,
        status: i32,
        millis: u64,
    },
    /// Not a fact by its name. The content is kept if it may be one that was misnamed.
    Ignored(Option<Content>),
    /// A script that someone untrusted could have written.
    Untrusted,
    /// A script, when none are being run.
    Skipped,
    TimedOut {
        millis: u64,
    },
    TooLarge,
    /// With the other facts, it would pass the limit for their total.
    OverTotal {
        limit: usize,
    },
    NoStat {
        errno: i32,
    },
    Unreadable(String),
    /// What it is instead, such as `a FIFO`.
    NotAFile(String),
    NotStarted {
        errno: i32,
    },
    NameNotUtf8,
    /// With its secrets masked, it would not have read the same.
    Withheld,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Content {
    /// Each byte that is not UTF-8 is a character of its own; see `text::stray_byte`.
    pub text: String,
    /// Where the first of those is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invalid_at: Option<usize>,
    /// Only for a text in which secrets are masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checksums: Option<Box<Checksums>>,
}

/// Each is the start of a SHA-256: enough to see a change, and too little to single out a strong password.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Checksums {
    /// Of the real text.
    pub text: String,
    /// Of the masked values alone.
    pub secrets: String,
}

impl Checksums {
    pub fn of(bytes: &[u8]) -> String {
        hash::sha256(bytes)[..4].into()
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Evidence {
    /// For a file that exists only in memory.
    pub fn of_file(directory: &Path, file: File) -> Self {
        let directory = Directory { path: directory.to_string_lossy().into(), ..Directory::default() };
        Self { directories: vec![directory], files: vec![file], ..Self::default() }
    }
    /// For files that are not where they will be deployed.
    pub fn forget_ownership(&mut self) {
        for directory in &mut self.directories {
            directory.stat = None;
            directory.above.clear();
        }
        for file in &mut self.files {
            file.stat = None;
            file.link = None;
        }
    }
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        match String::from_utf8(bytes) {
            Ok(text) => Self { text, ..Self::default() },
            Err(error) => Self {
                text: with_stray_bytes(error.as_bytes()),
                invalid_at: Some(error.utf8_error().valid_up_to()),
                checksums: None,
            },
        }
    }
}

impl Content {
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self.invalid_at {
            Some(_) => without_stray_characters(&self.text).into(),
            None => self.text.as_bytes().into(),
        }
    }

    /// Another text, with the same bytes that are not UTF-8.
    pub fn with_text(&self, text: &str) -> Self {
        Self { text: text.into(), invalid_at: self.invalid_at, checksums: None }.bytes().into_owned().into()
    }

    pub fn checksum_of_real_text(&self) -> String {
        self.checksums
            .as_ref()
            .map_or_else(|| Checksums::of(&self.bytes()), |checksums| checksums.text.clone())
    }
}

impl File {
    pub fn new(name: impl Into<CompactString>, outcome: Outcome) -> Self {
        Self {
            name: name.into(),
            directory: 0,
            stat: None,
            link: None,
            sha256: None,
            script: None,
            outcome,
            shows_a_freeze: false,
        }
    }

    /// What values and positions come from: a script's output, or any other file's content.
    pub fn content(&self) -> Option<&Content> {
        match &self.outcome {
            Outcome::Read(content) | Outcome::Ran { stdout: content, .. } => Some(content),
            Outcome::Ignored(content) => content.as_ref(),
            _ => None,
        }
    }

    pub fn text(&self) -> &str {
        self.content().map_or("", |content| &content.text)
    }

    /// Whether its text does not have its hash. A script's own text is not kept, so it cannot be checked.
    pub fn is_edited(&self) -> bool {
        match (&self.outcome, &self.sha256) {
            (Outcome::Read(content), Some(sha256)) => hash::sha256(&content.bytes()) != *sha256,
            _ => false,
        }
    }

    /// False also where its content is not known.
    pub fn is_blank(&self) -> bool {
        self.content().is_some_and(|content| content.text.trim().is_empty())
    }

    /// None unless secrets are masked in it.
    pub fn checksums(&self) -> Option<&Checksums> {
        self.content()?.checksums.as_deref()
    }

    /// The SHA-256 of the file on the host, or as much of its start as is known.
    pub fn real_hash(&self) -> Option<&str> {
        match &self.outcome {
            Outcome::Read(Content { checksums: Some(checksums), .. }) => Some(&checksums.text),
            _ => self.sha256.as_deref(),
        }
    }

    pub fn path(&self, directories: &[Directory]) -> String {
        let directory = directories.get(self.directory).map_or("", |directory| &directory.path);
        let separator = if directory.is_empty() || directory.ends_with('/') { "" } else { "/" };
        [directory, separator, &self.name].concat()
    }

    pub fn is_ignored(&self) -> bool {
        matches!(self.outcome, Outcome::Ignored(_))
    }

    pub fn above(&self) -> &[Place] {
        self.link.as_ref().map_or(&[], |link| &link.above)
    }
}

impl Directory {
    /// The listing's problem, after the path.
    pub fn problem(&self) -> Option<String> {
        self.listing.problem().map(|cause| format!("{}: {cause}", self.path))
    }
}

impl Listing {
    /// Why the directory's facts are unknown. A missing directory simply has none.
    pub fn problem(&self) -> Option<String> {
        match self {
            Self::Listed | Self::Missing => None,
            Self::Failed(why) => Some(format!("it cannot be read as a facts directory: {why}")),
            Self::TooManyFiles => {
                Some("the directory holds more files than the limit (`--max-files`)".into())
            }
        }
    }
}

/// Whose scripts may be run: root's, the running user's and those of the policy's `owners`.
#[derive(Clone, Copy)]
pub struct Trust<'a> {
    pub uid: u32,
    pub owners: &'a [String],
}

impl Trust<'_> {
    fn covers_owner(&self, stat: &Stat) -> bool {
        stat.uid == self.uid || stat.is_owned_by(self.owners)
    }

    pub fn covers_parent(&self, stat: &Stat) -> bool {
        self.covers_owner(stat) && !stat.others_can_replace()
    }

    pub fn covers_script(&self, file: &File, directory: &Directory) -> bool {
        let above = directory.above.iter().chain(file.above()).map(|place| &place.stat);
        file.stat.as_ref().is_some_and(|stat| self.covers_owner(stat) && !stat.others_can_write())
            && above.chain(&directory.stat).all(|stat| self.covers_parent(stat))
    }
}
