use std::path::PathBuf;

use anyhow::Result;

use super::findings::Reporting;
use super::options::{Collecting, Judging, TicketFiles};
use super::output::tell;
use super::sources::must_exist;
use crate::audit::{Exit, HostReport, Summary};
use crate::baseline::Baseline;
use crate::collect::{self, Detail, Options, Scripts};
use crate::evidence::Dialect;
use crate::exemption::Occasion;
use crate::fix::Grade;
use crate::fleet::Fleet;
use crate::fleet::source::Source;
use crate::policy::Policy;
use crate::policy::hierarchy::{Policies, Scope};
use crate::policy::ignore::Ignore;
use crate::repo::Repository;
use crate::repo::catalog::Catalog;
use crate::rules::{self, Needs};
use crate::snapshot::Origin;
use crate::text::count;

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
        policies.check_data()?;
        let inputs = self.paths.iter().chain(&self.against).chain(&self.tickets.files);
        self.reporting.output.spare(inputs.chain(&self.baseline).chain(&self.judging.policy.config))?;
        let policy = policies.for_host(Scope::new)?;
        let tickets = self.tickets.load()?;
        let occasion = Occasion { now: self.judging.now(), tickets: tickets.as_ref() };
        let mut format = self.reporting.report(None, occasion.now)?;
        if self.fix || self.unsafe_fixes || self.diff {
            anyhow::ensure!(
                self.collecting.dialect == Dialect::Ansible,
                "there are fixes for Ansible's facts only"
            );
            let (repository, grade) =
                (Repository::open(&self.paths)?, if self.unsafe_fixes { Grade::Unsafe } else { Grade::Safe });
            let fixes = super::fixes::plan(&repository, grade, &policy, occasion.now);
            if self.diff {
                return super::fixes::preview(&fixes, &repository, &self.reporting.output);
            }
            super::fixes::apply(&fixes, &repository)?;
        }

        let mut report = self.findings(&policies, &policy, occasion)?;
        report.settle(&policy, occasion.now);
        // What was not looked at cannot show an ignore to be unused.
        let is_whole = self.paths.iter().all(|path| path.is_dir());
        // Owners and modes are mostly seen on hosts, so an ignore for them is taken to be for audits.
        let is_for_lint = |name: &String| {
            let rule =
                rules::find(name).filter(|_| rules::ownership::RULES.iter().all(|rule| rule.name != name));
            rule.is_some_and(|rule| {
                matches!(rule.needs, Needs::Values | Needs::Files | Needs::Plays)
                    && !rule.name.starts_with("script-")
            })
        };
        let could_match =
            |ignore: &Ignore| is_whole && !ignore.names_hosts() && ignore.rules.iter().all(is_for_lint);
        let used = report.ignored.iter().cloned().collect();
        report.findings.extend(HostReport::of_ignores(&policies, &used, could_match, occasion.now).findings);

        let mut summary = Summary::new(occasion);
        let written = self.write_baseline.as_ref().map(|path| Baseline::write(path, &report.findings));
        if let Some(mut baseline) =
            written.or_else(|| self.baseline.as_deref().map(Baseline::open)).transpose()?
        {
            summary.ignored = baseline.hide(&mut report.findings);
            self.write_baseline.iter().for_each(|path| {
                tell(format!("wrote {} to {}", count(summary.ignored, "finding"), path.display()))
            });
            report.findings.extend(
                (is_whole && baseline.unused() > 0)
                    .then(|| rules::ignores::unused_ignore::in_baseline(&baseline.path, baseline.unused())),
            );
        }
        summary.add(&report);
        self.reporting.output.write(self.reporting.holds(), |out| {
            Ok(format.add(&report, out).and_then(|()| format.finish(&summary, out))?)
        })?;
        Ok(summary.exit(self.reporting.fail_on))
    }

    fn findings(&self, policies: &Policies, policy: &Policy, occasion: Occasion) -> Result<HostReport> {
        let options = self.collecting.resolve(if self.run {
            Scripts::RunTrusted(policy.owners.clone())
        } else {
            Scripts::Skip
        });
        if options.dialect == Dialect::Ansible {
            let (catalog, unseen) = self.catalog(policies, &options)?;
            let mut report =
                crate::lint::lint(&Repository::open(&self.paths)?, catalog, &options, policy, occasion);
            report.unseen.extend(
                (unseen > 0).then(|| format!("--against lacks the facts of {}", count(unseen, "host"))),
            );
            return Ok(report);
        }
        let mut evidence = collect::gather(&self.paths, &options, Detail::Full);
        evidence.forget_ownership();
        let mut report =
            HostReport::of_snapshot(&collect::interpret(evidence, Origin::Repository), policy, occasion);
        report.unseen.extend((report.facts == 0).then(|| "there are no facts to lint".into()));
        Ok(report)
    }

    /// With the number of hosts that it lacks.
    fn catalog(&self, policies: &Policies, options: &Options) -> Result<(Catalog, usize)> {
        must_exist(&self.against)?;
        let mut unseen = 0;
        let sources = self.against.iter().map(|path| Source::open(path, None)).collect::<Result<_>>()?;
        let mut catalog = Catalog { is_complete: !self.against.is_empty(), ..Catalog::default() };
        Fleet::new(sources, None, options.clone()).each(
            policies,
            |host, _| host.snapshot,
            |snapshot| {
                snapshot.map_or_else(|_| unseen += 1, |snapshot| catalog.add(&snapshot, true));
                Ok(())
            },
        )?;
        anyhow::ensure!(
            self.against.is_empty() || !catalog.keys.is_empty(),
            "the source given with --against holds no facts that a play could read"
        );
        Ok((catalog, unseen))
    }
}
