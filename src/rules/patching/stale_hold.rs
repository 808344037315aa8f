use crate::history::holds::{HoldState, JudgedHold};
use crate::packages::state::{HoldKind, Part};
use crate::parse::text::{count, shell_word};
use crate::parse::time;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::StaleHold,
    severity: Severity::Warning,
    needs: Needs::Packages(&[Part::Holds]),
    what: "A package has been held back for longer than `max_age`, or the ticket in the comment beside its hold \
        is closed or unapproved.",
    why: "upgrades pass a held package over, security updates too, and report success",
    example: "apt-mark hold openssl",
    remedy: "Release the package, or list it under `expected_holds` in the policy.",
    checks: &[Check::Hold(stale)],
};

fn stale(subject: &mut Subject, judged: &JudgedHold) {
    if judged.state != HoldState::Stale {
        return;
    }
    let cause =
        match judged.exported.as_ref().filter(|ticket| ticket.state.is_void()).zip(judged.ticket.as_ref()) {
            Some((ticket, id)) => {
                format!("under {id}, which is {}", ticket.label.as_deref().unwrap_or(ticket.state.name()))
            }
            None => format!("for longer than {}", time::spell(subject.policy.max_age)),
        };
    let waiting = judged.pending_security.filter(|number| *number > 0);
    let waiting = waiting
        .map(|number| format!(", with {} waiting", count(number, "security update")))
        .unwrap_or_default();
    let (kind, package) = (judged.period.hold.kind, shell_word(&judged.period.hold.package));
    let way_out = match kind {
        HoldKind::DpkgHold => format!("run `apt-mark unhold {package}`"),
        HoldKind::Versionlock => format!("run `dnf versionlock delete {package}`"),
        HoldKind::ZypperLock => "remove its lock with `zypper removelock`".into(),
        HoldKind::AptPin | HoldKind::UnattendedBlacklist | HoldKind::Exclude => {
            "remove it from the file".into()
        }
    };
    subject.report_hold(
        judged,
        &format!("has lasted {cause}{waiting}"),
        &format!("{way_out}, or list it under `expected_holds`"),
    );
}
