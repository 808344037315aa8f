//! Ansible's dialect: one fact a file, named after the file.

use std::path::PathBuf;

use compact_str::CompactString;

use super::{Role, fault};
use crate::evidence::{Content, Directory, File, Mode, Outcome};
use crate::parse::Limits;
use crate::parse::diagnose::BOM;
use crate::parse::fact::{self, Channel, Reading};
use crate::snapshot::{Fact, Fault, FaultKind, Stock};
use crate::value::Span;

pub const DIRECTORY: &str = "/etc/ansible/facts.d";
pub const SUFFIX: &str = ".fact";

pub fn role(name: &str, mode: Mode) -> Role {
    match name.ends_with(SUFFIX) && !name.starts_with('.') {
        false => Role::Ignored,
        true if mode.owner_executes() => Role::Script,
        true => Role::Data,
    }
}

/// Whether a directory with these entries is likelier the wrong one than that of a host with no facts.
pub fn is_above_facts(entries: &[PathBuf]) -> bool {
    let ends =
        |entry: &PathBuf, ending: &str| entry.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes());
    let leads_to_facts = |entry: &PathBuf| {
        entry.ends_with("facts.d") || ends(entry, ".jsonl") || entry.join("facts.d").is_dir()
    };
    !entries.iter().any(|entry| ends(entry, SUFFIX)) && entries.iter().any(leads_to_facts)
}

/// Ansible removes `.fact` wherever it occurs, so `app.factory.fact` is `appory`.
pub fn fact_name(file_name: &str) -> CompactString {
    let mut name = CompactString::default();
    let mut rest = file_name;
    while let Some(dot) = rest.find('.') {
        name.push_str(&rest[..dot]);
        rest = rest[dot..].strip_prefix(SUFFIX).unwrap_or_else(|| {
            name.push('.');
            &rest[dot + 1..]
        });
    }
    name + rest
}

pub fn fact(file: File, directories: &[Directory], limits: Limits) -> Fact {
    let path = || file.path(directories);
    let (reading, fault) = match &file.outcome {
        Outcome::Read(content) => read_file(content, path, limits),
        Outcome::Ran { stdout, status: 0, .. } => read_output(stdout, path, limits),
        _ => (Reading::default(), fault::of_outcome(&file, path, limits)),
    };
    let name = (!file.is_ignored()).then(|| fact_name(&file.name));
    let (value, repeats) =
        reading.document.map_or((None, Vec::new()), |read| (Some(read.root), read.repeats));
    Fact { syntax: reading.syntax, value, repeats, fault, ..Fact::new(file, name) }
}

fn with_fault(mut reading: Reading, path: impl Fn() -> String) -> (Reading, Option<Fault>) {
    let warning = |python: Option<&str>| match python {
        Some(words) => format!("error loading facts as ini - please check content: {} ({words})", path()),
        None => format!("error loading facts as JSON or ini - please check content: {}", path()),
    };
    let fault = reading.flaw.take().map(|flaw| fault::of_flaw(flaw, warning));
    (reading, fault)
}

fn read_file(content: &Content, path: impl Fn() -> String, limits: Limits) -> (Reading, Option<Fault>) {
    let text = &content.text;
    let (reading, fault) = match content.invalid_at {
        None => with_fault(fact::read(text, Channel::File, limits), &path),
        Some(at) => {
            let cause = if text.contains('\0') {
                "its encoding is UTF-16, not UTF-8"
            } else {
                "its encoding is not UTF-8"
            };
            let fault = Fault::new(FaultKind::Unparsable, Stock::Hides, cause, "save it as UTF-8");
            (Reading::default(), Some(Fault { span: Span::new(at, at + 4), ..fault }))
        }
    };
    let is_program = || text.trim_start_matches(BOM).starts_with("#!") || text.starts_with("\x7fELF");
    let fault = fault.map(|fault| match is_program() {
        false => fault,
        true => fault::missing_execute_bit(text, &path(), fault.stock),
    });
    (reading, fault)
}

fn read_output(stdout: &Content, path: impl Fn() -> String, limits: Limits) -> (Reading, Option<Fault>) {
    let mut reading = fact::read(&stdout.text, Channel::Output, limits);
    if let Some(at) = stdout.invalid_at {
        reading = fact::refusing_lost_text(reading, "its encoding is not UTF-8", Span::new(at, at + 4));
    }
    let (reading, fault) = with_fault(reading, path);
    let about_output = |fault: Fault| match fault.kind {
        FaultKind::Empty if stdout.text.trim().is_empty() => Fault {
            cause: "the script printed nothing".into(),
            help: "print `{}` to mean nothing".into(),
            ..fault
        },
        _ => Fault { cause: format!("in the script's output, {}", fault.cause), ..fault },
    };
    (reading, fault.map(about_output))
}
