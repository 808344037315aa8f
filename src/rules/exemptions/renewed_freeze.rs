use crate::parse::text::brief;
use crate::parse::time;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::RenewedFreeze,
    severity: Severity::Warning,
    needs: Needs::Host,
    what: "A host's freezes have followed each other, less than `renewal_gap` apart, for longer than \
        `max_age`. The host's journal and the earlier surveys of a folder show this.",
    why: "each freeze looks young, and changes stay blocked all the same",
    example: "CHG0004100 until March, CHG0004417 until May, CHG0004502 until July",
    remedy: "Patch the host before the next freeze, or give such hosts a longer `max_age`.",
    checks: &[Check::Host(renewed)],
};

fn renewed(subject: &mut Subject) {
    let (now, limit) = (subject.judged_at.now, subject.policy.max_age);
    let Some(run) = subject.context.run.filter(|run| now > time::after(run.started, limit)) else { return };
    let Some(exemption) = subject.judgement.exemptions.first() else { return };
    let names: Vec<_> =
        run.tickets.iter().map(|ticket| brief(ticket.as_deref().unwrap_or("no ticket"))).collect();
    let earlier = if run.freezes > names.len() { "..., " } else { "" };
    let doubt = if run.is_exact { "" } else { " as far as surveys can show" };
    let predicate = format!(
        "is in a run of {} freezes ({earlier}{}) that has lasted {}{doubt}, and the limit is {}",
        run.freezes,
        names.join(", "),
        time::spell(run.started.duration_until(now)),
        time::spell(limit)
    );
    let help = "patch the host before its next freeze, or raise `max_age` for it";
    subject.report_freeze(exemption, Some(Field::Ticket), &predicate, help);
}
