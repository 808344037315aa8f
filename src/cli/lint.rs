use std::path::PathBuf;

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::exit::Exit;
use super::findings::Reporting;
use super::options::{Collecting, Judging, TicketFiles};
use super::output::{Content, tell};
use crate::audit::baseline::Baseline;
use crate::audit::lint;
use crate::audit::repair::file::Repair;
use crate::audit::repair::plan::{self, Grade};
use crate::audit::summary::Summary;
use crate::facts::evidence::Dialect;
use crate::facts::options::Scripts;
use crate::freeze::judge::exemption::JudgedAt;
use crate::parse::text::count;
use crate::policy::level::Scope;
use crate::policy::settings::Policy;
use crate::repo::Repository;
use crate::report::patch;
use crate::sources::judged_by::JudgedBy;

/// Check an Ansible repository, or a facts directory, before it ships
///
/// Each fact is judged under the name, mode and owner that its task deploys it with, and each play
/// against the facts that it reads.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  factsd lint\n  factsd lint --unsafe-fixes --diff\n  factsd lint --format sarif -o factsd.sarif"
)]
pub struct Lint {
    /// Directories or files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Run the scripts, and check what they print
    #[arg(long)]
    run: bool,
    /// Check the plays against the facts in this survey or other source too; may be repeated
    #[arg(long, value_name = "SOURCE")]
    against: Vec<PathBuf>,
    /// Apply the safe fixes: a byte order mark or an execute bit on data
    #[arg(long)]
    fix: bool,
    /// Also apply those that make code run or change what plays see
    #[arg(long)]
    unsafe_fixes: bool,
    /// Show the fixes instead of applying them; exit 1 if there are any
    #[arg(long)]
    diff: bool,
    /// Hide the findings that this file lists
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// List today's findings in this file, and hide them
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
    #[command(flatten)]
    tickets: TicketFiles,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    collecting: Collecting,
}

impl Lint {
    pub fn run(self) -> Result<Exit> {
        let policies = self.judging.policy.load_near(&self.paths)?;
        policies.every_layer()?;
        let inputs = self.paths.iter().chain(&self.against).chain(&self.tickets.files);
        self.reporting
            .output
            .refuse_inputs(inputs.chain(&self.baseline).chain(&self.judging.policy.config))?;
        let policy = policies.for_host(Scope::new)?;
        let exports = self.tickets.load(&policies)?;
        let judged_at = JudgedAt { now: self.judging.now(), tickets: exports.tickets.as_ref() };
        if self.diff {
            return Ok(if self.repair(&policy, judged_at.now)? { Exit::Findings } else { Exit::Clean });
        }
        let (mut format, content) = self.reporting.report(None, judged_at.now)?;
        if self.fix || self.unsafe_fixes {
            self.repair(&policy, judged_at.now)?;
        }

        let scripts = if self.run { Scripts::RunTrusted(policy.owners.clone()) } else { Scripts::Skip };
        let options = self.collecting.resolve(scripts);
        let lint = lint::Lint {
            paths: &self.paths,
            as_of: self.judging.as_of(),
            against: &self.against,
            options,
            policies: &policies,
            policy: &policy,
            judged_at,
        };
        let mut report = lint.run()?;
        let mut summary = Summary::new(judged_at);
        if let Some(path) = &self.write_baseline {
            summary.ignored =
                lint.apply_baseline(Baseline::write(path, &report.findings)?, &mut report.findings);
            tell(format!("wrote {} to {}", count(summary.ignored, "finding"), path.display()));
        } else if let Some(path) = &self.baseline {
            summary.ignored = lint.apply_baseline(Baseline::open(path)?, &mut report.findings);
        }
        summary.add(None, &report.findings, &report.coverage);

        summary.judged_by = JudgedBy::of(&policies, judged_at.now);
        exports.add_to(&mut summary.judged_by);

        self.reporting.output.write(content, |out| {
            format.add_findings(None, &report.findings, out)?;
            Ok(format.finish(&summary, out)?)
        })?;
        Ok(self.reporting.fail_on.exit(&summary))
    }

    /// Applies the fixes or, with `--diff`, shows them. Returns whether they change any file.
    fn repair(&self, policy: &Policy, now: Timestamp) -> Result<bool> {
        ensure!(self.collecting.dialect == Dialect::Ansible, "there are fixes for Ansible's facts only");
        let repository = Repository::open(&self.paths)?;
        let grade = if self.unsafe_fixes { Grade::Unsafe } else { Grade::Safe };
        let repairs = plan::repairs(&repository, grade, policy, now);
        if self.diff {
            let mut changing = repairs.iter().filter(|repair| repair.changes());
            self.reporting.output.write(Content::Values, |out| {
                Ok(changing.try_for_each(|repair| patch::write(repair, out))?)
            })?;
        }
        for repair in &repairs {
            if !self.diff {
                repair.apply()?;
            }
            for note in &repair.notes {
                tell(format!(
                    "{}{}: {note}",
                    repair.before.path.display(),
                    if self.diff { " (preview)" } else { "" }
                ));
            }
        }
        for line in plan::affected_lines(&repairs, &repository) {
            tell(format!("affected: {line}"));
        }
        Ok(repairs.iter().any(Repair::changes))
    }
}
