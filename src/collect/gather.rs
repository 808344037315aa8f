//! Lists directories, reads files and runs scripts. It parses nothing.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use jiff::SignedDuration;

use super::{Role, ansible, custom, facter, script, sysinspect};
use crate::evidence::{Dialect, Directory, Evidence, File, Link, Listing, Mode, Outcome, Place, Stat, Trust};
use crate::parse::Limits;
use crate::sys::accounts::Accounts;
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
    /// Of Facter's Ruby facts.
    pub custom_directories: Vec<PathBuf>,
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
            custom_directories: Vec::new(),
        }
    }
}

pub fn gather(paths: &[PathBuf], options: &Options, detail: Detail) -> Evidence {
    // In the order in which a later file wins.
    let paths: Vec<PathBuf> = match options.dialect {
        Dialect::Ansible => paths.into(),
        Dialect::Facter => paths.iter().rev().cloned().collect(),
        Dialect::Sysinspect => paths.iter().flat_map(|root| sysinspect::directories(root)).collect(),
    };
    let mut evidence = Walk::new(options, detail).gather(&paths, None);
    if options.dialect == Dialect::Facter && options.scripts != Scripts::Skip {
        let nowhere = evidence.directories.len();
        let more = custom::resolve(&evidence, options).into_iter().chain(facter::environment());
        evidence.files.extend(more.map(|file| File { directory: nowhere, ..file }));
    }
    evidence
}

/// One file, whatever else its directory holds.
pub fn gather_file(path: &Path, options: &Options) -> Evidence {
    Walk::new(options, Detail::Full).gather(&[atomic::directory_of(path).into()], path.file_name())
}

/// Whether this file could be run as a script, whatever its name and mode.
pub fn is_trusted(path: &Path, owners: &[String]) -> bool {
    let options = Options::default();
    let mut walk = Walk::new(&options, Detail::Full);
    let (directory, _) = walk.directory(atomic::directory_of(path), path.file_name());
    let (stat, link) =
        (fs::metadata(path).ok().map(|seen| walk.stat(&seen)), Some(Box::new(walk.link(path, &directory))));
    Trust { uid: nix::unistd::geteuid().as_raw(), owners }
        .covers_script(&File { stat, link, ..File::new("", Outcome::Skipped) }, &directory)
}

struct Walk<'a> {
    options: &'a Options,
    accounts: Option<Accounts>,
}

impl<'a> Walk<'a> {
    fn new(options: &'a Options, detail: Detail) -> Self {
        Self { options, accounts: (detail == Detail::Full).then(Accounts::default) }
    }

    fn gather(mut self, paths: &[PathBuf], only: Option<&OsStr>) -> Evidence {
        let uid = nix::unistd::geteuid().as_raw();
        let options = self.options;
        let mut evidence =
            Evidence { dialect: options.dialect, uid, limits: options.limits, ..Evidence::default() };
        let mut entries: Vec<(usize, PathBuf)> = Vec::new();
        for path in paths {
            let (directory, listed) = self.directory(path, only);
            let overridden = |earlier: &Path| {
                listed.binary_search_by(|later| later.file_name().cmp(&earlier.file_name())).is_ok()
            };
            entries.retain(|(_, earlier)| options.dialect != Dialect::Ansible || !overridden(earlier));
            entries.extend(listed.into_iter().map(|entry| (evidence.directories.len(), entry)));
            evidence.directories.push(directory);
        }
        let mut files: Vec<(PathBuf, File)> = Vec::new();
        for (index, path) in entries {
            if let Some(file) = self.file(&path, &evidence.directories[index]) {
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
                    if !(Trust { uid, owners })
                        .covers_script(file, &evidence.directories[file.directory]) =>
                {
                    file.outcome = Outcome::Untrusted;
                }
                _ => runnable.push((path.as_path(), &mut file.outcome)),
            }
        }
        script::run_all(runnable, options);
        evidence.files = files.into_iter().map(|(_, file)| file).collect();
        evidence
    }

    fn directory(&mut self, path: &Path, only: Option<&OsStr>) -> (Directory, Vec<PathBuf>) {
        let limit = self.options.limits.files;
        let list =
            || fs::read_dir(path)?.take(limit.saturating_add(1)).map(|entry| Ok(entry?.path())).collect();
        let listed: io::Result<Vec<PathBuf>> = only.map_or_else(list, |name| Ok(vec![path.join(name)]));
        let (listing, mut entries) = match listed {
            Ok(entries) if entries.len() > limit => (Listing::TooManyFiles, Vec::new()),
            Ok(entries) if self.accounts.is_some() && ansible::is_above_facts(&entries) => (
                Listing::Failed("it has no facts of its own, but holds a facts.d or surveys".into()),
                Vec::new(),
            ),
            Ok(entries) => (Listing::Listed, entries),
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                (Listing::Failed(describe(&error)), Vec::new())
            }
            Err(_) if self.accounts.is_some() && has_a_variable(path) => {
                (Listing::Failed("a variable in its path is not set".into()), Vec::new())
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
        entries.sort_by_key(|entry| {
            self.options.dialect == Dialect::Sysinspect && entry.ends_with(sysinspect::MASTER)
        });
        let seen = fs::metadata(path).ok().filter(Metadata::is_dir);
        let above = if seen.is_some() { self.above(path) } else { Vec::new() };
        let stat = seen.map(|seen| self.stat(&seen));
        (Directory { path: path.to_string_lossy().into(), listing, stat, above }, entries)
    }

    fn file(&mut self, path: &Path, directory: &Directory) -> Option<File> {
        let name = path.file_name()?.to_string_lossy();
        let seen = fs::metadata(path);
        let mode = seen.as_ref().map(|seen| Mode(seen.mode())).unwrap_or_default();
        let role = match self.options.dialect {
            Dialect::Ansible => ansible::role(&name, mode),
            Dialect::Facter => facter::role(&name, mode),
            Dialect::Sysinspect => sysinspect::role(path, mode),
        };
        let mut file = File::new(&*name, Outcome::Skipped);
        if role == Role::Ignored {
            let passed_over =
                self.accounts.is_none() || name.starts_with(atomic::UNFINISHED) || mode.is_directory();
            let content = || match may_be_misnamed(&name) {
                true => read::steady(path, 1 << 16).ok().map(|(bytes, _)| bytes.into()),
                false => path
                    .is_file()
                    .then(|| first_line_of(path))
                    .filter(|head| head.starts_with("#!"))
                    .map(|head| head.into_bytes().into()),
            };
            return (!passed_over).then(|| File { outcome: Outcome::Ignored(content()), ..file });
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
            file.script = Some(first_line_of(path).into());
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

fn first_line_of(path: &Path) -> String {
    let mut head = Vec::new();
    let _ = read::open(path).and_then(|opened| opened.take(256).read_to_end(&mut head));
    first_line(&head)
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

fn has_a_variable(path: &Path) -> bool {
    let text = path.to_string_lossy();
    text.contains('$') || text.contains("{{")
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
