//! A repair as a patch that `git apply` takes.

use std::io::{self, Write};

use similar::TextDiff;

use crate::audit::repair::file::{Repair, Version};
use crate::facts::file_name::stem_of;
use crate::parse::secret::Secrets;
use crate::parse::text::{BOM, printable};

pub fn write(Repair { before, after, .. }: &Repair, out: &mut dyn Write) -> io::Result<()> {
    let (old, new) = (before.path.display(), after.path.display());
    let hunks_of = |before: &str, after: &str| {
        let diff = TextDiff::from_lines(before, after);
        diff.unified_diff().header(&format!("a/{old}"), &format!("b/{new}")).to_string()
    };
    let masked = |version: &Version| {
        Secrets::in_data(&version.text, stem_of(&version.path.to_string_lossy()))
            .masked(&version.text)
            .into_owned()
    };
    let hunks = hunks_of(&masked(before), &masked(after));
    // A patch with masked lines would not apply, and `git apply` passes over comments.
    let margin = if hunks == hunks_of(&before.text, &after.text) { "" } else { "# " };
    let mut line = |text: &str| writeln!(out, "{margin}{}", safe_line(text));
    if !margin.is_empty() {
        line("This change is near a secret, which is masked here. Make it with `--fix`.")?;
    }
    line(&format!("diff --git a/{old} b/{new}"))?;
    if before.mode != after.mode {
        line(&format!("old mode 100{:o}", before.mode.0))?;
        line(&format!("new mode 100{:o}", after.mode.0))?;
    }
    if before.path != after.path {
        line(&format!("rename from {old}"))?;
        line(&format!("rename to {new}"))?;
    }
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
