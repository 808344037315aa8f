//! Where a command's result goes: standard output, or a file that appears whole or not at all.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anstream::adapter::StripBytes;
use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use nix::sys::stat::{Mode, umask};

use crate::parse::text::printable;
use crate::report::format::Format;
use crate::survey::reader::Survey;
use crate::sys::atomic::Pending;

#[derive(Default, clap::Args)]
pub struct Output {
    /// Write to this file, atomically, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Content {
    /// Findings with colours, which only a terminal gets.
    Styled,
    Report,
    Workbook,
    /// Values of facts, which may be secrets.
    Values,
}

impl Content {
    pub fn of(format: Format) -> Self {
        if format == Format::Xlsx { Self::Workbook } else { Self::Report }
    }
}

impl Output {
    pub fn to(path: PathBuf) -> Self {
        Self { output: Some(path) }
    }

    /// The format that was given, or else the one that the file's extension names.
    pub fn format(&self, given: Option<Format>, allowed: &[Format]) -> Result<Format> {
        let extension =
            self.output.as_ref().and_then(|path| path.extension()).unwrap_or_default().to_string_lossy();
        let is_text = ["", "txt", "log"].contains(&&*extension.to_lowercase());
        let named = if is_text { Some(Format::Text) } else { Format::from_str(&extension, true).ok() };
        given.or(named.filter(|format| allowed.contains(format))).with_context(|| {
            let names = allowed.iter().filter_map(|format| Some(format.to_possible_value()?.get_name().to_owned()));
            let names = Vec::from_iter(names).join(", ");
            format!("this command has no format for `.{extension}`; name another file, or give `--format` one of {names}")
        })
    }

    /// Refuses to write over one of the command's own inputs.
    pub fn refuse_inputs(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let Some(path) = self.output.as_ref().and_then(|path| path.canonicalize().ok()) else {
            return Ok(());
        };
        let is_fact = path.extension().is_some_and(|ending| ending == "fact");
        let holds_it = |input: PathBuf| input == path || is_fact && path.starts_with(input);
        if path.is_file() && inputs.into_iter().flat_map(|input| input.as_ref().canonicalize()).any(holds_it)
        {
            bail!("{} is an input, and would be lost; give `-o` another file", path.display());
        }
        Ok(())
    }

    pub fn write<T>(&self, content: Content, produce: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let Some(path) = self.output.as_ref().filter(|path| path.as_os_str() != "-") else {
            if content == Content::Workbook && io::stdout().is_terminal() {
                bail!("a workbook is not for a terminal; give `-o FILE.xlsx`");
            }
            let plain = anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never;
            return stream(&mut io::stdout(), content == Content::Styled && plain, produce);
        };
        let strip = content == Content::Styled;
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|seen| !seen.is_file()) || path.starts_with("/dev") {
            let mut special = std::fs::File::options()
                .append(true)
                .open(path)
                .with_context(|| format!("cannot write {}", path.display()))?;
            return stream(&mut special, strip, produce);
        }
        if Survey::recognises(path) {
            bail!("{} is a survey, and would be lost; give `-o` another file", path.display());
        }
        let mode = existing.map_or_else(|| mode_of_new_file(content), |metadata| metadata.mode() & 0o777);
        let mut pending = Pending::new(path, mode)?;
        let produced = stream(&mut pending, strip, produce)?;
        pending.commit()?;
        Ok(produced)
    }
}

fn mode_of_new_file(content: Content) -> u32 {
    if content == Content::Values {
        return 0o600;
    }
    // The mask can only be read by setting it.
    let mask = umask(Mode::empty());
    umask(mask);
    0o644 & !mask.bits()
}

fn stream<T>(
    to: &mut dyn Write,
    strip: bool,
    produce: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let mut out = BufWriter::with_capacity(1 << 16, Sink { to, strip: strip.then(StripBytes::new) });
    let produced = produce(&mut out)?;
    out.flush()?;
    Ok(produced)
}

/// A reader that has gone away is no error, and must not change the exit code.
struct Sink<'a> {
    to: &'a mut dyn Write,
    strip: Option<StripBytes>,
}

fn unless_closed(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let stripped = self.strip.as_mut().map(|strip| strip.strip_next(bytes).collect::<Vec<_>>().concat());
        unless_closed(self.to.write_all(stripped.as_deref().unwrap_or(bytes))).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.to.flush())
    }
}

/// A line on standard error.
pub fn tell(message: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", printable(message.as_ref()));
}

pub fn warn(warnings: impl IntoIterator<Item = impl AsRef<str>>) {
    for warning in warnings {
        tell(format!("warning: {}", warning.as_ref().trim_end()));
    }
}

/// Has factsd's own log written to standard error.
pub fn show_log() {
    env_logger::Builder::new()
        .filter_module(env!("CARGO_CRATE_NAME"), log::LevelFilter::Info)
        .format(|out, record| writeln!(out, "info: {}", printable(&record.args().to_string())))
        .init();
}

/// Lines on standard output.
pub fn say(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    Output::default().write(Content::Report, |out| {
        Ok(lines.into_iter().try_for_each(|line| writeln!(out, "{}", printable(line.as_ref())))?)
    })
}
