//! Why a fact is unknown, and the faults that any dialect's file can have before its text is parsed.

use nix::errno::Errno;

use super::cause::{Cause, FaultKind, Unrunnable};
use super::evidence::{Content, File, Outcome};
use super::script::ELF;
use crate::parse::document::Limits;
use crate::parse::python;
use crate::parse::value::Span;
use crate::sys::error::describe_errno;

/// A file has at most one, so one cause gives one finding.
#[derive(Debug)]
pub struct Fault {
    pub cause: Cause,
    pub span: Span,
    pub setup_response: SetupResponse,
}

/// What `setup` does about a fault.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum SetupResponse {
    /// Returns a value and says nothing.
    Accepts,
    /// Returns `{}` and says nothing.
    Hides,
    /// Returns this string as the fact, and as a warning.
    Warns(String),
    /// Fails or hangs.
    Stops,
}

impl Fault {
    pub fn new(cause: Cause, setup_response: SetupResponse) -> Self {
        Self { cause, span: Span::default(), setup_response }
    }

    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn kind(&self) -> FaultKind {
        self.cause.kind()
    }

    pub fn missing_execute_bit(script: &str, setup_response: SetupResponse) -> Self {
        let first_line = Span::new(0, script.find('\n').unwrap_or(script.len()));
        Self::new(Cause::MissingExecuteBit, setup_response).at(first_line)
    }

    /// None if the file gave text to parse, or is not a fact.
    pub fn of_outcome(file: &File, path: impl Fn() -> String, limits: Limits) -> Option<Self> {
        let first_line = file.script.as_deref().unwrap_or_default();
        let stops = |cause| Self::new(cause, SetupResponse::Stops);
        Some(match &file.outcome {
            Outcome::Read(_) | Outcome::Ignored(_) | Outcome::Ran { status: 0, .. } => return None,
            Outcome::Ran { status, stderr, .. } => {
                Self::new(why_it_failed(*status, first_line), response_to_failure(&path(), *status, stderr))
            }
            Outcome::NotStarted { errno } => stops(Cause::Unrunnable(why_not_started(*errno, first_line))),
            Outcome::Skipped => stops(never_runnable(first_line).map_or(Cause::NotRun, Cause::Unrunnable)),
            Outcome::Untrusted => stops(Cause::Untrusted),
            Outcome::TimedOut { millis } => stops(Cause::TimedOut { millis: *millis }),
            Outcome::TooLarge if file.script.is_some() => stops(Cause::Flooded { limit: limits.size }),
            Outcome::TooLarge => stops(Cause::TooLarge { limit: limits.size }),
            Outcome::OverTotal { limit } => stops(Cause::OverTotal { limit: *limit }),
            Outcome::NoStat { errno } => {
                let (path, words) = (path(), describe_errno(*errno));
                let warning =
                    format!("Could not stat fact ({path}): [Errno {errno}] {words}: {}", python::repr(&path));
                Self::new(Cause::Unreachable { errno: *errno }, SetupResponse::Warns(warning))
            }
            Outcome::Unreadable(why) => Self::new(Cause::Unreadable(why.clone()), SetupResponse::Hides),
            Outcome::NotAFile(what) => stops(Cause::NotAFile(what.clone())),
            Outcome::Withheld => stops(Cause::Withheld),
            Outcome::NameNotUtf8 => stops(Cause::NameNotUtf8),
        })
    }
}

fn why_it_failed(status: i32, first_line: &str) -> Cause {
    match status {
        // `env` starts, and then finds no interpreter whose name ends in a CR.
        127 if first_line.ends_with('\r') => {
            never_runnable(first_line).map_or(Cause::Exited(status), Cause::Unrunnable)
        }
        ..0 => Cause::Killed(status.saturating_neg()),
        _ => Cause::Exited(status),
    }
}

fn response_to_failure(path: &str, status: i32, stderr: &Content) -> SetupResponse {
    if stderr.invalid_at.is_some() {
        return SetupResponse::Stops;
    }
    SetupResponse::Warns(format!(
        "Failure executing fact script ({path}), rc: {status}, err: {}",
        stderr.text
    ))
}

fn why_not_started(errno: i32, first_line: &str) -> Unrunnable {
    if Errno::from_raw(errno) == Errno::EACCES {
        return Unrunnable::Forbidden;
    }
    if let Some(cause) = never_runnable(first_line) {
        return cause;
    }
    match (Errno::from_raw(errno), interpreter(first_line)) {
        (Errno::ENOENT, Some(interpreter)) => Unrunnable::MissingInterpreter(interpreter.into()),
        _ => Unrunnable::Refused { errno },
    }
}

fn interpreter(first_line: &str) -> Option<&str> {
    first_line.strip_prefix("#!")?.split_whitespace().next()
}

/// What a script's first line shows to be wrong, on any host.
fn never_runnable(first_line: &str) -> Option<Unrunnable> {
    if first_line == ELF {
        return None;
    }
    if first_line.starts_with("\u{feff}#!") {
        return Some(Unrunnable::ByteOrderMark);
    }
    if !first_line.starts_with("#!") {
        let is_data = first_line.starts_with(['{', '[']) || first_line.is_empty();
        return Some(if is_data { Unrunnable::Data } else { Unrunnable::NoShebang });
    }
    match interpreter(first_line) {
        Some(_) if first_line.ends_with('\r') => Some(Unrunnable::CarriageReturn),
        Some(path) if path.starts_with('/') => None,
        _ => Some(Unrunnable::RelativeInterpreter),
    }
}
