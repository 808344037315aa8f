//! What Facter and Sysinspect share: each file gives several top-level facts.

use crate::facts::cause::{Cause, FaultKind};
use crate::facts::evidence::{Content, Directory, File, Outcome};
use crate::facts::fault::{Fault, SetupResponse};
use crate::facts::snapshot::Fact;
use crate::facts::value::FactValue;
use crate::parse::cause::TextCause;
use crate::parse::document::{Document, Limits, SyntaxError};
use crate::parse::fact::Syntax;
use crate::parse::text::BOM;
use crate::parse::value::{Node, Span};

pub type Parsed = Result<(Syntax, Document), SyntaxError>;

/// Reads a data file's text, or a script's output whatever its exit status.
pub type Parser = fn(&File, Limits) -> Parsed;

const TEMPLATE_ENDINGS: [&str; 5] = [".j2", ".example", ".sample", ".dist", ".in"];

pub fn fact(file: File, directories: &[Directory], limits: Limits, parse: Parser) -> Fact {
    let mut fact = Fact::new(file, None);
    let file = &fact.file;
    if file.is_ignored() {
        fact.fault = forgotten_script(file);
        return fact;
    }

    let mut text_fault = None;
    if let Outcome::Read(content) | Outcome::Ran { stdout: content, .. } = &file.outcome {
        match parse_mapping(file, content, limits, parse) {
            Ok((syntax, document)) => {
                text_fault = fault_in_accepted_text(&content.text, &document.root);
                fact.syntax = syntax;
                fact.value = Some(document.root).filter(Node::is_map).map(FactValue::Own);
                fact.repeats = document.repeats;
            }
            Err(error) => {
                text_fault =
                    Some(Fault::new(Cause::Malformed(error.message), SetupResponse::Hides).at(error.span))
            }
        }
    }
    fact.fault = Fault::of_outcome(file, || file.path(directories), limits).or(text_fault);

    // Neither program stops or warns for a script that fails, or that it cannot start.
    if let Some(fault) = &mut fact.fault
        && (fault.kind() == FaultKind::NotRunnable || matches!(fault.setup_response, SetupResponse::Warns(_)))
    {
        fault.setup_response = SetupResponse::Hides;
    }
    fact
}

/// The fault of a script that is passed over only for want of the execute bit.
fn forgotten_script(file: &File) -> Option<Fault> {
    let is_template = TEMPLATE_ENDINGS.iter().any(|ending| file.name.ends_with(ending));
    let is_set_aside = file.is_backup() || file.name.starts_with('.') || is_template;
    let is_forgotten = file.text().starts_with("#!") && !is_set_aside;
    is_forgotten.then(|| Fault::missing_execute_bit(file.text(), SetupResponse::Accepts))
}

fn parse_mapping(file: &File, content: &Content, limits: Limits, parse: Parser) -> Parsed {
    if let Some(at) = content.invalid_at {
        return Err(SyntaxError::new(TextCause::NotUtf8.to_string(), Span::new(at, at + 4)));
    }
    let (syntax, document) = parse(file, limits)?;
    let root = &document.root;
    if !root.is_map() && !root.is_null() {
        return Err(SyntaxError::new(format!("it holds {}, not a mapping", root.kind()), root.span));
    }
    Ok((syntax, document))
}

fn fault_in_accepted_text(text: &str, root: &Node) -> Option<Fault> {
    if text.starts_with(BOM) {
        return Some(Fault::new(Cause::ByteOrderMark, SetupResponse::Hides).at(Span::new(0, BOM.len_utf8())));
    }
    let is_empty = root.entries().is_empty() && !text.contains("{}");
    is_empty.then(|| Fault::new(Cause::NoFacts, SetupResponse::Accepts))
}
