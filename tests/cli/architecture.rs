//! Holds the source to what `docs/architecture.md` says of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Each room may use only those before it.
const ROOMS: [&str; 21] = [
    "parse",
    "sys",
    "facts",
    "policy",
    "freeze/recognise",
    "freeze/judge",
    "freeze/write",
    "packages",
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

/// The files below a directory of the repository, each with its module's path.
fn modules_in(directory: &str) -> BTreeMap<PathBuf, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(directory);
    let module = |file: PathBuf| {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let path = if path.ends_with("mod") { path.parent().unwrap().into() } else { path };
        (path, fs::read_to_string(file).unwrap())
    };
    glob::glob(&format!("{}/*/**/*.rs", root.display())).unwrap().map(Result::unwrap).map(module).collect()
}

/// Each path that a `use` names, with its braces multiplied out.
fn paths_in(statement: &str) -> Vec<String> {
    let Some((before, inner)) = statement.split_once('{') else { return vec![statement.trim().into()] };
    inner.trim_end_matches('}').split(',').map(|name| format!("{}{}", before.trim(), name.trim())).collect()
}

fn imports_of<'a>(module: &Path, modules: &'a BTreeMap<PathBuf, String>) -> BTreeSet<&'a Path> {
    let code = modules[module].split("#[cfg(test)]").next().unwrap();
    let statements = code.split("use ").skip(1).filter_map(|rest| rest.split(';').next());
    let resolve = |path: String| {
        let mut target = module.to_path_buf();
        for part in path.split("::") {
            match part {
                "crate" => target.clear(),
                "super" => drop(target.pop()),
                name => target.push(name),
            }
        }
        target.ancestors().find_map(|place| modules.get_key_value(place)).map(|(place, _)| place.as_path())
    };
    statements.flat_map(paths_in).filter_map(resolve).filter(|import| *import != module).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let modules = modules_in("src");
    let mut left: BTreeMap<&Path, _> =
        modules.keys().map(|module| (module.as_path(), imports_of(module, &modules))).collect();
    assert!(left[Path::new("history/span")].contains(Path::new("history/timeline")));
    // What is left when every file that imports nothing more has been taken away is in a circle, or uses one.
    while let Some(free) =
        left.iter().find(|(_, imports)| imports.iter().all(|import| !left.contains_key(import)))
    {
        left.remove(*free.0);
    }
    assert!(left.is_empty(), "{:#?}", left.keys());
}

#[test]
fn each_test_file_has_the_path_of_a_source_file() {
    let sources = modules_in("src");
    let strays: Vec<PathBuf> =
        modules_in("tests/cli").into_keys().filter(|path| !sources.contains_key(path)).collect();
    assert!(strays.is_empty(), "{strays:?}");
}
