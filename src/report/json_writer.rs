//! Writes JSON with no character that a terminal would act on, should it be printed to one.

use std::io::{self, Write};

use serde::Serialize;

use crate::parse::text::is_unsafe_to_show;

/// Of every command's JSON. Fields are added, never renamed.
pub const VERSION: u32 = 1;

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    fields: T,
}

/// A command's whole document: the version, and then these fields.
pub fn versioned(out: &mut dyn Write, fields: &impl Serialize) -> io::Result<()> {
    document(out, &Versioned { version: VERSION, fields })
}

/// A whole document, for people to read too.
pub fn document(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    pretty(out, value)?;
    writeln!(out)
}

pub fn pretty(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    write_safely(out, &serde_json::to_string_pretty(value)?)
}

pub fn compact(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    write_safely(out, &serde_json::to_string(value)?)
}

/// serde has escaped the unsafe characters of ASCII already.
fn write_safely(out: &mut dyn Write, json: &str) -> io::Result<()> {
    if json.is_ascii() {
        return out.write_all(json.as_bytes());
    }
    for character in json.chars() {
        if !character.is_ascii() && is_unsafe_to_show(character) {
            write!(out, "\\u{:04x}", u32::from(character))?;
        } else {
            write!(out, "{character}")?;
        }
    }
    Ok(())
}
