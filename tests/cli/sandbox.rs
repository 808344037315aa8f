//! A directory to lay files out in, and factsd run there.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::RwLock;

use serde_json::Value;

/// A script cannot be run while another test's fork still holds it open for writing.
static FORKS: RwLock<()> = RwLock::new(());

pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The date so many days from today.
pub fn day(offset: i64) -> String {
    jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() + offset * 86_400).unwrap().to_string()
        [..10]
        .into()
}

/// A freeze with nothing wrong with it but, perhaps, its expiry.
pub fn freeze(ticket: &str, expires: &str) -> String {
    serde_json::json!({"change_control": {"frozen": true, "ticket": ticket, "reason": "migration", "expires": expires}}).to_string()
}

impl Sandbox {
    /// Has an empty directory `facts`, and a policy under which the running user may own facts.
    pub fn new() -> Self {
        nix::sys::stat::umask(nix::sys::stat::Mode::from_bits_truncate(0o022));
        let sandbox = Self(tempfile::tempdir().unwrap());
        fs::create_dir(sandbox.path("facts")).unwrap();
        sandbox.policy("");
        sandbox
    }

    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.write(&format!("facts/{name}"), content);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn policy(&self, text: &str) -> &Self {
        self.write("factsd.yml", format!("{text}\nowners: [{}]\n", nix::unistd::geteuid()))
    }

    /// For the stored samples, which grow older every day.
    pub fn for_samples() -> Self {
        let sandbox = Self::new();
        sandbox.policy("max_data_age: 100y");
        sandbox
    }

    /// Has a fact cache in `cache`, with each host's `ansible_local`.
    pub fn with_cache(hosts: &[(&str, &str)]) -> Self {
        let sandbox = Self::for_samples();
        for (host, facts) in hosts {
            sandbox.write(&format!("cache/{host}"), format!(r#"{{"ansible_local": {facts}}}"#));
        }
        sandbox
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let _no_forks = FORKS.write().unwrap();
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn script(&self, name: &str, body: &str) -> &Self {
        self.write(name, format!("#!/bin/sh\n{body}\n")).chmod(name, 0o755)
    }

    pub fn chmod(&self, name: &str, mode: u32) -> &Self {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
        self
    }

    pub fn link(&self, name: &str, target: &str) -> &Self {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
        self
    }

    pub fn age(&self, name: &str, days: u64) -> &Self {
        self.touch(name, jiff::Timestamp::now() - std::time::Duration::from_secs(days * 86_400))
    }

    pub fn touch(&self, name: &str, mtime: jiff::Timestamp) -> &Self {
        let mtime = std::time::UNIX_EPOCH + mtime.as_duration().unsigned_abs();
        fs::File::open(self.path(name)).unwrap().set_modified(mtime).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn mode(&self, name: &str) -> u32 {
        fs::metadata(self.path(name)).unwrap().permissions().mode() & 0o7777
    }

    pub fn start(&self, program: &str, arguments: &[&str]) -> std::process::Child {
        let _forking = FORKS.read().unwrap();
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command.env("FACTSD", FACTSD).env("FORMATS", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn run_with(&self, arguments: &[&str]) -> Run {
        Run::of(self.start(FACTSD, arguments))
    }

    /// The line is split at its spaces.
    pub fn run(&self, line: &str) -> Run {
        self.run_with(&line.split(' ').collect::<Vec<_>>())
    }

    /// A shell line, in which `$FACTSD` is the binary and `$FORMATS` holds the stored samples.
    pub fn shell(&self, line: &str) -> Run {
        Run::of(self.start("/bin/sh", &["-c", line]))
    }

    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --format json")).json()
    }

    /// The rule of each finding, sorted.
    pub fn rules(&self, line: &str) -> Vec<String> {
        let mut rules = column(&self.json(line)["findings"], "rule");
        rules.sort();
        rules
    }

    pub fn verdict(&self) -> String {
        self.verdict_with("")
    }

    pub fn verdict_with(&self, flags: &str) -> String {
        self.json(format!("guard facts {flags}").trim_end())["verdict"].as_str().unwrap().into()
    }
}

pub const FACTSD: &str = env!("CARGO_BIN_EXE_factsd");

impl Run {
    pub fn of(child: std::process::Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn on_stdout(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text),
            "no `{text}` on stdout:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn on_stderr(&self, text: &str) -> &Self {
        assert!(
            self.stderr.contains(text),
            "no `{text}` on stderr:\n{}\nstdout:\n{}",
            self.stderr,
            self.stdout
        );
        self
    }

    /// Neither stream has it.
    #[track_caller]
    pub fn omits(&self, text: &str) -> &Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "`{text}` in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}

/// One field of each record in a list, as text.
pub fn column(records: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    records.as_array().unwrap().iter().map(|record| text(&record[field])).collect()
}

/// These fields of each record, as one list a record.
pub fn rows(records: &Value, fields: &[&str]) -> Value {
    let row = |record: &Value| fields.iter().map(|field| record[*field].clone()).collect::<Value>();
    records.as_array().unwrap().iter().map(row).collect()
}
