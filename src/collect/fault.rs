//! The faults that any dialect's file can have before its text is parsed.

use jiff::SignedDuration;
use nix::errno::Errno;

use crate::evidence::{File, Outcome};
use crate::parse::Limits;
use crate::parse::fact::{Flaw, FlawKind};
use crate::snapshot::{Fault, FaultKind, Stock};
use crate::sys::describe;
use crate::text::shell_word;
use crate::time;
use crate::value::Span;

/// None if the file gave text to parse, or is not a fact.
pub fn of_outcome(file: &File, path: impl Fn() -> String, limits: Limits) -> Option<Fault> {
    use FaultKind::{NotRunnable, ScriptFailed, ScriptTimeout, Skipped, Unreadable, Untrusted};
    let stops = |kind, cause: String, help: &str| Fault::new(kind, Stock::Stops, cause, help);
    let words = |errno| describe(&std::io::Error::from_raw_os_error(errno));
    let head = file.script.as_deref().unwrap_or_default();
    Some(match &file.outcome {
        Outcome::Read(_) | Outcome::Ignored(_) | Outcome::Ran { status: 0, .. } => return None,
        Outcome::Ran { status, stderr, .. } => {
            let stock = match stderr.invalid_at {
                None => Stock::Warns(format!(
                    "Failure executing fact script ({}), rc: {status}, err: {}",
                    path(),
                    stderr.text
                )),
                Some(_) => Stock::Stops,
            };
            let cause = match status {
                // `env` starts, and then finds no interpreter.
                127 if head.ends_with('\r') => {
                    return unrunnable(head, &path()).map(|fault| Fault { stock, ..fault });
                }
                ..0 => format!("the script was killed by signal {}", -status),
                _ => format!("the script exited with status {status}"),
            };
            Fault::new(
                ScriptFailed,
                stock,
                cause,
                format!("run {} by hand, and mend what it reports", shell_word(&path())),
            )
        }
        Outcome::Skipped => unrunnable(head, &path())
            .unwrap_or_else(|| stops(Skipped, "the script was not run".into(), "pass `--run`")),
        Outcome::Untrusted => stops(
            Untrusted,
            "the script was not run, because an untrusted user could rewrite or replace it".into(),
            "give it and its directories to root, and take away others' write permission",
        ),
        Outcome::TimedOut { millis } => stops(
            ScriptTimeout,
            format!(
                "the script timed out after {}",
                time::spell(SignedDuration::from_millis(millis.cast_signed()))
            ),
            "have a timer write the result to a static fact, or raise `--timeout`",
        ),
        Outcome::TooLarge if file.script.is_some() => stops(
            ScriptFailed,
            format!("the script printed more than the size limit of {} bytes", limits.size),
            "print less, or raise `--max-size`",
        ),
        Outcome::TooLarge => stops(
            Unreadable,
            format!("it is larger than the size limit of {} bytes", limits.size),
            "keep bulk data out of facts, or raise `--max-size`",
        ),
        Outcome::NoStat { errno } => Fault::new(
            Unreadable,
            Stock::Warns(format!(
                "Could not stat fact ({0}): [Errno {errno}] {1}: {2}",
                path(),
                words(*errno),
                crate::parse::python::repr(&path())
            )),
            match Errno::from_raw(*errno) {
                Errno::ENOENT => "it is a link to nothing".into(),
                Errno::ELOOP => "it is a loop of links".into(),
                _ => format!("it cannot be reached: {}", words(*errno)),
            },
            "restore what it leads to, or remove it",
        ),
        Outcome::Unreadable(why) => Fault::new(
            Unreadable,
            Stock::Hides,
            format!("it cannot be read: {why}"),
            "make it a regular file with mode 0644, or gather with `become`",
        ),
        Outcome::NotAFile(what) => {
            stops(Unreadable, format!("it is {what}"), "replace it with a regular file, or remove it")
        }
        Outcome::NameNotUtf8 => stops(Unreadable, "its name is not UTF-8".into(), "rename it"),
        Outcome::NotStarted { errno } => match (Errno::from_raw(*errno), interpreter(head)) {
            (Errno::EACCES, _) => stops(
                NotRunnable,
                format!("the script cannot be run: {}", words(*errno)),
                "give it mode 0755, and check its interpreter and that the mount is not `noexec`",
            ),
            (code, interpreter) => unrunnable(head, &path()).unwrap_or_else(|| match (code, interpreter) {
                (Errno::ENOENT, Some(interpreter)) => stops(
                    NotRunnable,
                    format!("its interpreter {interpreter} does not exist"),
                    "install it, or correct the `#!` line",
                ),
                _ => stops(
                    NotRunnable,
                    format!("the script cannot be run: {}", words(*errno)),
                    "check that it is a program for this host",
                ),
            }),
        },
    })
}

fn interpreter(head: &str) -> Option<&str> {
    head.strip_prefix("#!")?.split_whitespace().next()
}

/// What a script's first line shows to be wrong, on any host.
pub fn unrunnable(head: &str, path: &str) -> Option<Fault> {
    let (cause, help) = match interpreter(head) {
        _ if head == "\x7fELF" => return None,
        _ if head.starts_with("\u{feff}#!") => {
            ("a byte order mark (BOM) comes before its `#!`", "save it as UTF-8 without a BOM".into())
        }
        Some(_) if head.ends_with('\r') => ("its `#!` line ends in CRLF", "save it with LF line ends".into()),
        Some(interpreter) if interpreter.starts_with('/') => return None,
        _ if head.starts_with("#!") => {
            ("its `#!` line names no absolute path", "write it like `#!/usr/bin/env python3`".into())
        }
        _ if head.starts_with(['{', '[']) || head.is_empty() => {
            ("it is data, but has the execute bit, so it is run", format!("chmod a-x {}", shell_word(path)))
        }
        _ => (
            "it has the execute bit, but does not start with `#!`",
            "make `#!/bin/sh` its very first line or, if it is data, remove the execute bit".into(),
        ),
    };
    Some(Fault::new(FaultKind::NotRunnable, Stock::Stops, cause, help))
}

/// `warning` gives what `setup` says about text that it cannot parse.
pub fn of_flaw(flaw: Flaw, warning: impl Fn(Option<&str>) -> String) -> Fault {
    let (kind, stock) = match &flaw.kind {
        FlawKind::Syntax => (FaultKind::Unparsable, Stock::Warns(warning(None))),
        FlawKind::Repeated => (FaultKind::Repeated, Stock::Warns(warning(None))),
        FlawKind::Interpolation(python) => (FaultKind::Unparsable, Stock::Warns(warning(Some(python)))),
        FlawKind::Misread => (FaultKind::Unparsable, Stock::Accepts),
        FlawKind::Empty => (FaultKind::Empty, Stock::Accepts),
        FlawKind::Refused => (FaultKind::Unparsable, Stock::Stops),
    };
    Fault { kind, stock, cause: flaw.cause, help: flaw.help, span: flaw.span }
}

pub fn missing_execute_bit(text: &str, path: &str, stock: Stock) -> Fault {
    Fault {
        kind: FaultKind::MissingExecuteBit,
        cause: "it is a script without the execute bit, so it is not run".into(),
        help: format!("chmod 0755 {}", shell_word(path)),
        span: Span::new(0, text.find('\n').unwrap_or(text.len())),
        stock,
    }
}
