//! Runs fact scripts, several at a time, and reads their first lines.

use std::io::Read;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use nix::errno::Errno;

use super::evidence::{Content, Outcome};
use super::options::Options;
use crate::parse::text::BOM;
use crate::sys::process::{self, Ending};
use crate::sys::read;

/// How a compiled program starts.
pub const ELF: &str = "\x7fELF";

/// Runs each script on one of `jobs` threads, and stores its outcome beside it.
pub fn run_all(scripts: Vec<(&Path, &mut Outcome)>, jobs: usize, run: impl Fn(&Path) -> Outcome + Sync) {
    let workers = jobs.min(scripts.len());
    let queue = Mutex::new(scripts.into_iter());
    let next = || queue.lock().ok()?.next();
    let work = || {
        while let Some((path, outcome)) = next() {
            *outcome = run(path);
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

pub fn run_directly(path: &Path, options: &Options) -> Outcome {
    let outcome = run(&mut Command::new(path), options);
    // Under an emulator, as in a container of another architecture, this is all that shows of a failure to start.
    let may_not_have_started = matches!(outcome, Outcome::Ran { status: 127, .. });
    let errno = may_not_have_started.then(|| why_it_cannot_start(&first_line_of(path))).flatten();
    errno.map_or(outcome, |errno| Outcome::NotStarted { errno: errno as i32 })
}

fn why_it_cannot_start(first_line: &str) -> Option<Errno> {
    let Some(command) = first_line.strip_prefix("#!") else {
        return (first_line != ELF).then_some(Errno::ENOEXEC);
    };
    let interpreter = command.split([' ', '\t']).find(|word| !word.is_empty())?;
    (!Path::new(interpreter).exists()).then_some(Errno::ENOENT)
}

pub fn run(command: &mut Command, options: &Options) -> Outcome {
    let run = match process::run(command, options.timeout.unsigned_abs(), options.limits.size) {
        Ok(run) => run,
        Err(error) => return Outcome::NotStarted { errno: error.raw_os_error().unwrap_or(0) },
    };
    match run.ending {
        Ending::TimedOut => Outcome::TimedOut { millis: options.timeout.as_millis() as u64 },
        Ending::Flooded => Outcome::TooLarge,
        Ending::Exited(status) => Outcome::Ran {
            stdout: run.stdout.into(),
            // `setup` drops it after a success, and it may hold anything.
            stderr: if status == 0 { Content::default() } else { run.stderr.into() },
            status,
            millis: run.took.as_millis() as u64,
        },
    }
}

/// Whether the text starts as a script or a compiled program does.
pub fn is_program(text: &str) -> bool {
    text.trim_start_matches(BOM).starts_with("#!") || text.starts_with(ELF)
}

pub fn first_line_of(path: &Path) -> String {
    let mut head = Vec::new();
    let _ = read::open(path).and_then(|opened| opened.take(256).read_to_end(&mut head));
    first_line(&head)
}

/// The first line of a script, with its CR if it has one. Of anything else only the first character
/// is kept, since it may be data with secrets in it.
pub fn first_line(head: &[u8]) -> String {
    let line = String::from_utf8_lossy(head.split(|byte| *byte == b'\n').next().unwrap_or(head));
    if line.starts_with(ELF) {
        ELF.into()
    } else if is_program(&line) {
        line.into_owned()
    } else {
        String::from_utf8_lossy(head).chars().take(1).collect()
    }
}
