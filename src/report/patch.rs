//! A repair as a patch that `git apply` takes.

use std::io::{self, Write};

use similar::TextDiff;

use crate::audit::repair::file::Repair;
use crate::parse::text::{BOM, printable};

pub fn write(Repair { before, after, .. }: &Repair, out: &mut dyn Write) -> io::Result<()> {
    let (old, new) = (before.path.display(), after.path.display());
    let mut line = |text: &str| writeln!(out, "{}", safe_line(text));
    line(&format!("diff --git a/{old} b/{new}"))?;
    if before.mode != after.mode {
        line(&format!("old mode 100{:o}", before.mode.0))?;
        line(&format!("new mode 100{:o}", after.mode.0))?;
    }
    if before.path != after.path {
        line(&format!("rename from {old}"))?;
        line(&format!("rename to {new}"))?;
    }
    let diff = TextDiff::from_lines(&before.text, &after.text);
    let hunks = diff.unified_diff().header(&format!("a/{old}"), &format!("b/{new}")).to_string();
    hunks.split_terminator('\n').try_for_each(line)
}

/// Safe to show, and still a patch: tabs, byte order marks and a closing CR are left as they are.
fn safe_line(line: &str) -> String {
    let body = line.strip_suffix('\r').unwrap_or(line);
    let mut safe = String::new();
    for part in body.split_inclusive(['\t', BOM]) {
        let text = part.trim_end_matches(['\t', BOM]);
        safe.extend([&printable(text), &part[text.len()..]]);
    }
    safe + &line[body.len()..]
}
