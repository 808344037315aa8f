use crate::freeze::judge::ticket::{Detail, Ticket};
use crate::parse::text::brief;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject, TicketUser};

pub static RULE: Rule = Rule {
    name: RuleName::TicketWrongHost,
    severity: Severity::Note,
    needs: Needs::TicketsWith(Detail::ConfigurationItem),
    what: "The configuration item of a freeze's or an override's ticket is neither the host nor one of its groups. This \
        is a note, since a change often names one host or a service, and covers many.",
    why: "the number may have been copied from another host's freeze",
    example: "CHG0004417,Implement,otherhost",
    remedy: "Check that the ticket covers this host.",
    checks: &[Check::Ticket(wrong_host)],
};

fn wrong_host(subject: &mut Subject, user: TicketUser, ticket: &Ticket) {
    let (Some(host), Some(item)) = (subject.context.host, &ticket.configuration_item) else { return };
    let is_ours = |name: &str| {
        let is_a_group = subject.context.groups.iter().any(|group| group.eq_ignore_ascii_case(name));
        is_a_group || is_same_host(name, host)
    };
    if !item.split([',', ';', ' ', '\n']).any(is_ours) {
        let predicate = format!("has a ticket that is for `{}`", brief(item));
        subject.report_ticket(user, &predicate, "check that the ticket covers this host");
    }
}

/// Either name may have the domain that the other lacks.
fn is_same_host(one: &str, other: &str) -> bool {
    let is_short_for = |short: &str, long: &str| {
        long.split('.').next().is_some_and(|first| first.eq_ignore_ascii_case(short))
    };
    one.eq_ignore_ascii_case(other) || is_short_for(one, other) || is_short_for(other, one)
}
