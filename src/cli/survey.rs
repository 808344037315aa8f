use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::Pid;
use serde_json::json;
use wait_timeout::ChildExt;

use super::options::PolicyFlags;
use super::output::{say, tell};
use crate::audit::Exit;
use crate::collection;
use crate::evidence::Dialect;
use crate::fleet::spool;
use crate::parse::quantity;
use crate::sys::process::Sentry;
use crate::sys::{ansible, atomic};

const PROGRAM: &str = "ansible-playbook";

/// Collect a fleet's facts through your own Ansible, into a new survey file
///
/// Nothing needs installing first. Exits 3 if a host could not be seen.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  factsd survey -i inventory.ini\n  factsd survey -i inventory.ini db -- --become --forks 50 --ask-vault-pass"
)]
pub struct Survey {
    /// Which hosts
    #[arg(default_value = "all")]
    pattern: String,
    /// As in Ansible; may be repeated [default: the one that Ansible is set to use]
    #[arg(short, long)]
    inventory: Vec<String>,
    /// The folder of surveys
    #[arg(short, long, value_name = "DIR", default_value = "surveys")]
    output: PathBuf,
    /// The facts directory on every host [default: each host's factsd_fact_path, or the dialect's own]
    #[arg(long, value_name = "DIR")]
    fact_path: Vec<String>,
    /// Whose facts to read on every host [default: each host's factsd_dialect, or ansible]
    #[arg(long, value_enum)]
    dialect: Option<Dialect>,
    /// A directory of Facter's Ruby custom facts on every host [default: each host's factsd_custom_dir]
    #[arg(long, value_name = "DIR")]
    custom_dir: Vec<String>,
    /// How long each script may run [default: each host's factsd_timeout, or 60s]
    #[arg(long, value_name = "TIME", value_parser = quantity::timeout)]
    timeout: Option<jiff::SignedDuration>,
    /// How many scripts run at a time on a host [default: each host's factsd_jobs, or 8]
    #[arg(long, value_name = "N", value_parser = quantity::positive)]
    jobs: Option<usize>,
    /// Also a build for another architecture; may be repeated
    #[arg(long = "binary", value_name = "FILE")]
    binaries: Vec<PathBuf>,
    /// Passed to ansible-playbook
    #[arg(last = true, value_name = "ANSIBLE-ARGS")]
    ansible: Vec<String>,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Survey {
    pub fn run(self) -> Result<Exit> {
        self.policy.load()?;
        // Better now than after an hour of collecting.
        let nearest = self.output.ancestors().find(|place| place.exists()).unwrap_or(Path::new("."));
        atomic::Pending::new(&nearest.join("survey"), 0o600)?;
        let work = tempfile::Builder::new()
            .prefix("factsd-survey-")
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir()?;
        let (spool, log) = (work.path().join("spool"), work.path().join("log"));
        let ansible = self.start(work.path(), &spool, &log)?;
        let sentry = Sentry::post(
            r#"kill "$1"; rm -rf -- "$2""#,
            &[ansible.id().to_string().as_ref(), work.path().as_ref()],
        );
        let status = watch(ansible, &spool)?;
        drop(sentry);
        if !spool::is_finished(&spool) {
            let said = std::fs::read_to_string(&log).unwrap_or_default();
            said.lines()
                .rev()
                .filter(|line| !line.is_empty())
                .take(20)
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
                .for_each(tell);
            match spool::total(&spool) {
                None if status.success() => {
                    bail!("no host matches `{}`, or Ansible ran no task, so nothing is written", self.pattern)
                }
                _ => bail!("{PROGRAM} did not finish the survey ({status}), so nothing is written"),
            }
        }
        let written = spool::assemble(&spool, &self.output)?;
        let unknown =
            written.unknown.iter().take(20).map(|(host, cause)| format!("unknown: {host}: {cause}"));
        say(unknown.chain(written.msg.replace(". Next:", "\nNext:").lines().map(String::from)))?;
        Ok(if written.unknown.is_empty() { Exit::Clean } else { Exit::Unseen })
    }

    fn start(&self, work: &Path, spool: &Path, log: &Path) -> Result<Child> {
        // Ansible looks beside a playbook first, so the user's own collection paths stay as they are.
        let (collections, playbook, variables) =
            (work.join("collections"), work.join("survey.yml"), work.join("variables.yml"));
        let binaries = super::install::binaries(&self.binaries)?;
        let prepare = || {
            collection::unpack(&collections, &binaries)?;
            std::fs::copy(collection::root(&collections).join("playbooks/survey.yml"), &playbook)?;
            // They apply to the user's own playbooks here, and may say where the facts are.
            for name in ["group_vars", "host_vars"].into_iter().filter(|name| Path::new(name).is_dir()) {
                std::os::unix::fs::symlink(std::path::absolute(name)?, work.join(name))?;
            }
            std::fs::create_dir(spool)?;
            self.write_variables(&mut File::create(&variables)?, spool)?;
            File::create(log)
        };
        let log = prepare().with_context(|| format!("cannot write in {}", work.display()))?;
        let mut command = ansible::command(PROGRAM);
        command.args(self.inventory.iter().map(|source| format!("--inventory={source}"))).args(&self.ansible);
        command.arg(format!("--extra-vars=@{}", variables.display())).arg(playbook);
        let is_verbose =
            self.ansible.iter().any(|argument| argument.starts_with("-v") || argument == "--verbose");
        command
            .stdout(if is_verbose { Stdio::inherit() } else { log.into() })
            .spawn()
            .with_context(|| ansible::not_started(PROGRAM))
    }

    fn write_variables(&self, out: &mut File, spool: &Path) -> std::io::Result<()> {
        let variables = json!({
            "hosts": self.pattern,
            "survey_spool": spool.to_string_lossy(),
            "survey_dir": "",
            "fact_path": (!self.fact_path.is_empty()).then_some(&self.fact_path),
            "dialect": self.dialect,
            "custom_dir": (!self.custom_dir.is_empty()).then_some(&self.custom_dir),
            "timeout": self.timeout.map(|timeout| format!("{}ms", timeout.as_millis())),
            "jobs": self.jobs,
            "config": self.policy.file().map(std::path::absolute).transpose()?.map(|path| path.display().to_string()),
            "scope_override": self.policy.scope(),
        });
        let mut given = variables.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        given.try_for_each(|(name, value)| {
            writeln!(out, "factsd_{name}: {}{value}", if value.is_number() { "" } else { "!unsafe " })
        })
    }
}

/// Shows progress until Ansible exits. A signal ends Ansible first, so that the spool is still removed.
fn watch(mut child: Child, spool: &Path) -> Result<std::process::ExitStatus> {
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    signals.thread_block()?;
    let pending = SignalFd::with_flags(&signals, SfdFlags::SFD_NONBLOCK)?;
    let style = ProgressStyle::with_template("Surveying {bar:40} {pos}/{len} hosts, {elapsed}")?;
    // Not before the play has begun, since Ansible may be asking for a password.
    let mut bar: Option<ProgressBar> = None;
    let mut interrupted = false;
    let status = loop {
        let status = child.wait_timeout(Duration::from_millis(250))?;
        let signalled = pending.read_signal()?.is_some();
        interrupted |= signalled;
        if let Some(status) = status {
            break status;
        } else if signalled {
            kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGTERM)?;
        }
        bar = bar.or_else(|| {
            spool::total(spool).map(|total| ProgressBar::new(total as u64).with_style(style.clone()))
        });
        bar.iter().filter(|bar| !bar.is_hidden()).for_each(|bar| bar.set_position(spool::done(spool) as u64));
    };
    bar.iter().for_each(ProgressBar::finish_and_clear);
    if interrupted {
        bail!("the survey was interrupted, so nothing is written");
    }
    Ok(status)
}
