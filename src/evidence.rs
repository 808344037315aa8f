//! What was seen on a host, before any parsing or judging. Surveys store exactly this.

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::parse::Limits;

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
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
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Directory {
    pub path: CompactString,
    pub listing: Listing,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stat: Option<Stat>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub above: Vec<Place>,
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

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Stat {
    pub mode: Mode,
    pub uid: u32,
    pub gid: u32,
    /// None where no account has the id.
    pub user: Option<CompactString>,
    pub group: Option<CompactString>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub private_group: bool,
    pub mtime: Timestamp,
}

/// Permission bits, stored as octal text.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(try_from = "CompactString", into = "String")]
pub struct Mode(pub u32);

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
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Content {
    /// Each byte that is not UTF-8 is a character of its own; see `text::stray_byte`.
    pub text: String,
    /// Where the first of those is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invalid_at: Option<usize>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Evidence {
    /// For files that are not where they will be deployed.
    pub fn forget_ownership(&mut self) {
        self.directories
            .iter_mut()
            .for_each(|directory| (directory.stat, directory.above) = (None, Vec::new()));
        self.files.iter_mut().for_each(|file| (file.stat, file.link) = (None, None));
    }
}

impl Dialect {
    /// Where a module puts these facts in `ansible_facts`.
    pub fn fact_key(self) -> &'static str {
        match self {
            Self::Ansible => "ansible_local",
            Self::Facter => "factsd_facter",
            Self::Sysinspect => "factsd_sysinspect",
        }
    }

    /// How the name of a file of static facts ends.
    pub fn data_suffix(self) -> &'static str {
        match self {
            Self::Ansible => ".fact",
            Self::Facter => ".yaml",
            Self::Sysinspect => ".cfg",
        }
    }
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        match String::from_utf8(bytes) {
            Ok(text) => Self { text, invalid_at: None },
            Err(error) => Self {
                text: crate::text::with_stray_bytes(error.as_bytes()),
                invalid_at: Some(error.utf8_error().valid_up_to()),
            },
        }
    }
}

impl File {
    pub fn new(name: impl Into<CompactString>, outcome: Outcome) -> Self {
        Self { name: name.into(), directory: 0, stat: None, link: None, sha256: None, script: None, outcome }
    }

    /// The text that values and positions come from: a script's output, or any other file's content.
    pub fn text(&self) -> &str {
        match &self.outcome {
            Outcome::Read(content)
            | Outcome::Ran { stdout: content, .. }
            | Outcome::Ignored(Some(content)) => &content.text,
            _ => "",
        }
    }

    pub fn path(&self, directories: &[Directory]) -> String {
        let directory = directories.get(self.directory).map_or("", |directory| &directory.path);
        let separator = if directory.is_empty() || directory.ends_with('/') { "" } else { "/" };
        [directory, separator, &self.name].concat()
    }

    /// The name up to its first dot: `exception` for `exception.json` and `.exception.fact`.
    pub fn stem(&self) -> &str {
        self.name.split('.').find(|part| !part.is_empty()).unwrap_or_default().trim()
    }

    /// Whether it is this fact, or was perhaps meant to be.
    pub fn is_named(&self, fact: &str) -> bool {
        let fact = fact.trim_end_matches(".fact");
        fact == self.name.trim_end_matches(".fact")
            || fact.split('.').next().is_some_and(|first| first.eq_ignore_ascii_case(self.stem()))
            || fact == self.name.replace(".fact", "")
    }

    /// Left by an editor, a package manager, `backup: true`, or someone who set the file aside.
    pub fn is_backup(&self) -> bool {
        const ENDINGS: [&str; 17] = [
            "bak", "backup", "bkp", "old", "orig", "save", "saved", "swp", "swo", "swx", "tmp", "disabled",
            "off", "rpmsave", "rpmnew", "rpmorig", "rej",
        ];
        let name = self.name.to_lowercase();
        let is_backup_ending = |ending: &str| {
            let word = ending.split(|character: char| !character.is_alphabetic()).next().unwrap_or(ending);
            ENDINGS.contains(&word)
                || ["dpkg", "ucf"].contains(&word)
                || ending.starts_with(|first: char| first.is_ascii_digit())
        };
        name.ends_with(['~', '#'])
            || name.starts_with(".#")
            || name.rsplit_once('.').is_some_and(|(_, ending)| is_backup_ending(ending))
            || name
                .rsplit_once(".fact")
                .is_some_and(|(_, rest)| rest.strip_prefix(['-', '_']).is_some_and(is_backup_ending))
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

impl Mode {
    pub fn owner_executes(self) -> bool {
        self.0 & 0o100 != 0
    }

    pub fn anyone_executes(self) -> bool {
        self.0 & 0o111 != 0
    }

    /// Only before the file's type has been masked off.
    pub fn is_directory(self) -> bool {
        self.0 & 0o170_000 == 0o040_000
    }

    pub fn is_sticky(self) -> bool {
        self.0 & 0o1000 != 0
    }
}

impl std::fmt::Display for Mode {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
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

impl Stat {
    pub fn others_can_write(&self) -> bool {
        self.mode.0 & 0o002 != 0 || self.mode.0 & 0o020 != 0 && !self.private_group
    }

    /// For a directory: whether others can swap what is in it.
    pub fn others_can_replace(&self) -> bool {
        self.others_can_write() && !self.mode.is_sticky()
    }

    /// Root, or one of `owners`, which are names or ids.
    pub fn is_owned_by(&self, owners: &[String]) -> bool {
        self.uid == 0
            || owners.iter().any(|owner| self.user.as_deref() == Some(owner) || owner.parse() == Ok(self.uid))
    }

    pub fn owner(&self) -> String {
        self.user.as_ref().map_or_else(|| format!("uid {}", self.uid), ToString::to_string)
    }

    pub fn group_name(&self) -> String {
        self.group.as_ref().map_or_else(|| format!("gid {}", self.gid), ToString::to_string)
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
