use std::path::PathBuf;

use anyhow::{Result, bail};

use super::exit::Exit;
use super::options::{Narrowing, PolicyFlags, TicketFiles, moment};
use super::output::{FORMAT_HELP, Holds, Output, warn};
use crate::history::Chronicle;
use crate::history::gaps::{Gap, GapKind};
use crate::parse::date::Moment;
use crate::parse::text::count;
use crate::report::history::{self, Format};
use crate::report::ticket_ids;
use crate::sources::judged_by::{Input, JudgedBy};
use crate::survey::as_of::AsOf;
use crate::survey::format::Survey;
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
    #[arg(long, value_enum, help = FORMAT_HELP)]
    format: Option<Format>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl History {
    pub fn run(self) -> Result<Exit> {
        self.output.refuse_inputs(self.paths.iter().chain(&self.tickets.files).chain(&self.policy.config))?;
        let (format, selection) = (self.output.format(self.format)?, self.narrowing.selection()?);
        let now = clock::now();
        let (since, until) =
            (self.since.map(Moment::start), self.until.map_or(now, |until| until.end().min(now)));
        if since.is_some_and(|since| since > until) {
            bail!("`--since` is after `--until`, or in the future");
        }
        let policies = self.policy.load()?;
        let exports = self.tickets.load(&policies)?;
        let mut listed = Series::some_at(&self.paths)?;
        let warnings = listed.pass_over_future(AsOf { now, given: None });
        warn(&warnings);

        // Surveys keep fractions of a second, and another controller's clock may be ahead.
        let newest = listed.surveys.last().map(|survey| survey.header.started);
        let until = if until == now { newest.map_or(now, |newest| newest.max(now)) } else { until };
        let tickets = exports.tickets.as_ref();
        let chronicle = Chronicle {
            surveys: &Vec::from_iter(&listed.surveys),
            since,
            until,
            policies: &policies,
            selection: &selection,
            tickets,
        };
        let mut history = chronicle.write()?;
        let unreadable = listed.broken.iter().map(|(_, error)| Gap::new(GapKind::UnreadableSurvey, error));
        history.gaps.splice(..0, unreadable);

        let read = listed.surveys.iter().rev().filter(|survey| survey.sha256_if_indexed().is_some());
        let mut judged_by = JudgedBy {
            sources: read
                .map(|survey| Input::new("survey", &survey.path, survey.sha256_if_indexed()))
                .collect(),
            selection: selection.text().map(String::from),
            warnings,
            ..JudgedBy::of(&policies, until)
        };
        judged_by.warnings.extend(Survey::note_on_format(listed.surveys.iter()));
        exports.add_to(&mut judged_by);
        let holds = if format == Format::Xlsx { Holds::Workbook } else { Holds::Report };
        self.output.write(holds, |out| Ok(history::write(&history, &judged_by, format, out)?))?;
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
