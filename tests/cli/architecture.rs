//! Holds the source to what `docs/architecture.md` says of it.

use std::fs;

/// Each room may use only those before it.
const ROOMS: [&str; 20] = [
    "parse",
    "sys",
    "facts",
    "policy",
    "freeze/recognise",
    "freeze/judge",
    "freeze/write",
    "module",
    "effects",
    "survey",
    "sources",
    "history",
    "tickets",
    "query",
    "repo",
    "rules",
    "audit",
    "report",
    "install",
    "cli",
];
const INPUT_OR_OUTPUT: &[&str] =
    &["std::fs", "std::process", "std::env", "sys::read", "sys::atomic", "sys::process"];
const CLOCK: &[&str] = &["::now()", "sys::clock"];
const PRINTING: &[&str] = &["println!", "print!", "stdout().", "stderr()."];

/// Each file that holds one of the words, outside its tests and comments.
fn uses(files: &str, words: &[&str]) -> Vec<String> {
    let pattern = format!("{}/src/{files}", env!("CARGO_MANIFEST_DIR"));
    let paths: Vec<_> = glob::glob(&pattern).unwrap().map(Result::unwrap).collect();
    assert!(!paths.is_empty(), "nothing matches {pattern}");
    let mut found = Vec::new();
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]").next().unwrap();
        for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
            if words.iter().any(|word| line.contains(word)) {
                found.push(format!("{}: {}", path.display(), line.trim()));
            }
        }
    }
    found
}

#[test]
fn each_room_uses_only_those_above_it() {
    let mut wrong = Vec::new();
    for (index, room) in ROOMS.iter().enumerate() {
        for later in &ROOMS[index + 1..] {
            wrong
                .extend(uses(&format!("{room}/**/*.rs"), &[&format!("crate::{}", later.replace('/', "::"))]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_room_does_what_it_must_not() {
    let mut wrong = Vec::new();
    for pure in ["parse/**/*.rs", "effects/**/*.rs", "rules/**/*.rs"] {
        wrong.extend(uses(pure, INPUT_OR_OUTPUT));
        wrong.extend(uses(pure, CLOCK));
    }
    for room in ROOMS.iter().filter(|room| !["module", "cli"].contains(room)) {
        wrong.extend(uses(&format!("{room}/**/*.rs"), PRINTING));
    }
    wrong.extend(uses("sys/**/*.rs", &[".fact\"", "facts.d"]));
    wrong.extend(uses("module/**/*.rs", &["clap"]));
    wrong.extend(uses("report/**/*.rs", &["std::fs", "sys::read", "&mut Finding", "judge("]));
    assert!(wrong.is_empty(), "{wrong:#?}");
}
