//! Checks the text of a fact before it is written.

use std::path::Path;

use anyhow::{Result, bail};
use jiff::Timestamp;

use crate::facts::dialect::ansible;
use crate::facts::evidence::{Evidence, File, Outcome};
use crate::facts::interpret::interpret;
use crate::facts::script;
use crate::facts::snapshot::{Origin, Snapshot};
use crate::facts::stat::Mode;
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::{Judgement, judge};
use crate::freeze::recognise::inventory::Inventory;
use crate::freeze::recognise::layout;
use crate::freeze::write::writer::Draft;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::policy::settings::Policy;
use crate::rules::check::check;
use crate::rules::rule::Context;
use crate::rules::settled::Findings;

pub struct Unwritten<'a> {
    /// What the findings, and so the policy's ignores, take for its path.
    pub path: &'a Path,
    /// On the host.
    pub name: &'a str,
    pub text: &'a str,
    pub mode: Mode,
}

pub struct Checked {
    pub snapshot: Snapshot,
    pub judgement: Judgement,
    pub findings: Findings,
}

impl Unwritten<'_> {
    pub fn check(&self, policy: &Policy, now: Timestamp) -> Checked {
        let file = if self.mode.owner_executes() {
            File {
                script: Some(script::first_line(self.text.as_bytes()).into()),
                ..File::new(self.name, Outcome::Skipped)
            }
        } else {
            File::new(self.name, Outcome::Read(Vec::from(self.text).into()))
        };
        let snapshot = interpret(Evidence::of_file(Path::new(""), file), Origin::Repository);
        let judged_at = JudgedAt { now, tickets: None };
        let judgement = judge(&snapshot, Inventory::default(), policy, judged_at);
        let mut found = check(&snapshot, policy, judged_at, &judgement, Context::default());
        for finding in &mut found {
            finding.path = self.path.display().to_string();
        }
        Checked { snapshot, judgement, findings: Findings::settle(found, None, policy, now) }
    }
}

/// Refuses the new text of `exception.fact`, if the audit would flag its freeze or the guard would miss it.
pub fn vet_freeze(draft: &Draft, policy: &Policy, now: Timestamp) -> Result<()> {
    let (name, text) = (layout::NAME, draft.text.as_str());
    let path = Path::new(ansible::DIRECTORY).join(name);
    let checked = Unwritten { path: &path, name, text, mode: Mode(0o644) }.check(policy, now);
    let is_written = |key: &str| match key.strip_prefix(&draft.key).map(|rest| rest.strip_prefix('.')) {
        Some(Some(name)) => name == layout::FLAG || Field::ALL.map(Field::name).contains(&name),
        _ => key == draft.key,
    };
    let (mut causes, mut is_too_old) = (Vec::new(), false);
    for finding in checked.findings.iter().filter(|finding| finding.severity >= Severity::Warning) {
        // What was wrong with the file's other keys, or its other freezes, must not stand in the way of a freeze.
        // Nor must who approved it: that is for an audit to weigh, and the host needs its freeze now.
        if finding.key.as_deref().is_some_and(is_written) && finding.rule != RuleName::SelfApproved {
            causes.push(format!("{} ({})", finding.message, finding.rule));
            is_too_old |= [RuleName::StaleFreeze, RuleName::FreezeTooLong].contains(&finding.rule);
        }
    }
    if !causes.is_empty() {
        causes.extend(
            is_too_old
                .then(|| "if it must last that long, raise `max_age` for this host in the policy".into()),
        );
        bail!("the audit would flag this freeze: {}", causes.join("; "));
    }
    if !checked.judgement.exemptions.iter().any(|exemption| is_written(exemption.key())) {
        bail!("the guard would not see this freeze, because of the policy's `facts` or `not_flags`");
    }
    Ok(())
}
