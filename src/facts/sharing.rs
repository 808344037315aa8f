//! Most hosts of a fleet hold the same texts. Each such text is parsed once, and searched once under each policy.

use std::cell::RefCell;
use std::sync::Arc;

use compact_str::CompactString;

use super::evidence::File;
use super::snapshot::Fact;
use super::value::{FactValue, SharedValue};
use crate::parse::fact::Syntax;
use crate::sys::recent::{Hash, LONGEST_TEXT, Recent};

struct ParsedText {
    file_name: CompactString,
    sha256: Option<String>,
    text: String,
    name: Option<CompactString>,
    syntax: Syntax,
    value: Arc<SharedValue>,
}

thread_local! {
    static PARSED: RefCell<Recent<ParsedText>> = RefCell::default();
}

/// Calls `read`, unless a file with this name, hash and text has given a sound fact before.
/// A store's file has no text of its own, so `stored` is the JSON of its value.
pub fn read_once<E>(
    file: File,
    stored: Option<&str>,
    read: impl FnOnce(File) -> Result<Fact, E>,
) -> Result<Fact, E> {
    let text = stored.unwrap_or(file.text());
    if text.len() > LONGEST_TEXT {
        return read(file);
    }
    let hash = Hash::of(&file.name, file.sha256.as_ref().and_then(|sha256| sha256.get(..12)).unwrap_or(text));
    let is_the_same = |known: &&ParsedText| {
        known.text == text && known.file_name == file.name && known.sha256 == file.sha256
    };
    let found = PARSED.with_borrow(|table| {
        table
            .get(hash)
            .filter(is_the_same)
            .map(|known| (known.name.clone(), known.syntax, known.value.clone()))
    });
    if let Some((name, syntax, value)) = found {
        return Ok(Fact { syntax, value: Some(FactValue::Shared(value)), ..Fact::new(file, name) });
    }

    let fact = read(file)?;
    if let Some(node) = fact.known().filter(|_| fact.repeats.is_empty()) {
        let known = || ParsedText {
            file_name: fact.file.name.clone(),
            sha256: fact.file.sha256.clone(),
            text: stored.unwrap_or(fact.file.text()).into(),
            name: fact.name.clone(),
            syntax: fact.syntax,
            value: Arc::new(SharedValue::new(node.clone())),
        };
        PARSED.with_borrow_mut(|table| table.offer(hash, known));
    }
    Ok(fact)
}
