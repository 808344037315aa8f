use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::ticket::{Detail, TicketState};
use crate::parse::time;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::TicketEndsEarlier,
    severity: Severity::Warning,
    needs: Needs::TicketsWith(Detail::PlannedEnd),
    what: "An exemption runs past the day on which its ticket is planned to end.",
    why: "the ticket does not cover the days after its planned end",
    example: "CHG0004417,Implement,2026-11-01",
    remedy: "Shorten the freeze, or have the ticket extended.",
    checks: &[Check::Exemption(ends_earlier)],
};

fn ends_earlier(subject: &mut Subject, exemption: &Exemption) {
    let ticket = exemption.ticket.as_ref().filter(|ticket| ticket.state != TicketState::Closed);
    let Some(planned_end) = ticket.and_then(|ticket| ticket.planned_end) else { return };
    let how_long = match exemption.expiry {
        None => "has no expiry".into(),
        Some(Ok(expires)) if time::days_between(planned_end.end(), expires.start()) > 0 => {
            format!("runs until {expires}")
        }
        Some(_) => return,
    };
    let last_day = time::date(planned_end.end());
    let predicate = format!("{how_long}, but its ticket's planned end is {last_day}");
    let help = format!("end it by {last_day}, or have the ticket extended");
    subject.report_freeze(exemption, Some(Field::Expires), &predicate, &help);
}
