use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, anyhow};

use super::exit::Exit;
use super::format::{FORMAT_HELP, one_of};
use super::output::{Content, Output, say, tell, warn};
use super::sources::{SOURCE_HELP, Sources};
use crate::parse::text::count;
use crate::query::expression::OfPackages;
use crate::query::parse::parse;
use crate::query::search::{Results, Search};
use crate::report::format::Format;
use crate::report::query::{self};
use crate::sources::source::must_exist;

const FORMATS: &[Format] = &[Format::Text, Format::Limit, Format::Csv, Format::Json];

/// Print the hosts whose facts match; exit 1 if none does
///
/// A term is KEY:VALUE, with a glob if you like, or KEY with !=, <, <=, > or >=. KEY may also be @host, @group,
/// @verdict, an exemption's @state, @owner or @ticket, or @held, @pending_security, @last_patched or
/// @reboot_pending. Join terms with `and`, `or`, `not` and parentheses. A
/// host whose fact is unknown matches neither a term nor its negation.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  factsd query 'inventory.tier:gold and @verdict:clear' surveys --format limit -o hosts"
)]
pub struct Query {
    /// What to match
    #[arg(value_name = "EXPR")]
    expression: String,
    #[arg(value_name = "SOURCE", help = SOURCE_HELP)]
    paths: Vec<PathBuf>,
    /// Also print the value at this key; may be repeated
    #[arg(long, value_name = "KEY")]
    show: Vec<String>,
    #[arg(long, value_parser = one_of(FORMATS), help = FORMAT_HELP)]
    format: Option<Format>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    sources: Sources,
}

/// A command line that cannot be parsed may still have been meant to fill a `--limit` file.
pub fn fail_safe(arguments: &[OsString]) {
    let command = arguments.iter().skip(1).find(|word| !word.as_encoded_bytes().starts_with(b"-"));
    let asks_for_a_limit = arguments.iter().any(|word| word == "limit" || word == "--format=limit");
    if command.is_some_and(|command| command == "query") && asks_for_a_limit {
        let _ = say([query::NOBODY]);
    }
}

impl Query {
    pub fn run(self) -> Result<Exit> {
        self.sources.refuse_inputs(&self.paths, &self.output)?;
        let format = self.output.format(self.format, FORMATS)?;
        let results = self.search();
        // A shell has emptied the file by now, and Ansible would take that to mean every host.
        if results.is_err() && format == Format::Limit {
            self.write(&Results::default(), format)?;
        }
        let results = results?;
        warn(&results.warnings);
        if format == Format::Limit {
            let patterns = results.matches.iter().filter(|found| query::is_a_pattern(&found.host));
            warn(patterns.map(|found| {
                format!("{} is left out, since --limit would read it as a pattern", found.host)
            }));
        }
        self.write(&results, format)?;
        tell_unknown(&results.unknown);
        Ok(if results.matches.is_empty() { Exit::Findings } else { Exit::Clean })
    }

    fn search(&self) -> Result<Results> {
        let query = parse(&self.expression).map_err(anyhow::Error::msg)?;
        must_exist(&self.paths)
            .map_err(|error| anyhow!("{error}; if it is part of the query, put that in quotes"))?;
        let mut opened = self.sources.open(&self.paths, &self.output)?;
        // Asking the package manager takes seconds.
        let shows_packages = self.show.iter().any(|key| OfPackages::named(key).is_some());
        opened.fleet.root.take_if(|_| !shows_packages && !query.asks_about_packages());
        Search { query, show: &self.show, standings: opened.standings() }.run()
    }

    fn write(&self, results: &Results, format: Format) -> Result<()> {
        let holds = if self.show.is_empty() { Content::Report } else { Content::Values };
        self.output.write(holds, |out| Ok(query::write(results, &self.show, format, out)?))
    }
}

fn tell_unknown(hosts: &[String]) {
    const MOST_NAMED: usize = 10;
    if hosts.is_empty() {
        return;
    }
    let named = hosts[..hosts.len().min(MOST_NAMED)].join(", ");
    let more = if hosts.len() > MOST_NAMED { ", ..." } else { "" };
    tell(format!("{} unknown, and left out: {named}{more}", count(hosts.len(), "host")));
}
