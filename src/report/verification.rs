//! What `verify` found.

use std::io::{self, Write};

use crate::parse::text::{count, printable};
use crate::survey::chain::Verification;

pub fn write_text(verification: &Verification, out: &mut dyn Write) -> io::Result<()> {
    let Verification { surveys, problems, newest, archived } = verification;
    let mut lines: Vec<String> = problems.iter().map(|problem| format!("error: {problem}")).collect();
    let found =
        if problems.is_empty() { "No sign of an edit".into() } else { count(problems.len(), "problem") };
    lines.push(format!("{found} in {}.", count(surveys.len(), "survey")));

    lines.extend(archived.iter().map(|path| format!("Not checked: {path}, which is taken to be archived.")));
    for link in verification.unchained() {
        lines.push(format!(
            "Not chained: no later survey holds the hash of {}, SHA-256 {}",
            link.path, link.sha256
        ));
    }
    if let Some(newest) = newest {
        lines.push(format!("The newest is {}, SHA-256 {}", newest.path, newest.sha256));
        lines.push(
            "Keep that hash somewhere else, and give it to `--expect` later. Without it, whoever can write to \
             the folder can edit the newest survey, remove it, or rewrite the whole chain."
                .into(),
        );
    }
    lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
}
