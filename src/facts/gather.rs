//! Reads the files of facts directories and runs their scripts. It parses nothing.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::allowance::Allowance;
use super::dialect::descriptor::{Descriptor, Layout, Role};
use super::evidence::{Content, Directory, Evidence, File, Listing, Outcome, Trust};
use super::inspect::Inspector;
use super::interpret::interpret;
use super::options::{Detail, Options, Scripts};
use super::snapshot::Origin;
use super::stat::Mode;
use super::{listing, own_files, script};
use crate::parse::hash;
use crate::sys::error::describe;
use crate::sys::{accounts, atomic, read};

pub fn gather(paths: &[PathBuf], options: &Options, detail: Detail) -> Evidence {
    let mut gathering = Gathering::new(options, detail);
    let dialect = gathering.dialect;
    for path in (dialect.in_reading_order)(paths) {
        let listed = listing::list(&path, options.limits.files, detail);
        gathering.add_directory(&path, listed);
    }
    let mut evidence = gathering.finish();

    if options.scripts != Scripts::Skip {
        let known_so_far = || interpret(evidence.clone(), Origin::Directory).known();
        let others = (dialect.other_sources)(&known_so_far, options);
        let in_no_directory = evidence.directories.len();
        evidence.files.extend(others.into_iter().map(|file| File { directory: in_no_directory, ..file }));
    }
    evidence
}

/// One file, whatever else its directory holds.
pub fn gather_file(path: &Path, options: &Options) -> Evidence {
    let directory = atomic::directory_of(path);
    let mut gathering = Gathering::new(options, Detail::Full);
    gathering.add_directory(directory, Ok(Vec::from_iter(path.file_name().map(|name| directory.join(name)))));
    gathering.finish()
}

struct Gathering<'a> {
    options: &'a Options,
    dialect: &'static Descriptor,
    detail: Detail,
    inspector: Inspector,
    allowance: Allowance,
    directories: Vec<Directory>,
    /// Each with the index of its directory, in the order in which a later one wins.
    entries: Vec<(usize, PathBuf)>,
}

impl<'a> Gathering<'a> {
    fn new(options: &'a Options, detail: Detail) -> Self {
        Self {
            options,
            dialect: options.dialect.descriptor(),
            detail,
            inspector: Inspector::new(detail),
            allowance: Allowance::new(options),
            directories: Vec::new(),
            entries: Vec::new(),
        }
    }

    fn add_directory(&mut self, path: &Path, listed: Result<Vec<PathBuf>, Listing>) {
        log::info!("listing {}", path.display());
        let (listing, mut entries) = match listed {
            Ok(entries) => (Listing::Listed, entries),
            Err(listing) => (listing, Vec::new()),
        };
        if self.dialect.layout == Layout::OneFactPerFile {
            let is_replaced = |earlier: &Path| {
                entries.binary_search_by(|later| later.file_name().cmp(&earlier.file_name())).is_ok()
            };
            self.entries.retain(|(_, earlier)| !is_replaced(earlier));
        }
        if let Some(last) = self.dialect.read_last {
            entries.sort_by_key(|entry| entry.ends_with(last));
        }
        let index = self.directories.len();
        self.entries.extend(entries.into_iter().map(|entry| (index, entry)));
        let mut directory = self.inspector.directory(path, listing);
        if self.detail == Detail::Full {
            own_files::read_into(&mut directory, path, &self.options.scripts);
        }
        self.directories.push(directory);
    }

    fn finish(mut self) -> Evidence {
        let (mut files, mut data) = (Vec::new(), Vec::new());
        for (directory, path) in std::mem::take(&mut self.entries) {
            let metadata = fs::metadata(&path);
            let size = metadata.as_ref().map_or(0, Metadata::len);
            let mode = metadata.as_ref().map(|metadata| Mode(metadata.mode())).unwrap_or_default();
            let role = (self.dialect.role)(&path, mode);
            if role == Role::Ignored {
                files.extend(self.ignored(&path, mode, directory));
            } else if let Some(file) = self.inspect(&path, metadata, role, directory) {
                if role == Role::Data && file.stat.is_some() {
                    data.push((size, files.len()));
                }
                files.push((path, file));
            }
        }
        // The smallest come first, so that bulk data cannot crowd out a freeze.
        data.sort_unstable();
        for (size, index) in data {
            let (path, file) = &mut files[index];
            self.read_data(path, size, file);
        }
        self.run_scripts(&mut files);
        Evidence {
            dialect: self.options.dialect,
            uid: accounts::own_uid(),
            limits: self.options.limits,
            directories: self.directories,
            files: files.into_iter().map(|(_, file)| file).collect(),
            ..Evidence::default()
        }
    }

    /// What an audit should know of an entry that is no fact: the file, or the facts that lie below it.
    fn ignored(&self, path: &Path, mode: Mode, directory: usize) -> Vec<(PathBuf, File)> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if self.detail == Detail::Values || name.starts_with(atomic::UNFINISHED) {
            return Vec::new();
        }
        let paths = if !mode.is_directory() {
            vec![path.to_owned()]
        } else if self.dialect.has_layers {
            Vec::new()
        } else {
            listing::facts_below(path, self.dialect, self.options.limits.files)
        };
        let mut files = Vec::new();
        for found in paths {
            log::info!("passing over {}, because of its name", found.display());
            let name = found.strip_prefix(atomic::directory_of(path)).unwrap_or(&found).to_string_lossy();
            let mut file = File { directory, ..File::new(name, Outcome::Skipped) };
            file.outcome = Outcome::Ignored(content_of_ignored(&found, &file));
            files.push((found, file));
        }
        files
    }

    /// A regular file is left as `Skipped`, to be read or run later.
    fn inspect(
        &mut self,
        path: &Path,
        metadata: io::Result<Metadata>,
        role: Role,
        directory: usize,
    ) -> Option<File> {
        let name = path.file_name()?;
        let mut file = File { directory, ..File::new(name.to_string_lossy(), Outcome::Skipped) };
        if self.detail == Detail::Full && path.is_symlink() {
            file.link = Some(Box::new(self.inspector.link(path, &self.directories[directory])));
        }
        match metadata {
            _ if name.to_str().is_none() => file.outcome = Outcome::NameNotUtf8,
            Err(error) => file.outcome = Outcome::NoStat { errno: error.raw_os_error().unwrap_or(0) },
            Ok(metadata) if !metadata.is_file() => file.outcome = special_file(&metadata, role),
            Ok(metadata) => {
                file.stat = Some(self.inspector.stat(&metadata));
                if role == Role::Script {
                    self.note_script(path, &mut file);
                }
            }
        }
        Some(file)
    }

    fn note_script(&self, path: &Path, file: &mut File) {
        file.script = Some(script::first_line_of(path).into());
        if self.detail == Detail::Full
            && let Ok((bytes, _)) = read::steady(path, self.options.limits.size)
        {
            file.sha256 = Some(hash::sha256(&bytes));
        }
    }

    fn read_data(&mut self, path: &Path, size: u64, file: &mut File) {
        let size = usize::try_from(size).unwrap_or(usize::MAX);
        if size <= self.options.limits.size
            && let Err(refusal) = self.allowance.take(size)
        {
            file.outcome = refusal;
            return;
        }
        log::info!("reading {}", path.display());
        file.outcome = match read::steady(path, self.options.limits.size) {
            Ok((bytes, metadata)) => {
                file.stat = Some(self.inspector.stat(&metadata));
                if self.detail == Detail::Full {
                    file.sha256 = Some(hash::sha256(&bytes));
                }
                Outcome::Read(bytes.into())
            }
            Err(read::Error::Io(error)) => Outcome::Unreadable(describe(&error)),
            Err(read::Error::TooLarge) => Outcome::TooLarge,
            Err(read::Error::NotAFile | read::Error::Unsteady) => {
                Outcome::NotAFile("still being written".into())
            }
        };
    }

    fn run_scripts(&self, files: &mut [(PathBuf, File)]) {
        let mut runnable = Vec::new();
        for (path, file) in files {
            if !matches!(file.outcome, Outcome::Skipped) || !self.wants_run(file) {
                continue;
            }
            if self.trusts(file) {
                runnable.push((path.as_path(), &mut file.outcome));
            } else {
                file.outcome = Outcome::Untrusted;
            }
        }
        let run = |path: &Path| self.allowance.admit_output((self.dialect.run_script)(path, self.options));
        script::run_all(runnable, self.options.jobs, run);
    }

    fn wants_run(&self, script: &File) -> bool {
        let only = &self.options.only;
        // Where a file gives several facts, its name does not say which.
        let is_in_scope = only.is_empty()
            || self.dialect.layout == Layout::SeveralFactsPerFile
            || only.iter().any(|name| script.is_named(name));
        self.options.scripts != Scripts::Skip && is_in_scope
    }

    fn trusts(&self, script: &File) -> bool {
        let Scripts::RunTrusted(owners) = &self.options.scripts else { return true };
        Trust { uid: accounts::own_uid(), owners }.covers_script(script, &self.directories[script.directory])
    }
}

/// Keys, certificates and helper programs that sit beside the facts are not read beyond a `#!` line.
fn content_of_ignored(path: &Path, file: &File) -> Option<Content> {
    if file.may_be_misnamed_data() {
        let (bytes, _) = read::steady(path, 1 << 16).ok()?;
        return Some(bytes.into());
    }
    if !path.is_file() {
        return None;
    }
    let first_line = script::first_line_of(path);
    first_line.starts_with("#!").then(|| first_line.into_bytes().into())
}

/// `setup` gives `{}` for what it cannot open, but fails on what it tries to run, and hangs on the rest.
fn special_file(metadata: &Metadata, role: Role) -> Outcome {
    let kind = metadata.file_type();
    if kind.is_char_device() && fs::metadata("/dev/null").is_ok_and(|null| null.rdev() == metadata.rdev()) {
        return Outcome::Read(Content::default());
    }
    if kind.is_fifo() {
        return Outcome::NotAFile("a FIFO".into());
    }
    if !kind.is_dir() && !kind.is_socket() {
        return Outcome::NotAFile("a device".into());
    }
    let what = if kind.is_dir() { "a directory" } else { "a socket" };
    if role == Role::Script {
        Outcome::NotAFile(what.into())
    } else {
        Outcome::Unreadable(format!("it is {what}"))
    }
}
