use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::json;

use super::output::{Holds, Output};
use super::sources::{Sources, must_exist};
use crate::audit::Exit;
use crate::evidence::Directory;
use crate::exemption::{self, Occasion};
use crate::fleet::diff::{self, Look};
use crate::host::Host;
use crate::policy::Policy;
use crate::report::register::{Format, Unknown};
use crate::report::{json, table::Table};
use crate::snapshot::Snapshot;
use crate::text::count;

/// Show what changed between two surveys
///
/// Each is judged as of its own date. Exits 1 if anything changed, else 3 if a host is unknown.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  factsd diff last-week.jsonl surveys")]
pub struct Diff {
    /// The earlier survey, or any other source
    old: PathBuf,
    /// The later one
    new: PathBuf,
    /// Show the values that changed, which may be secrets
    #[arg(long)]
    values: bool,
    #[arg(long, value_enum, default_value_t, help = "The form of the output")]
    format: Format,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    sources: Sources,
}

impl Diff {
    pub fn run(self) -> Result<Exit> {
        must_exist([&self.old, &self.new])?;
        self.output.spare([&self.old])?;
        let opened = self.sources.open(std::slice::from_ref(&self.new), &self.output)?;
        let occasion = opened.occasion();
        let look = |host: Host, policy: &Policy, as_of: Option<jiff::Timestamp>| -> (String, Look) {
            let occasion = Occasion { now: as_of.or(host.observed).unwrap_or(occasion.now), ..occasion };
            let judged =
                host.snapshot.map(|snapshot| (exemption::judge(&snapshot, policy, occasion), snapshot));
            (host.name, judged.map(|(judgement, snapshot)| (snapshot, judgement)))
        };
        let mut before = IndexMap::new();
        self.sources.fleet(std::slice::from_ref(&self.old))?.each(
            &opened.policies,
            |host, policy| look(host, policy, None),
            |(name, old)| {
                before.insert(name, Some(old));
                Ok(())
            },
        )?;
        let (mut changes, mut unknown) = (Vec::new(), Vec::new());
        opened.fleet.each(
            &opened.policies,
            |host, policy| look(host, policy, self.sources.judging.as_of),
            |(host, new)| {
                let old = before.get_mut(&host).and_then(Option::take);
                changes.extend(diff::compare(&host, old.as_ref(), Some(&new), self.values));
                let unlisted =
                    |(snapshot, _): (Snapshot, _)| snapshot.directories.iter().find_map(Directory::problem);
                unknown.extend(new.map_or_else(Some, unlisted).map(|cause| Unknown { host, cause }));
                Ok(())
            },
        )?;
        for (host, old) in before.into_iter().filter(|(_, old)| old.is_some()) {
            changes.extend(diff::compare(&host, old.as_ref(), None, false));
            unknown.push(Unknown { host, cause: "it is not in the newer data".into() });
        }

        let mut table = Table::new(match self.format {
            Format::Csv => ["host", "change", "key", "detail"],
            _ => ["Host", "Change", "Key or file", "Detail"],
        });
        changes
            .iter()
            .for_each(|change| table.push([&change.host, change.change, &change.key, &change.detail]));
        self.output.write(if self.values { Holds::Values } else { Holds::Report }, |out| {
            match self.format {
                Format::Json => {
                    return Ok(json::document(
                        out,
                        &json!({"version": json::VERSION, "changes": changes, "unknown": unknown}),
                    )?);
                }
                Format::Csv => return Ok(table.write_csv(out)?),
                _ if table.is_empty() => {}
                Format::Text => table.write_text(out)?,
                Format::Markdown => table.write_markdown(out).and_then(|()| writeln!(out))?,
            }
            Ok(writeln!(
                out,
                "{}; {} unknown.",
                count(changes.len(), "change"),
                count(unknown.len(), "host")
            )?)
        })?;
        Ok(match (changes.is_empty(), unknown.is_empty()) {
            (false, _) => Exit::Findings,
            (true, false) => Exit::Unseen,
            (true, true) => Exit::Clean,
        })
    }
}
