//! What Facter and Sysinspect share: each file gives several top-level facts, and a later file wins.

use std::collections::HashMap;

use super::fault;
use crate::evidence::{Content, Directory, File, Outcome};
use crate::parse::fact::Syntax;
use crate::parse::{Document, Limits, SyntaxError};
use crate::snapshot::{Fact, Fault, FaultKind, Overridden, Stock};
use crate::value::{Node, Span};

pub type Parsed = Result<(Syntax, Document), SyntaxError>;

/// `parse` is given a data file's text, or a script's output whatever its exit status.
pub fn fact(
    file: File,
    directories: &[Directory],
    limits: Limits,
    parse: impl Fn(&File, &str) -> Parsed,
) -> Fact {
    let path = || file.path(directories);
    let mut fault = fault::of_outcome(&file, path, limits);
    let unparsable = |cause: String, span| Fault {
        span,
        ..Fault::new(FaultKind::Unparsable, Stock::Hides, cause, "correct the file")
    };
    let parsed = match &file.outcome {
        Outcome::Read(Content { invalid_at: Some(at), .. })
        | Outcome::Ran { stdout: Content { invalid_at: Some(at), .. }, .. } => {
            Err(unparsable("its encoding is not UTF-8".into(), Span::new(*at, at + 4)))
        }
        Outcome::Read(_) | Outcome::Ran { .. } => parse(&file, file.text())
            .map_err(|error| unparsable(error.message, error.span))
            .and_then(|read| {
                let root = &read.1.root;
                if root.is_map() || root.is_null() {
                    Ok(Some(read))
                } else {
                    Err(unparsable(format!("it holds {}, not a mapping", root.kind()), root.span))
                }
            }),
        _ => Ok(None),
    };
    let (syntax, document) = parsed.map_err(|flaw| _ = fault.get_or_insert(flaw)).unwrap_or(None).unzip();
    let text = file.text();
    if file.is_ignored() {
        let is_set_aside = file.is_backup()
            || file.name.starts_with('.')
            || [".j2", ".example", ".sample", ".dist", ".in"]
                .iter()
                .any(|ending| file.name.ends_with(ending));
        fault = (text.starts_with("#!") && !is_set_aside)
            .then(|| fault::missing_execute_bit(text, &path(), Stock::Accepts));
    } else if text.starts_with('\u{feff}') {
        fault.get_or_insert(Fault {
            help: "save it without one".into(),
            ..unparsable("it starts with a byte order mark (BOM)".into(), Span::new(0, 3))
        });
    } else if document.as_ref().is_some_and(|read| read.root.entries().is_empty()) && !text.contains("{}") {
        fault.get_or_insert(Fault::new(
            FaultKind::Empty,
            Stock::Accepts,
            "it gives no facts",
            "restore its content, or remove it",
        ));
    }
    // Neither program stops for a file that it cannot start.
    for fault in fault
        .iter_mut()
        .filter(|fault| fault.kind == FaultKind::NotRunnable || matches!(fault.stock, Stock::Warns(_)))
    {
        fault.stock = Stock::Hides;
    }
    let (value, repeats) =
        document.map_or((None, Vec::new()), |read| (Some(read.root).filter(Node::is_map), read.repeats));
    Fact { syntax: syntax.unwrap_or_default(), value, repeats, fault, ..Fact::new(file, None) }
}

/// Notes on each fact the keys to which a later one gives another value.
pub fn note_overrides(facts: &mut [Fact], directories: &[Directory]) {
    let mut winners: HashMap<String, (String, String)> = HashMap::new();
    for fact in facts.iter_mut().rev() {
        for entry in fact.value.iter().flat_map(Node::entries) {
            let value = entry.node.to_json();
            let (winning, by) = winners
                .entry(entry.key.to_string())
                .or_insert_with(|| (value.clone(), fact.file.path(directories)));
            if *winning != value {
                fact.overridden.push(Overridden {
                    key: entry.key.to_string(),
                    span: entry.key_span,
                    by: by.clone(),
                });
            }
        }
    }
}
