//! Runs the survey playbook through the user's own Ansible.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::Pid;
use serde::Serialize;
use wait_timeout::ChildExt;

use super::spool::{self, Spool};
use crate::facts::evidence::Dialect;
use crate::parse::secret;
use crate::policy::level::Scope;
use crate::sys::process::CleanUpOnKill;
use crate::sys::{ansible, atomic, directory};

const PROGRAM: &str = "ansible-playbook";

pub struct Request {
    pub inventory: Vec<String>,
    pub folder: PathBuf,
    pub variables: Variables,
    pub ansible_arguments: Vec<String>,
}

/// Each is given to the playbook with `factsd_` before its name, unless it is None.
#[derive(Serialize)]
pub struct Variables {
    pub hosts: String,
    pub fact_path: Option<Vec<String>>,
    pub dialect: Option<Dialect>,
    pub custom_dir: Option<Vec<String>>,
    pub timeout: Option<String>,
    pub jobs: Option<usize>,
    pub root: Option<String>,
    pub packages: Option<bool>,
    pub config: Option<String>,
    pub scope_override: Scope,
}

/// Whoever shows a survey as it runs.
pub trait Progress {
    fn advance(&mut self, done: usize, total: usize);
    /// One of its warnings, or of the last lines that it printed before it gave up.
    fn ansible_said(&mut self, line: &str);
}

/// `unpack` lays the collection out under a collections path, and returns its root. `store` takes the result.
pub fn run<T>(
    request: &Request,
    unpack: impl Fn(&Path) -> io::Result<PathBuf>,
    progress: &mut impl Progress,
    store: impl Fn(&Spool) -> Result<T>,
) -> Result<T> {
    check_writable(&request.folder)?;
    let directory = directory::private("factsd-survey-")?;
    let work = Work::under(directory.path());
    work.prepare(&request.variables, unpack)
        .with_context(|| format!("cannot write in {}", work.root.display()))?;

    let ansible = work.start(request)?;
    let clean_up = CleanUpOnKill::start(
        r#"kill "$1"; rm -rf -- "$2""#,
        &[ansible.id().to_string().as_ref(), work.root.as_ref()],
    );
    let status = watch(ansible, &work.spool, progress)?;
    drop(clean_up);
    masked_lines(&work.warnings).iter().for_each(|line| progress.ansible_said(line));

    let spool = Spool::open(&work.spool).ok();
    if let Some(finished) = spool.as_ref().filter(|spool| spool.is_finished()) {
        return store(finished);
    }
    let lines = masked_lines(&work.log);
    for line in &lines[lines.len().saturating_sub(20)..] {
        progress.ansible_said(line);
    }
    if spool.is_none() && lines.iter().any(|line| line.contains("no hosts matched")) {
        bail!("no host matches `{}`, or Ansible ran no task, so nothing is written", request.variables.hosts);
    }
    bail!("{PROGRAM} did not finish the survey ({status}), so nothing is written")
}

fn masked_lines(path: &Path) -> Vec<String> {
    let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    secret::masked_data(&text).lines().filter(|line| !line.is_empty()).map(String::from).collect()
}

/// Better now than after an hour of collecting.
fn check_writable(folder: &Path) -> Result<()> {
    let nearest = folder.ancestors().find(|place| place.exists()).unwrap_or(Path::new("."));
    atomic::Pending::new(&nearest.join("survey"), 0o600)?;
    Ok(())
}

/// The private directory of one run.
struct Work {
    root: PathBuf,
    playbook: PathBuf,
    variables: PathBuf,
    spool: PathBuf,
    log: PathBuf,
    warnings: PathBuf,
}

impl Work {
    fn under(root: &Path) -> Self {
        Self {
            root: root.into(),
            playbook: root.join("survey.yml"),
            variables: root.join("variables.yml"),
            spool: root.join("spool"),
            log: root.join("log"),
            warnings: root.join("warnings"),
        }
    }

    fn prepare(
        &self,
        variables: &Variables,
        unpack: impl Fn(&Path) -> io::Result<PathBuf>,
    ) -> io::Result<()> {
        // Ansible looks beside a playbook first, so the user's own collection paths stay as they are.
        let collection = unpack(&self.root.join("collections"))?;
        fs::copy(collection.join("playbooks/survey.yml"), &self.playbook)?;
        // They apply to the user's own playbooks here, and may say where the facts are.
        for name in ["group_vars", "host_vars"].into_iter().filter(|name| Path::new(name).is_dir()) {
            std::os::unix::fs::symlink(std::path::absolute(name)?, self.root.join(name))?;
        }
        fs::create_dir(&self.spool)?;
        self.write_variables(variables)
    }

    fn write_variables(&self, variables: &Variables) -> io::Result<()> {
        let mut values = serde_json::to_value(variables)?;
        values["survey_spool"] = self.spool.to_string_lossy().into();
        values["spool_only"] = true.into();
        let mut file = File::create(&self.variables)?;
        for (name, value) in values.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            let no_templating = if value.is_number() || value.is_boolean() { "" } else { "!unsafe " };
            writeln!(file, "factsd_{name}: {no_templating}{value}")?;
        }
        Ok(())
    }

    fn start(&self, request: &Request) -> Result<Child> {
        let mut command = ansible::command(PROGRAM);
        command.args(request.inventory.iter().map(|source| format!("--inventory={source}")));
        command.args(&request.ansible_arguments);
        command.arg(format!("--extra-vars=@{}", self.variables.display())).arg(&self.playbook);
        let is_verbose =
            request.ansible_arguments.iter().any(|word| word.starts_with("-v") || word == "--verbose");
        command.stdout(if is_verbose { Stdio::inherit() } else { File::create(&self.log)?.into() });
        // Ansible quotes the lines of an inventory that it cannot read, so its warnings are masked first.
        command.stderr(File::create(&self.warnings)?);
        let options: Vec<&str> =
            request.ansible_arguments.iter().filter_map(|word| option_in(word)).collect();
        log::info!("running {PROGRAM} on {:?}, with the options {options:?}", request.inventory);
        command.spawn().with_context(|| ansible::not_started(PROGRAM))
    }
}

/// Its name alone, since a value such as that of `-e` may be a password.
fn option_in(word: &str) -> Option<&str> {
    if word.starts_with("--") {
        word.split('=').next()
    } else {
        word.get(..2).filter(|_| word.starts_with('-'))
    }
}

/// Waits until Ansible exits. A signal ends Ansible first, so that the spool is still removed.
fn watch(mut ansible: Child, spool: &Path, progress: &mut impl Progress) -> Result<ExitStatus> {
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    signals.thread_block()?;
    let pending = SignalFd::with_flags(&signals, SfdFlags::SFD_NONBLOCK)?;
    let mut total = None;
    let mut is_interrupted = false;
    loop {
        let status = ansible.wait_timeout(Duration::from_millis(250))?;
        let is_signalled = pending.read_signal()?.is_some();
        is_interrupted |= is_signalled;
        match status {
            Some(_) if is_interrupted => bail!("the survey was interrupted, so nothing is written"),
            Some(status) => return Ok(status),
            None if is_signalled => kill(Pid::from_raw(ansible.id().cast_signed()), Signal::SIGTERM)?,
            None => {}
        }
        // There is no total before the play has begun, while Ansible may be asking for a password.
        total = total.or_else(|| Some(Spool::open(spool).ok()?.hosts.len()));
        if let Some(total) = total {
            progress.advance(spool::answers_in(spool), total);
        }
    }
}
