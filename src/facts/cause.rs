//! The causes for which a fact is unknown, and the words for each.

use std::fmt;

use jiff::SignedDuration;
use nix::errno::Errno;

use crate::parse::cause::TextCause;
use crate::parse::text::{brief, shell_word};
use crate::parse::{ini, secret, time};
use crate::sys::error::describe_errno;

/// Tells a timeout from the other faults in an error string that Ansible has stored. Never reword it.
pub const TIMED_OUT: &str = "the script timed out";

#[derive(Debug)]
pub enum Cause {
    /// In an Ansible fact's file.
    Text(TextCause),
    /// In what an Ansible fact's script printed.
    Output(TextCause),
    PrintedNothing,
    NotUtf8,
    Utf16,
    /// In a file of Facter's or Sysinspect's, with its reader's words.
    Malformed(String),
    ByteOrderMark,
    SecondDocument,
    NoFacts,

    MissingExecuteBit,
    Unrunnable(Unrunnable),
    Exited(i32),
    Killed(i32),
    Flooded {
        limit: usize,
    },
    TimedOut {
        millis: u64,
    },
    /// With what Facter said.
    CustomFactsFailed(String),
    Untrusted,

    TooLarge {
        limit: usize,
    },
    OverTotal {
        limit: usize,
    },
    Unreachable {
        errno: i32,
    },
    Unreadable(String),
    NotAFile(String),
    NameNotUtf8,
    Withheld,

    NotRun,
    NotRendered,
    Stored(StoredError),
}

/// Why a file with the execute bit does not start.
#[derive(Debug, Eq, PartialEq)]
pub enum Unrunnable {
    Data,
    NoShebang,
    ByteOrderMark,
    CarriageReturn,
    RelativeInterpreter,
    MissingInterpreter(String),
    Forbidden,
    Refused { errno: i32 },
}

/// What an error string in place of a stored fact shows.
#[derive(Clone, Copy, Debug)]
pub enum StoredError {
    JsonReadAsIni,
    Percent,
    Unparsable,
    ScriptFailed,
    ScriptNotRun,
    TimedOut,
    Unreachable,
    Refused,
}

/// The causes that one rule reports, or that none does.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum FaultKind {
    Unparsable,
    Repeated,
    Empty,
    MissingExecuteBit,
    NotRunnable,
    ScriptFailed,
    ScriptTimeout,
    Unreadable,
    Untrusted,
    /// Nothing is wrong with it, but its value cannot be known without running or rendering it.
    Skipped,
}

impl Cause {
    pub fn kind(&self) -> FaultKind {
        match self {
            Self::Text(cause) | Self::Output(cause) => match cause {
                TextCause::Ini(ini::Error::Repeated { .. }) => FaultKind::Repeated,
                TextCause::Empty(_) => FaultKind::Empty,
                _ => FaultKind::Unparsable,
            },
            Self::PrintedNothing | Self::NoFacts => FaultKind::Empty,
            Self::NotUtf8 | Self::Utf16 | Self::Malformed(_) | Self::ByteOrderMark | Self::SecondDocument => {
                FaultKind::Unparsable
            }
            Self::MissingExecuteBit => FaultKind::MissingExecuteBit,
            Self::Unrunnable(_) => FaultKind::NotRunnable,
            Self::Exited(_) | Self::Killed(_) | Self::Flooded { .. } | Self::CustomFactsFailed(_) => {
                FaultKind::ScriptFailed
            }
            Self::TimedOut { .. } => FaultKind::ScriptTimeout,
            Self::Untrusted => FaultKind::Untrusted,
            Self::TooLarge { .. }
            | Self::OverTotal { .. }
            | Self::Unreachable { .. }
            | Self::Unreadable(_)
            | Self::NotAFile(_)
            | Self::Withheld
            | Self::NameNotUtf8 => FaultKind::Unreadable,
            Self::NotRun | Self::NotRendered => FaultKind::Skipped,
            Self::Stored(error) => match error {
                StoredError::JsonReadAsIni | StoredError::Percent | StoredError::Unparsable => {
                    FaultKind::Unparsable
                }
                StoredError::ScriptFailed | StoredError::ScriptNotRun => FaultKind::ScriptFailed,
                StoredError::TimedOut => FaultKind::ScriptTimeout,
                StoredError::Unreachable | StoredError::Refused => FaultKind::Unreadable,
            },
        }
    }

    /// How to mend the file at `path`.
    pub fn help(&self, path: &str) -> String {
        let path = shell_word(path);
        let help = match self {
            Self::Text(cause) | Self::Output(cause) => cause.help(),
            Self::PrintedNothing => "print `{}` to mean nothing",
            Self::NotUtf8 | Self::Utf16 => "save it as UTF-8",
            Self::Malformed(_) => "correct the file",
            Self::ByteOrderMark => "save it without one",
            Self::SecondDocument => "remove the `---` between them",
            Self::NoFacts => "restore its content, or remove it",
            Self::MissingExecuteBit => &format!("chmod 0755 {path}"),
            Self::Unrunnable(cause) => &cause.help(&path),
            Self::Exited(_) | Self::Killed(_) => &format!("run {path} by hand, and mend what it reports"),
            Self::Flooded { .. } => "print less, or raise `--max-size`",
            Self::TimedOut { .. } => "have a timer write the result to a static fact, or raise `--timeout`",
            Self::CustomFactsFailed(_) => {
                "run `facter --custom-dir DIR` on the host, and mend what it reports"
            }
            Self::Untrusted => "give it and its directories to root, and take away others' write permission",
            Self::TooLarge { .. } => "keep bulk data out of facts, or raise `--max-size`",
            Self::OverTotal { .. } => "keep bulk data out of facts, or raise `--max-total`",
            Self::Unreachable { .. } => "restore what it leads to, or remove it",
            Self::Unreadable(_) => "make it a regular file with mode 0644, or gather with `become`",
            Self::NotAFile(_) => "replace it with a regular file, or remove it",
            Self::NameNotUtf8 => "rename it",
            Self::Withheld => "run `factsd audit` on the host, and mend what it reports",
            Self::NotRun => "pass `--run`",
            Self::NotRendered => "audit it where it is deployed",
            Self::Stored(_) => "run `factsd audit` on the host, or `factsd survey`, for the cause",
        };
        help.to_owned()
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(cause) => write!(out, "{cause}"),
            Self::Output(cause) => write!(out, "in the script's output, {cause}"),
            Self::PrintedNothing => write!(out, "the script printed nothing"),
            Self::NotUtf8 => write!(out, "{}", TextCause::NotUtf8),
            Self::Utf16 => write!(out, "its encoding is UTF-16, not UTF-8"),
            Self::Malformed(words) => write!(out, "{words}"),
            Self::ByteOrderMark => write!(out, "{}", TextCause::ByteOrderMark),
            Self::SecondDocument => write!(out, "it has a second YAML document, which Facter does not read"),
            Self::NoFacts => write!(out, "it gives no facts"),
            Self::MissingExecuteBit => {
                write!(out, "it is a script without the execute bit, so it is not run")
            }
            Self::Unrunnable(cause) => write!(out, "{cause}"),
            Self::Exited(status) => write!(out, "the script exited with status {status}"),
            Self::Killed(signal) => write!(out, "the script was killed by signal {signal}"),
            Self::Flooded { limit } => {
                write!(out, "the script printed more than the size limit of {limit} bytes")
            }
            Self::TimedOut { millis } => {
                let limit = time::spell(SignedDuration::from_millis(millis.cast_signed()));
                write!(out, "{TIMED_OUT} after {limit}")
            }
            Self::CustomFactsFailed(said) => {
                write!(out, "Facter could not resolve them all: {}", brief(&secret::masked_data(said)))
            }
            Self::Untrusted => {
                write!(out, "the script was not run, because an untrusted user could rewrite or replace it")
            }
            Self::TooLarge { limit } => write!(out, "it is larger than the size limit of {limit} bytes"),
            Self::OverTotal { limit } => {
                write!(out, "with the other facts, it is larger than their total limit of {limit} bytes")
            }
            Self::Unreachable { errno } => match Errno::from_raw(*errno) {
                Errno::ENOENT => write!(out, "it is a link to nothing"),
                Errno::ELOOP => write!(out, "it is a loop of links"),
                _ => write!(out, "it cannot be reached: {}", describe_errno(*errno)),
            },
            Self::Unreadable(why) => write!(out, "it cannot be read: {why}"),
            Self::NotAFile(what) => write!(out, "it is {what}"),
            Self::NameNotUtf8 => write!(out, "its name is not UTF-8"),
            Self::Withheld => {
                write!(out, "the survey left it out, since masking its secrets changes how it reads")
            }
            Self::NotRun => write!(out, "the script was not run"),
            Self::NotRendered => write!(out, "it is a template"),
            Self::Stored(error) => write!(out, "{error}"),
        }
    }
}

impl Unrunnable {
    fn help(&self, quoted_path: &str) -> String {
        let help = match self {
            Self::Data => &format!("chmod a-x {quoted_path}"),
            Self::NoShebang => {
                "make `#!/bin/sh` its very first line or, if it is data, remove the execute bit"
            }
            Self::ByteOrderMark => "save it as UTF-8 without a BOM",
            Self::CarriageReturn => "save it with LF line ends",
            Self::RelativeInterpreter => "write it like `#!/usr/bin/env python3`",
            Self::MissingInterpreter(_) => "install it, or correct the `#!` line",
            Self::Forbidden => {
                "give it mode 0755, and check its interpreter and that the mount is not `noexec`"
            }
            Self::Refused { .. } => "check that it is a program for this host",
        };
        help.to_owned()
    }
}

impl fmt::Display for Unrunnable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Data => write!(out, "it is data, but has the execute bit, so it is run"),
            Self::NoShebang => write!(out, "it has the execute bit, but does not start with `#!`"),
            Self::ByteOrderMark => write!(out, "a byte order mark (BOM) comes before its `#!`"),
            Self::CarriageReturn => write!(out, "its `#!` line ends in CRLF"),
            Self::RelativeInterpreter => write!(out, "its `#!` line names no absolute path"),
            Self::MissingInterpreter(path) => write!(out, "its interpreter {path} does not exist"),
            Self::Forbidden => {
                write!(out, "the script cannot be run: {}", describe_errno(Errno::EACCES as i32))
            }
            Self::Refused { errno } => write!(out, "the script cannot be run: {}", describe_errno(*errno)),
        }
    }
}

impl fmt::Display for StoredError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::JsonReadAsIni => "Ansible read its broken JSON as an INI section name",
            Self::Percent => "Ansible could not read it, because of a `%`",
            Self::Unparsable => "Ansible could read it as neither JSON nor INI",
            Self::ScriptFailed => "the script failed",
            Self::ScriptNotRun => "the script could not be run",
            Self::TimedOut => TIMED_OUT,
            Self::Unreachable => "it could not be reached",
            Self::Refused => "it could not be read or run",
        })
    }
}
