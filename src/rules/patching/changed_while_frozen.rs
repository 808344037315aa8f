use crate::packages::state::Part;
use crate::parse::text::brief;
use crate::parse::time;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::ChangedWhileFrozen,
    severity: Severity::Error,
    needs: Needs::Packages(&[Part::LastPatched]),
    what: "The package log has a change from a time when a freeze blocked packages and no override lasted. It is \
        reported while that freeze stands, and for `max_age` after the change.",
    why: "the freeze did not protect the host, and nobody approved the change",
    example: "2026-12-29 03:40:02 upgrade openssl:amd64 3.0.11 3.0.15",
    remedy: "Find out what made the change, and run `factsd.core.host_setup` so that the package manager refuses \
        the next. Once it is reviewed, `ignore` it in the policy.",
    checks: &[Check::Host(changed)],
};

fn changed(subject: &mut Subject) {
    for breach in subject.context.breaches {
        let mut standing = subject.judgement.exemptions.iter();
        let still_stands = standing.any(|freeze| {
            freeze.text(Field::Ticket) == breach.ticket.as_deref()
                && freeze.start.is_some_and(|(start, _)| start <= breach.time)
        });
        if !still_stands && subject.judged_at.now > time::after(breach.time, subject.policy.max_age) {
            continue;
        }
        let freeze = breach
            .ticket
            .as_ref()
            .map_or_else(|| format!("`{}`", breach.key), |ticket| format!("under {}", brief(ticket)));
        let message = format!(
            "{} changed on {}, during the freeze {freeze}",
            breach.packages_in_words(),
            time::date(breach.time)
        );
        let help =
            "find out what made the change, and run factsd.core.host_setup so that the next is refused";
        subject.report_path(breach.path.clone(), message, help).key(&breach.key);
    }
}
