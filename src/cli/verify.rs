use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::format::{FORMAT_HELP, TEXT_OR_JSON, one_of};
use super::options::{moment, start_of_history};
use super::output::{Content, Output};
use crate::parse::date::Moment;
use crate::report::format::Format;
use crate::report::{json_writer, verification};
use crate::survey::as_of::AsOf;
use crate::survey::chain::Verification;
use crate::survey::series::Series;
use crate::sys::clock;

/// Check that surveys have not been edited or removed, and print the newest one's hash
///
/// Each survey holds the hash of the one before it. Exits 1, and names the file, where one does not match.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  factsd verify surveys\n  factsd verify surveys --expect \"$(cat last-quarter.sha256)\""
)]
pub struct Verify {
    /// Surveys, or folders of them
    #[arg(value_name = "SURVEYS", default_value = "surveys")]
    paths: Vec<PathBuf>,
    /// A hash that was written down earlier, and that some survey must still have; may be repeated
    #[arg(long, value_name = "SHA256", value_parser = sha256)]
    expect: Vec<String>,
    /// The first day that counts. The surveys from before it may have been archived
    #[arg(long, value_name = "DATE", value_parser = moment)]
    since: Option<Moment>,
    #[arg(long, value_parser = one_of(TEXT_OR_JSON), help = FORMAT_HELP)]
    format: Option<Format>,
    #[command(flatten)]
    output: Output,
}

fn sha256(text: &str) -> Result<String, &'static str> {
    let is_hash = text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then(|| text.to_lowercase()).ok_or("a SHA-256 has 64 hexadecimal digits")
}

impl Verify {
    pub fn run(self) -> Result<Exit> {
        let format = self.output.format(self.format, TEXT_OR_JSON)?;
        let as_of = AsOf { now: clock::now(), given: None };
        let series = Series::at(&self.paths)?.unless_empty(&self.paths[0])?;
        let verification =
            Verification::of(&series, &self.expect, start_of_history(self.since, as_of)?, as_of);
        self.output.write(Content::Report, |out| match format {
            Format::Text => Ok(verification::write_text(&verification, out)?),
            _ => Ok(json_writer::versioned(out, &verification)?),
        })?;
        Ok(Exit::new(!verification.problems.is_empty(), verification.has_unchained_before(&self.expect)))
    }
}
