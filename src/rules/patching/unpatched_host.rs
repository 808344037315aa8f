use crate::freeze::judge::judgement::Verdict;
use crate::packages::state::Part;
use crate::parse::text::count;
use crate::parse::time;
use crate::policy::action::Action;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::UnpatchedHost,
    severity: Severity::Warning,
    needs: Needs::Packages(&[Part::LastPatched, Part::PendingSecurity]),
    what: "A host that no freeze keeps from being patched has security updates pending, and its log shows no \
        upgrade for `max_age`.",
    why: "it is exempt from patching, and nobody has declared that",
    example: "14 security updates pending, and the last upgrade 200 days ago",
    remedy: "Patch it, or freeze it under a ticket.",
    checks: &[Check::Host(unpatched)],
};

fn unpatched(subject: &mut Subject) {
    let (Some(packages), judgement) = (subject.context.packages, subject.judgement) else { return };
    let is_frozen = judgement.exemptions.iter().any(|freeze| freeze.blocks(&[Action::Packages]));
    let pending = packages
        .pending_count()
        .filter(|number| *number > 0 && !is_frozen && judgement.verdict() != Verdict::Unknown);
    let Some((pending, since)) = pending.zip(packages.last_patched.or(packages.log_since)) else { return };
    // The log says nothing of the time since it was read.
    let read = subject
        .snapshot
        .observed
        .map_or(subject.judged_at.now, |observed| observed.min(subject.judged_at.now));
    if read > time::after(since, subject.policy.max_age) {
        let last = if packages.last_patched.is_some() {
            "the last upgrade was on"
        } else {
            "its log has no upgrade since"
        };
        let message = format!(
            "{} pending with no freeze of packages, and {last} {}",
            count(pending, "security update"),
            time::date(since)
        );
        subject.report_path("packages".into(), message, "patch the host, or freeze it under a ticket");
    }
}
