//! Ansible's dialect: one fact a file, named after the file.

use std::path::Path;

use compact_str::CompactString;

use super::descriptor::{Descriptor, Layout, Role};
use crate::facts::cause::Cause;
use crate::facts::evidence::{Content, Directory, File, Outcome};
use crate::facts::fault::{Fault, SetupResponse};
use crate::facts::script;
use crate::facts::snapshot::Fact;
use crate::facts::stat::Mode;
use crate::facts::value::FactValue;
use crate::parse::cause::TextCause;
use crate::parse::diagnose::{Channel, Diagnosis, InSetup};
use crate::parse::document::Limits;
use crate::parse::fact::{self, Reading};
use crate::parse::value::Span;

pub const DIRECTORY: &str = "/etc/ansible/facts.d";
pub const SUFFIX: &str = ".fact";

pub static DESCRIPTOR: Descriptor = Descriptor {
    fact_key: "ansible_local",
    data_suffix: SUFFIX,
    layout: Layout::OneFactPerFile,
    has_layers: false,
    default_directories: || vec![DIRECTORY.into()],
    roots_directories: &[],
    in_reading_order: |paths| paths.to_vec(),
    read_last: None,
    role,
    run_script: script::run_directly,
    other_sources: |_, _| Vec::new(),
    fact,
};

pub fn role(path: &Path, mode: Mode) -> Role {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !name.ends_with(SUFFIX) || name.starts_with('.') {
        Role::Ignored
    } else if mode.owner_executes() {
        Role::Script
    } else {
        Role::Data
    }
}

/// Ansible removes `.fact` wherever it occurs, so `app.factory.fact` is `appory`.
pub fn fact_name(file_name: &str) -> CompactString {
    match file_name.strip_suffix(SUFFIX) {
        // The usual case needs no search and no allocation.
        Some(stem) if !stem.contains('.') => stem.into(),
        _ => file_name.replace(SUFFIX, "").into(),
    }
}

fn fact(file: File, directories: &[Directory], limits: Limits) -> Fact {
    let path = || file.path(directories);
    let (reading, fault) = match &file.outcome {
        Outcome::Read(content) => read_file(content, path, limits),
        Outcome::Ran { stdout, status: 0, .. } => read_output(stdout, path, limits),
        _ => (Reading::default(), Fault::of_outcome(&file, path, limits)),
    };
    let name = (!file.is_ignored()).then(|| fact_name(&file.name));
    let mut fact = Fact { syntax: reading.syntax, fault, ..Fact::new(file, name) };
    if let Some(document) = reading.document {
        fact.value = Some(FactValue::Own(document.root));
        fact.repeats = document.repeats;
    }
    fact
}

fn read_file(content: &Content, path: impl Fn() -> String, limits: Limits) -> (Reading, Option<Fault>) {
    let text = &content.text;
    let mut reading = Reading::default();
    let fault = if let Some(at) = content.invalid_at {
        let cause = if text.contains('\0') { Cause::Utf16 } else { Cause::NotUtf8 };
        Some(Fault::new(cause, SetupResponse::Hides).at(Span::new(at, at + 4)))
    } else {
        reading = fact::read(text, Channel::File, limits);
        reading.diagnosis.take().map(|diagnosis| fault_of(diagnosis, Cause::Text, &path()))
    };
    match fault {
        Some(fault) if script::is_program(text) => {
            (reading, Some(Fault::missing_execute_bit(text, fault.setup_response)))
        }
        fault => (reading, fault),
    }
}

fn read_output(stdout: &Content, path: impl Fn() -> String, limits: Limits) -> (Reading, Option<Fault>) {
    let mut reading = fact::read(&stdout.text, Channel::Output, limits);
    if let Some(at) = stdout.invalid_at {
        reading = fact::refusing_lost_text(reading, TextCause::NotUtf8, Span::new(at, at + 4));
    }
    let in_output = |cause| match cause {
        TextCause::Empty(_) if stdout.text.trim().is_empty() => Cause::PrintedNothing,
        cause => Cause::Output(cause),
    };
    let fault = reading.diagnosis.take().map(|diagnosis| fault_of(diagnosis, in_output, &path()));
    (reading, fault)
}

fn fault_of(diagnosis: Diagnosis, as_cause: impl Fn(TextCause) -> Cause, path: &str) -> Fault {
    let setup_response = match diagnosis.in_setup {
        InSetup::Accepted => SetupResponse::Accepts,
        InSetup::Warning => {
            SetupResponse::Warns(format!("error loading facts as JSON or ini - please check content: {path}"))
        }
        InSetup::InterpolationWarning(words) => SetupResponse::Warns(format!(
            "error loading facts as ini - please check content: {path} ({words})"
        )),
        InSetup::Failure => SetupResponse::Stops,
    };
    Fault::new(as_cause(diagnosis.cause), setup_response).at(diagnosis.span)
}
