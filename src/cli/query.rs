use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::output::{Holds, Output, tell};
use super::sources::{SOURCE_HELP, Sources, must_exist};
use crate::audit::{self, Exit};
use crate::host::Host;
use crate::policy::Policy;
use crate::query::{self, Candidate, Exclusion, Found};
use crate::report::{json, table::Table};
use crate::text::{count, printable};
use crate::value::Node;

/// Print the hosts whose facts match; exit 1 if none does
///
/// A term is KEY:VALUE, with a glob if you like, or KEY with !=, <, <=, > or >=. KEY may also be @host, @group or
/// @verdict. Join terms with `and`, `or`, `not` and parentheses. A host whose fact is unknown matches neither a
/// term nor its negation.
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
    #[arg(long, value_enum, default_value_t, help = "The form of the output")]
    format: Format,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// One name a line, or a table with --show
    #[default]
    #[value(alias = "table")]
    Text,
    /// For `--limit @FILE`: prints `!all` if nothing matches, since an empty file would mean every host
    Limit,
    Csv,
    Json,
}

/// A host that matches, and what is at each key to show.
type Match = (String, Vec<Shown>);

enum Shown {
    Value(Node),
    Nothing,
    Unknown,
}

/// What `--limit` takes for no host.
pub const NOBODY: &str = "!all";

/// Whether a command line that cannot be parsed may still have been meant to fill a `--limit` file.
pub fn asks_for_a_limit(arguments: &[OsString]) -> bool {
    arguments.get(1).is_some_and(|command| command == "query")
        && arguments.iter().any(|word| word == "limit" || word == "--format=limit")
}

impl Query {
    pub fn run(self) -> Result<Exit> {
        self.sources.spare(&self.paths, &self.output)?;
        let found = self.search();
        // A shell has emptied the file by now, and Ansible would take that to mean every host.
        if found.is_err() && matches!(self.format, Format::Limit) {
            self.output.write(Holds::Report, |out| self.write(&[], &[], out))?;
        }
        let (matches, unknown) = found?;
        let holds = if self.show.is_empty() { Holds::Report } else { Holds::Values };
        self.output.write(holds, |out| self.write(&matches, &unknown, out))?;
        if !unknown.is_empty() {
            let named =
                unknown[..unknown.len().min(10)].join(", ") + if unknown.len() > 10 { ", ..." } else { "" };
            tell(format!("{} unknown, and left out: {named}", count(unknown.len(), "host")));
        }
        Ok(if matches.is_empty() { Exit::Findings } else { Exit::Clean })
    }

    fn search(&self) -> Result<(Vec<Match>, Vec<String>)> {
        let query = query::parse(&self.expression).map_err(anyhow::Error::msg)?;
        must_exist(&self.paths)
            .map_err(|error| anyhow::anyhow!("{error}; if it is part of the query, put that in quotes"))?;
        let opened = self.sources.open(&self.paths, &self.output)?;
        let occasion = opened.occasion();
        let unmet = Mutex::new(query.exclusions(false));
        let ask = |mut host: Host, policy: &Policy| {
            if let Some(cause) = host.snapshot.as_ref().ok().and_then(|snapshot| snapshot.absence().next()) {
                tell(format!("warning: {cause}"));
                host.snapshot = Err(cause);
            }

            let facts = host.snapshot.as_ref().map(|snapshot| snapshot.known()).unwrap_or_default();
            let candidate =
                Candidate { host: &host, judgement: audit::judge(&host, policy, occasion), policy, facts };
            unmet
                .lock()
                .into_iter()
                .for_each(|mut unmet| unmet.retain(|exclusion| !candidate.has(exclusion)));
            let show = |key: &String| match (key.as_str(), candidate.find(key)) {
                ("@verdict", _) => Shown::Value(Node::text(candidate.judgement.verdict.name())),
                ("@group", _) => Shown::Value(json!(host.groups).into()),
                (_, Found::Value(value)) => Shown::Value(value.clone()),
                (_, Found::Nothing) => Shown::Nothing,
                (_, Found::Unknown) => Shown::Unknown,
            };
            (query.matches(&candidate), (host.name.clone(), self.show.iter().map(show).collect()))
        };
        let (mut matches, mut unknown) = (Vec::new(), Vec::new());
        opened.fleet.each(&opened.policies, ask, |(answer, host): (_, Match)| {
            match answer {
                Some(true) => matches.push(host),
                Some(false) => {}
                None => unknown.push(host.0),
            }
            Ok(())
        })?;
        for exclusion in unmet.into_inner().unwrap_or_default().iter().filter(|_| !matches.is_empty()) {
            match exclusion {
                Exclusion::Group(group) => anyhow::bail!(
                    "no host is in the group `{group}`, so leaving it out would leave out nothing"
                ),
                // A fleet with no freeze has no such key either.
                Exclusion::Key(key) => {
                    tell(format!("warning: no host has `{key}`, so that term leaves none out"))
                }
            }
        }
        Ok((matches, unknown))
    }

    fn write(&self, matches: &[Match], unknown: &[String], out: &mut dyn Write) -> Result<()> {
        let mut table = Table::new(std::iter::once("host").chain(self.show.iter().map(String::as_str)));
        for (host, shown) in matches {
            let cell = |shown: &Shown| match shown {
                Shown::Value(value) => value.to_string(),
                Shown::Nothing => String::new(),
                Shown::Unknown => "(unknown)".into(),
            };
            table.push(std::iter::once(host.clone()).chain(shown.iter().map(cell)));
        }
        let mut names = matches.iter().map(|(host, _)| printable(host));
        match self.format {
            Format::Limit => {
                // Each line is a pattern, and a name must not stand for other hosts.
                let is_plain = |name: &str| {
                    !name.contains(['*', '?', '[', '!', '&', '~', ',', '@', '(', ' ']) && name != "all"
                };
                let (plain, odd): (Vec<_>, Vec<_>) = names.partition(|name| is_plain(name));
                odd.iter().for_each(|name| {
                    tell(format!("warning: {name} is left out, since --limit would read it as a pattern"))
                });
                writeln!(out, "{}", if plain.is_empty() { NOBODY.into() } else { plain.join("\n") })
            }
            Format::Text if self.show.is_empty() || matches.is_empty() => {
                names.try_for_each(|name| writeln!(out, "{name}"))
            }
            Format::Text => table.write_text(out),
            Format::Csv => table.write_csv(out),
            Format::Json => {
                let record = |(host, shown): &Match| {
                    let value = |shown: &Shown| {
                        if let Shown::Value(value) = shown { value.to_serde() } else { Value::Null }
                    };
                    json!({"host": host, "values": self.show.iter().cloned().zip(shown.iter().map(value)).collect::<Map<_, _>>()})
                };
                json::document(
                    out,
                    &json!({"version": json::VERSION, "hosts": matches.iter().map(record).collect::<Vec<_>>(), "unknown": unknown}),
                )
            }
        }?;
        Ok(())
    }
}
