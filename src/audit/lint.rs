//! One run of `lint`: the repository's findings, then the policy's own, then the baseline.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::baseline::Baseline;
use super::ignores;
use super::repository::{RepositoryReport, Review};
use crate::facts::evidence::Dialect;
use crate::facts::gather::gather;
use crate::facts::interpret::interpret;
use crate::facts::options::{Detail, Options};
use crate::facts::snapshot::Origin;
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::judge_calendar;
use crate::freeze::judge::outlook::Calendar;
use crate::parse::lines::Lines;
use crate::parse::text::count;
use crate::policy::hierarchy::Policies;
use crate::policy::ignore::Ignore;
use crate::policy::rule_name::RuleName;
use crate::policy::settings::Policy;
use crate::repo::Repository;
use crate::repo::catalog::Catalog;
use crate::rules::exemptions::never_clear;
use crate::rules::ignores::unused_ignore;
use crate::rules::rule::Needs;
use crate::rules::settled::Findings;
use crate::rules::{ownership, registry};
use crate::sources::fleet::Fleet;
use crate::sources::source::must_exist;
use crate::sources::unknown::Cause;
use crate::survey::as_of::AsOf;

pub struct Lint<'a> {
    pub paths: &'a [PathBuf],
    pub as_of: AsOf,
    /// Sources of real hosts' facts, to check the plays against.
    pub against: &'a [PathBuf],
    pub options: Options,
    pub policies: &'a Policies,
    pub policy: &'a Policy,
    pub judged_at: JudgedAt<'a>,
}

impl Lint<'_> {
    pub fn run(&self) -> Result<RepositoryReport> {
        let mut report =
            if self.options.dialect == Dialect::Ansible { self.repository()? } else { self.directories() };
        report.findings.append(self.calendars()?);
        let used: HashSet<String> = report.findings.ignored().iter().cloned().collect();
        let could_match = |ignore: &Ignore| {
            self.is_whole() && !ignore.names_hosts() && ignore.rules.iter().copied().all(is_seen_by_lint)
        };
        report.findings.append(ignores::findings(self.policies, &used, could_match, self.judged_at.now));
        Ok(report)
    }

    /// Each file's calendar is judged together with that which all hosts share.
    fn calendars(&self) -> Result<Findings> {
        let shared = judge_calendar(self.policy, &[], self.judged_at).calendar;
        let (here, mut found) = (std::env::current_dir().unwrap_or_default(), Vec::new());
        for (layer, policy) in
            self.policies.every_layer()?.iter().filter(|(_, policy)| !policy.calendar.is_empty())
        {
            let own = judge_calendar(policy, &[], self.judged_at).calendar;
            let path = layer.path.strip_prefix(&here).unwrap_or(&layer.path).display().to_string();
            let finding = never_clear::in_file(
                &Calendar::of([&shared[..], &own[..]].concat()),
                path,
                self.judged_at.now,
            );
            let span =
                layer.root.entries().iter().find(|entry| entry.key == "calendar").map(|entry| entry.key_span);
            found.extend(
                finding.map(|finding| finding.at(&Lines::new(&layer.text), span.unwrap_or_default())),
            );
        }
        Ok(Findings::settle(found, None, self.policy, self.judged_at.now))
    }

    /// Removes the findings that the baseline lists, and returns how many that was.
    pub fn apply_baseline(&self, mut baseline: Baseline, findings: &mut Findings) -> usize {
        let before = findings.len();
        findings.retain(|finding| !baseline.hides(finding));
        let hidden = before - findings.len();
        if self.is_whole() && baseline.unused() > 0 {
            let note = unused_ignore::in_baseline(&baseline.path, baseline.unused());
            findings.append(Findings::settle(vec![note], None, self.policy, self.judged_at.now));
        }
        hidden
    }

    /// Single files cannot show that an ignore or a baseline's entry is unused.
    fn is_whole(&self) -> bool {
        self.paths.iter().all(|path| path.is_dir())
    }

    fn repository(&self) -> Result<RepositoryReport> {
        let (catalog, unseen_hosts) = self.catalog_of_hosts()?;
        let repository = Repository::open(self.paths)?;
        let Self { options, policy, judged_at, .. } = self;
        let layers = &self.policies.every_layer()?;
        let mut report = Review { repository: &repository, options, policy, layers, judged_at: *judged_at }
            .report(catalog);
        if unseen_hosts > 0 {
            report
                .coverage
                .unseen
                .push(format!("--against lacks the facts of {}", count(unseen_hosts, "host")));
        }
        Ok(report)
    }

    fn directories(&self) -> RepositoryReport {
        let mut evidence = gather(self.paths, &self.options, Detail::Full);
        evidence.forget_ownership();
        RepositoryReport::of_snapshot(&interpret(evidence, Origin::Repository), self.policy, self.judged_at)
    }

    /// With the number of hosts that it lacks.
    fn catalog_of_hosts(&self) -> Result<(Catalog, usize)> {
        if self.against.is_empty() {
            return Ok((Catalog::default(), 0));
        }
        must_exist(self.against)?;
        let mut fleet = Fleet::new(self.options.clone(), self.as_of);
        fleet.open(self.against, None, "")?;
        let mut catalog = Catalog::complete();
        let mut unseen = 0;
        fleet.each(
            self.policies,
            Vec::new(),
            |host, _| host.snapshot,
            |snapshot| {
                match snapshot {
                    Ok(snapshot) => catalog.add(&snapshot),
                    Err(Cause::LeftOut) => {}
                    Err(_) => unseen += 1,
                }
                Ok(())
            },
        )?;
        ensure!(
            !catalog.keys.is_empty(),
            "the source given with --against holds no facts that a play could read"
        );
        Ok((catalog, unseen))
    }
}

/// Owners, modes and failing scripts are mostly seen on hosts, so an ignore for them is taken to be for audits.
fn is_seen_by_lint(name: RuleName) -> bool {
    let is_of_hosts = matches!(name, RuleName::ScriptFailed | RuleName::ScriptTimeout)
        || ownership::RULES.iter().any(|rule| rule.name == name);
    !is_of_hosts
        && registry::find(name)
            .is_some_and(|rule| matches!(rule.needs, Needs::Values | Needs::Files | Needs::Plays))
}
