//! Running a program that may hang, flood its output or leave children behind.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, setpgid};
use wait_timeout::ChildExt;

/// After a script exits, `setup` takes its children's output until they have been silent this long.
const SILENCE: Duration = Duration::from_secs(1);
const TICK_MS: u16 = 20;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Ending {
    /// The exit status, or minus the signal, as Python gives it.
    Exited(i32),
    TimedOut,
    Flooded,
}

pub struct Run {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Until the program itself exited.
    pub took: Duration,
}

/// Runs with no input, in a process group of its own, for at most `timeout` and `limit` bytes a stream.
pub fn run(command: &mut Command, timeout: Duration, limit: usize) -> io::Result<Run> {
    log::info!("running {command:?}");
    let clean_up = CleanUpOnKill::start("kill -s KILL 0", &[]);
    let group = clean_up.as_ref().map_or(0, |clean_up| clean_up.0.id().cast_signed());
    let started = Instant::now();
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(group)
        .spawn()?;
    let group = Pid::from_raw(if group == 0 { child.id().cast_signed() } else { group });
    let mut streams = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)]
        .map(|pipe| Stream { pipe: pipe.map(File::from), bytes: Vec::new() });

    let mut exit: Option<(ExitStatus, Duration)> = None;
    let mut heard = started;
    let ending = loop {
        let open = streams.iter().any(|stream| stream.pipe.is_some());
        let left = timeout.saturating_sub(started.elapsed());
        if exit.is_none() {
            let status = if open { child.try_wait() } else { child.wait_timeout(left) };
            exit = status.ok().flatten().map(|status| (status, started.elapsed()));
            heard = Instant::now();
        }
        match exit {
            _ if streams.iter().any(|stream| stream.bytes.len() > limit) => break Ending::Flooded,
            Some((status, took))
                if !open
                    || heard.elapsed() >= SILENCE
                    || left.is_zero() && heard < started + took + SILENCE =>
            {
                break Ending::Exited(status.code().unwrap_or_else(|| -status.signal().unwrap_or(0)));
            }
            _ if left.is_zero() => break Ending::TimedOut,
            _ if open && drain(&mut streams) => heard = Instant::now(),
            _ => {}
        }
    };
    // A child that has let go of the output is a daemon, and is left alone after a clean exit.
    if !matches!(ending, Ending::Exited(_)) || streams.iter().any(|stream| stream.pipe.is_some()) {
        let _ = killpg(group, Signal::SIGKILL);
        let _ = child.kill();
        // A process stuck in the kernel, as on a dead NFS mount, cannot be waited for.
        let _ = child.wait_timeout(Duration::from_millis(200));
    }
    let [stdout, stderr] = streams.map(|stream| stream.bytes);
    Ok(Run { ending, stdout, stderr, took: exit.map_or_else(|| started.elapsed(), |(_, took)| took) })
}

struct Stream {
    pipe: Option<File>,
    bytes: Vec<u8>,
}

/// Waits a moment for output and takes what there is. Returns whether there was any.
fn drain(streams: &mut [Stream; 2]) -> bool {
    let pipes = streams.iter().filter_map(|stream| stream.pipe.as_ref());
    let mut watched: Vec<_> = pipes.map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN)).collect();
    if !poll(&mut watched, TICK_MS).is_ok_and(|ready| ready > 0) {
        return false;
    }
    let ready: Vec<bool> = watched.iter().map(|pipe| pipe.any().unwrap_or(true)).collect();
    let mut chunk = [0; 1 << 16];
    for (stream, _) in
        streams.iter_mut().filter(|stream| stream.pipe.is_some()).zip(ready).filter(|(_, ready)| *ready)
    {
        match stream.pipe.as_mut().map(|pipe| pipe.read(&mut chunk)) {
            Some(Ok(size @ 1..)) => stream.bytes.extend_from_slice(&chunk[..size]),
            Some(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => stream.pipe = None,
        }
    }
    true
}

/// A shell that leads a new process group, and acts if factsd dies before dropping it. It learns that from
/// the closing of a pipe, so unlike a signal handler it also works after SIGKILL.
pub struct CleanUpOnKill(Child);

impl CleanUpOnKill {
    pub fn start(action: &str, arguments: &[&OsStr]) -> Option<Self> {
        let mut shell = Command::new("/bin/sh");
        let script = format!("trap '' HUP INT TERM; read -r _; {action}");
        shell.args(["-c", &script, "sh"]).args(arguments).env_clear().process_group(0);
        let shell = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
        // Under an emulator, `spawn` can return before the shell has made its group.
        let pid = Pid::from_raw(shell.id().cast_signed());
        let _ = setpgid(pid, pid);
        Some(Self(shell))
    }
}

impl Drop for CleanUpOnKill {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
