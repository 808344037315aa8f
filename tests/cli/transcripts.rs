//! Snapshots of what factsd prints: one input for each rule, and one for each command's formats.
//!
//! An input in `tests/transcripts` is read from the top. `--- PATH [MODE]` starts a file, whose content is
//! the lines after it, and `$ LINE` runs a shell line. `INSTA_UPDATE=always` accepts a change.

use std::fmt::Write;
use std::path::Path;

use crate::sandbox::{Sandbox, column};

/// Every file gets this mtime, so that ages do not depend on the day of the test.
const WRITTEN_AT: &str = "2026-12-20T00:00:00Z";

/// What differs between machines, runs and releases.
const FILTERS: [(&str, &str); 6] = [
    // A module takes no `--as-of`, and a clear host is clear now.
    (r#"(true, "next_clear": ")[^"]+"#, "$1[now]"),
    // A policy names the user who runs the tests.
    (r#"(factsd\.yml, SHA-256 |factsd\.yml",\s+"sha256": ")[0-9a-f]{64}"#, "$1[hash]"),
    (r"/\S*/\.tmp\w{6}", "[sandbox]"),
    (r"script-src 'sha256-[^']+'", "script-src [hash]"),
    (r"(?s)<(style|script)>.*?</(style|script)>", "[$1]"),
    (
        concat!(
            env!("CARGO_PKG_VERSION_MAJOR"),
            r"\.",
            env!("CARGO_PKG_VERSION_MINOR"),
            r"\.",
            env!("CARGO_PKG_VERSION_PATCH")
        ),
        "[version]",
    ),
];

fn lay_file(sandbox: &Sandbox, header: &str, content: &str) {
    let (name, mode) = header.split_once(' ').unwrap_or((header, "644"));
    if name == "factsd.yml" {
        sandbox.policy(content);
    } else {
        sandbox.write(name, content);
    }
    sandbox.chmod(name, u32::from_str_radix(mode, 8).unwrap());
    sandbox.touch(name, WRITTEN_AT.parse().unwrap());
}

fn transcript(input: &Path) -> String {
    let sandbox = Sandbox::new();
    let text = std::fs::read_to_string(input).unwrap();
    let is_step = |line: &&str| line.starts_with("--- ") || line.starts_with("$ ");
    let mut lines = text.lines().peekable();
    let mut transcript = String::new();
    while let Some(line) = lines.next() {
        let mut content = String::new();
        while let Some(line) = lines.next_if(|line| !is_step(line)) {
            writeln!(content, "{line}").unwrap();
        }
        if let Some(header) = line.strip_prefix("--- ") {
            lay_file(&sandbox, header, &content);
        } else if let Some(command) = line.strip_prefix("$ ") {
            let run = sandbox.shell(&format!("factsd() {{ \"$FACTSD\" \"$@\"; }}; {command}"));
            write!(transcript, "$ {command}\n{}", run.stdout).unwrap();
            for line in run.stderr.lines() {
                writeln!(transcript, "[stderr] {line}").unwrap();
            }
            writeln!(transcript, "[exit {}]\n", run.code).unwrap();
        }
    }
    transcript
}

fn assert_snapshot(input: &Path, transcript: &str) {
    let name = input.file_stem().unwrap().to_str().unwrap();
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(input.parent().unwrap());
    settings.set_prepend_module_to_snapshot(false);
    settings.remove_snapshot_suffix();
    settings.remove_input_file();
    settings.set_omit_expression(true);
    settings.set_filters(FILTERS.to_vec());
    settings.bind(|| insta::assert_snapshot!(name, transcript));
}

#[test]
fn each_rule_reports_its_input_as_before() {
    insta::glob!("../transcripts", "rules/*.txt", |input| {
        let transcript = transcript(input);
        let rule = input.file_stem().unwrap().display();
        assert!(transcript.contains(&format!("[{rule}]: ")), "{rule} is not raised:\n{transcript}");
        assert_snapshot(input, &transcript);
    });
}

#[test]
fn each_command_prints_its_formats_as_before() {
    insta::glob!("../transcripts", "commands/*.txt", |input| assert_snapshot(input, &transcript(input)));
}

#[test]
fn every_rule_has_an_input() {
    let inputs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/transcripts/rules");
    let mut rules = column(&Sandbox::new().json("explain")["rules"], "rule");
    rules.retain(|rule| !inputs.join(format!("{rule}.txt")).exists());
    assert_eq!(rules, [""; 0]);
}
