use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::format::{FORMAT_HELP, TABLES, one_of};
use super::options::{Narrowing, PolicyFlags, TicketFiles, moment, start_of_history};
use super::output::{Content, Output, warn};
use crate::history::span::HistoryRequest;
use crate::parse::date::Moment;
use crate::parse::text::count;
use crate::report::format::Format;
use crate::report::history::{self};
use crate::report::ticket_ids;
use crate::sources::judged_by::{Input, JudgedBy};
use crate::survey::as_of::AsOf;
use crate::survey::series::Series;
use crate::sys::clock;

/// List every period of exemption that a series of surveys shows, with the overrides and the gaps
///
/// Exits 3 if there is a gap: a week with no survey, or a host that was not seen.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  factsd history surveys --since 2026-07-01 --until 2026-09-30 -o quarter.xlsx"
)]
pub struct History {
    /// Surveys, or folders of them
    #[arg(value_name = "SURVEYS", default_value = "surveys")]
    paths: Vec<PathBuf>,
    /// The first day [default: as far back as the surveys and the hosts' journals go]
    #[arg(long, value_name = "DATE", value_parser = moment)]
    since: Option<Moment>,
    /// The last day [default: now]
    #[arg(long, alias = "as-of", value_name = "DATE", value_parser = moment)]
    until: Option<Moment>,
    #[command(flatten)]
    narrowing: Narrowing,
    #[command(flatten)]
    tickets: TicketFiles,
    #[arg(long, value_parser = one_of(TABLES), help = FORMAT_HELP)]
    format: Option<Format>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl History {
    pub fn run(self) -> Result<Exit> {
        self.output.refuse_inputs(self.paths.iter().chain(&self.tickets.files).chain(&self.policy.config))?;
        let (format, filter) = (self.output.format(self.format, TABLES)?, self.narrowing.filter()?);
        let now = clock::now();
        let as_of = AsOf { now, given: self.until.filter(|until| until.start() <= now) };
        let since = start_of_history(self.since, as_of)?;
        let policies = self.policy.load()?;
        let exports = self.tickets.load(&policies)?;
        let mut series = Series::at(&self.paths)?.unless_empty(&self.paths[0])?;
        series.pass_over_future(as_of);
        warn(&series.warnings);

        let (tickets, filter) = (exports.tickets.as_ref(), &filter);
        let history = HistoryRequest { series: &series, since, as_of, policies: &policies, tickets, filter }
            .history()?;
        warn(&history.warnings);
        let read =
            series.surveys.iter().rev().filter_map(|survey| Some((&survey.path, survey.sha256_if_read()?)));
        let mut judged_by = JudgedBy {
            sources: read.map(|(path, sha256)| Input::new("survey", path, Some(sha256))).collect(),
            selection: filter.text().map(String::from),
            warnings: [&series.warnings[..], &history.warnings].concat(),
            ..JudgedBy::of(&policies, history.until)
        };
        judged_by.warnings.extend(Series::note_on_format(&series.surveys));
        exports.add_to(&mut judged_by);
        self.output
            .write(Content::of(format), |out| Ok(history::write(&history, &judged_by, format, out)?))?;
        if format == Format::Tickets {
            warn(ticket_ids::warnings(history.tickets()));
        }
        if format == Format::Csv && !history.gaps.is_empty() {
            warn([format!(
                "the history has {}, which only the other formats list",
                count(history.gaps.len(), "gap")
            )]);
        }
        Ok(Exit::new(false, !history.gaps.is_empty()))
    }
}
