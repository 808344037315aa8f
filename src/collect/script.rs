//! Runs fact scripts, several at a time.

use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use nix::errno::Errno;

use super::Options;
use crate::evidence::{Dialect, Outcome};
use crate::sys::process::{self, Ending};

pub fn run_all(scripts: Vec<(&Path, &mut Outcome)>, options: &Options) {
    let workers = options.jobs.min(scripts.len());
    let queue = Mutex::new(scripts.into_iter());
    let work = || {
        while let Some((path, outcome)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            *outcome = run_script(path, options);
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..workers {
            // Where threads are rationed, fewer workers do the same work.
            let _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}

fn run_script(path: &Path, options: &Options) -> Outcome {
    if options.dialect != Dialect::Facter {
        return run(&mut Command::new(path), options);
    }
    let locale = [("LC_ALL", "C"), ("LANG", "C")];
    match run(Command::new(path).envs(locale), options) {
        Outcome::NotStarted { errno } if errno == Errno::ENOEXEC as i32 => {
            run(Command::new("/bin/sh").arg(path).envs(locale), options)
        }
        outcome => outcome,
    }
}

pub fn run(command: &mut Command, options: &Options) -> Outcome {
    match process::run(command, options.timeout.unsigned_abs(), options.limits.size) {
        Err(error) => Outcome::NotStarted { errno: error.raw_os_error().unwrap_or(0) },
        Ok(run) => match run.ending {
            Ending::TimedOut => Outcome::TimedOut { millis: options.timeout.as_millis() as u64 },
            Ending::Flooded => Outcome::TooLarge,
            Ending::Exited(status) => Outcome::Ran {
                stdout: run.stdout.into(),
                // `setup` drops it after a success, and it may hold anything.
                stderr: if status == 0 { Default::default() } else { run.stderr.into() },
                status,
                millis: run.took.as_millis() as u64,
            },
        },
    }
}
