//! Lists directories, reads files and runs scripts. It parses nothing.

use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use jiff::SignedDuration;

use super::{Role, ansible};
use crate::evidence::{Dialect, Directory, Evidence, File, Link, Listing, Mode, Outcome, Place, Stat, Trust};
use crate::parse::Limits;
use crate::sys::accounts::Accounts;
use crate::sys::process::{self, Ending};
use crate::sys::{ancestry, atomic, describe, read};
use crate::time;

#[derive(Clone)]
pub struct Options {
    pub dialect: Dialect,
    pub scripts: Scripts,
    pub timeout: SignedDuration,
    pub jobs: usize,
    pub limits: Limits,
    /// If not empty, only the scripts of these facts are run.
    pub only: Vec<String>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Detail {
    /// What a play needs.
    Values,
    /// Also owners, parents, hashes and ignored files, which an audit needs.
    Full,
}

#[derive(Clone, PartialEq)]
pub enum Scripts {
    /// As `setup` does.
    RunAll,
    /// Only those that nobody but root, the running user and these owners could have written.
    RunTrusted(Vec<String>),
    Skip,
}

impl Default for Options {
    fn default() -> Self {
        let timeout = SignedDuration::from_secs(60);
        Self {
            dialect: Dialect::default(),
            scripts: Scripts::Skip,
            timeout,
            jobs: 8,
            limits: Limits::default(),
            only: Vec::new(),
        }
    }
}

pub fn gather(paths: &[PathBuf], options: &Options, detail: Detail) -> Evidence {
    let uid = nix::unistd::geteuid().as_raw();
    let mut walk = Walk { options, accounts: (detail == Detail::Full).then(Accounts::default) };
    let mut evidence =
        Evidence { dialect: options.dialect, uid, limits: options.limits, ..Evidence::default() };
    let mut entries: Vec<(usize, PathBuf)> = Vec::new();
    for path in paths {
        let (directory, listed) = walk.directory(path);
        let overridden = |earlier: &Path| {
            listed.binary_search_by(|later| later.file_name().cmp(&earlier.file_name())).is_ok()
        };
        entries.retain(|(_, earlier)| !overridden(earlier));
        entries.extend(listed.into_iter().map(|entry| (evidence.directories.len(), entry)));
        evidence.directories.push(directory);
    }
    let mut files: Vec<(PathBuf, File)> = Vec::new();
    for (index, path) in entries {
        if let Some(file) = walk.file(&path, &evidence.directories[index]) {
            files.push((path, File { directory: index, ..file }));
        }
    }

    let mut runnable = Vec::new();
    for (path, file) in files.iter_mut().filter(|(_, file)| matches!(file.outcome, Outcome::Skipped)) {
        match &options.scripts {
            Scripts::Skip => {}
            _ if options.dialect == Dialect::Ansible
                && !options.only.is_empty()
                && !options.only.iter().any(|name| file.is_named(name)) => {}
            Scripts::RunTrusted(owners)
                if !(Trust { uid, owners }).covers_script(file, &evidence.directories[file.directory]) =>
            {
                file.outcome = Outcome::Untrusted;
            }
            _ => runnable.push((path.as_path(), &mut file.outcome)),
        }
    }
    run_scripts(runnable, options);
    evidence.files = files.into_iter().map(|(_, file)| file).collect();
    evidence
}

struct Walk<'a> {
    options: &'a Options,
    accounts: Option<Accounts>,
}

impl Walk<'_> {
    fn directory(&mut self, path: &Path) -> (Directory, Vec<PathBuf>) {
        let limit = self.options.limits.files;
        let listed = fs::read_dir(path).and_then(|entries| {
            entries
                .take(limit.saturating_add(1))
                .map(|entry| Ok(entry?.path()))
                .collect::<io::Result<Vec<_>>>()
        });
        let (listing, mut entries) = match listed {
            Ok(entries) if entries.len() > limit => (Listing::TooManyFiles, Vec::new()),
            Ok(entries) => (Listing::Listed, entries),
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                (Listing::Failed(describe(&error)), Vec::new())
            }
            Err(_) => {
                match path.ancestors().find(|part| part.components().as_path().is_symlink() && !part.exists())
                {
                    Some(link) => {
                        (Listing::Failed(format!("{} is a link to nothing", link.display())), Vec::new())
                    }
                    None => (Listing::Missing, Vec::new()),
                }
            }
        };
        entries.sort();
        let seen = fs::metadata(path).ok().filter(Metadata::is_dir);
        let above = if seen.is_some() { self.above(path) } else { Vec::new() };
        let stat = seen.map(|seen| self.stat(&seen));
        (Directory { path: path.to_string_lossy().into(), listing, stat, above }, entries)
    }

    fn file(&mut self, path: &Path, directory: &Directory) -> Option<File> {
        let name = path.file_name()?.to_string_lossy();
        let seen = fs::metadata(path);
        let role = match self.options.dialect {
            Dialect::Ansible | Dialect::Facter => {
                ansible::role(&name, seen.as_ref().map(|seen| Mode(seen.mode())).unwrap_or_default())
            }
        };
        let mut file = File::new(&*name, Outcome::Skipped);
        if role == Role::Ignored {
            let passed_over = self.accounts.is_none()
                || name.starts_with(atomic::UNFINISHED)
                || seen.is_ok_and(|seen| seen.is_dir());
            let content = || read::steady(path, 1 << 16).ok().map(|(bytes, _)| bytes.into());
            return (!passed_over).then(|| File {
                outcome: Outcome::Ignored(may_be_misnamed(&name).then(content).flatten()),
                ..file
            });
        }
        if self.accounts.is_some() && path.is_symlink() {
            file.link = Some(Box::new(self.link(path, directory)));
        }
        file.outcome = match seen {
            _ if path.file_name()?.to_str().is_none() => Outcome::NameNotUtf8,
            Err(error) => Outcome::NoStat { errno: error.raw_os_error().unwrap_or(0) },
            Ok(seen) if !seen.is_file() => special(&seen, role),
            Ok(seen) => {
                file.stat = Some(self.stat(&seen));
                self.content(path, role, &mut file)
            }
        };
        Some(file)
    }

    fn content(&mut self, path: &Path, role: Role, file: &mut File) -> Outcome {
        let hashing = self.accounts.is_some();
        if role == Role::Script {
            let mut head = Vec::new();
            let _ = read::open(path).and_then(|opened| opened.take(256).read_to_end(&mut head));
            file.script = Some(first_line(&head).into());
            let whole = hashing.then(|| read::steady(path, self.options.limits.size).ok()).flatten();
            file.sha256 = whole.map(|(bytes, _)| read::sha256(&bytes));
            return Outcome::Skipped;
        }
        match read::steady(path, self.options.limits.size) {
            Ok((bytes, seen)) => {
                file.stat = Some(self.stat(&seen));
                file.sha256 = hashing.then(|| read::sha256(&bytes));
                Outcome::Read(bytes.into())
            }
            Err(read::Error::Io(error)) => Outcome::Unreadable(describe(&error)),
            Err(read::Error::TooLarge) => Outcome::TooLarge,
            Err(read::Error::NotAFile | read::Error::Unsteady) => {
                Outcome::NotAFile("still being written".into())
            }
        }
    }

    fn link(&mut self, path: &Path, directory: &Directory) -> Link {
        let target = fs::canonicalize(path).or_else(|_| fs::read_link(path)).unwrap_or_default();
        let home = fs::canonicalize(&*directory.path).unwrap_or_default();
        let mut above = self.above(path);
        above.retain(|place| {
            Path::new(&place.path) != home && directory.above.iter().all(|known| known.path != place.path)
        });
        Link { target: target.to_string_lossy().into(), above }
    }

    fn above(&mut self, path: &Path) -> Vec<Place> {
        let all = if self.accounts.is_some() { ancestry::of(path) } else { Vec::new() };
        let places = all
            .into_iter()
            .map(|(path, seen)| Place { path: path.to_string_lossy().into(), stat: self.stat(&seen) });
        places.filter(|place| place.stat.uid != 0 || place.stat.others_can_replace()).collect()
    }

    fn stat(&mut self, seen: &Metadata) -> Stat {
        let (uid, gid) = (seen.uid(), seen.gid());
        // A link's own mode grants nothing.
        let mode = Mode(if seen.is_symlink() { 0 } else { seen.mode() & 0o7777 });
        let mut stat = Stat { mode, uid, gid, mtime: time::from_second(seen.mtime()), ..Stat::default() };
        if let Some(accounts) = &mut self.accounts {
            stat.user = accounts.user(uid).map(Into::into);
            stat.group = accounts.group(gid).map(Into::into);
            stat.private_group = mode.0 & 0o020 != 0 && accounts.is_private_group(uid, gid);
        }
        stat
    }
}

/// The first line of a script, with its CR if it has one. Of anything else only the first character
/// is kept, since it may be data with secrets in it.
pub fn first_line(head: &[u8]) -> String {
    let line = String::from_utf8_lossy(head.split(|byte| *byte == b'\n').next().unwrap_or(head));
    match line.as_ref() {
        _ if line.trim_start_matches('\u{feff}').starts_with("#!") => line.into_owned(),
        _ if line.starts_with("\x7fELF") => "\x7fELF".into(),
        _ => String::from_utf8_lossy(head).chars().take(1).collect(),
    }
}

/// Keeps keys, certificates and helper programs that sit beside the facts out of surveys.
fn may_be_misnamed(name: &str) -> bool {
    let name = name.trim().to_lowercase();
    let ending = name.rsplit_once('.').map(|(_, ending)| ending);
    ending.is_none_or(|ending| {
        matches!(ending, "json" | "ini" | "yml" | "yaml" | "txt" | "cfg" | "conf" | "j2" | "fact" | "facts")
    })
}

fn special(seen: &Metadata, role: Role) -> Outcome {
    let kind = seen.file_type();
    let is_null =
        kind.is_char_device() && fs::metadata("/dev/null").is_ok_and(|null| null.rdev() == seen.rdev());
    let what = match () {
        () if is_null => return Outcome::Read(Default::default()),
        () if kind.is_dir() => "a directory",
        () if kind.is_socket() => "a socket",
        () if kind.is_fifo() => return Outcome::NotAFile("a FIFO".into()),
        () => return Outcome::NotAFile("a device".into()),
    };
    if role == Role::Script {
        Outcome::NotAFile(what.into())
    } else {
        Outcome::Unreadable(format!("it is {what}"))
    }
}

fn run_scripts(scripts: Vec<(&Path, &mut Outcome)>, options: &Options) {
    let workers = options.jobs.min(scripts.len());
    let queue = Mutex::new(scripts.into_iter());
    let work = || {
        while let Some((path, outcome)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            *outcome = run(&mut Command::new(path), options);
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

fn run(command: &mut Command, options: &Options) -> Outcome {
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
