use jiff::Timestamp;

use crate::freeze::judge::outlook::{Calendar, DAYS_AHEAD};
use crate::policy::action::Action;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::finding::Finding;
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::NeverClear,
    severity: Severity::Error,
    needs: Needs::Values,
    what: "The calendar leaves a host no instant in 400 days at which its packages may change, or it may reboot. \
        The days count from now, and from each later `starts`.",
    why: "the calendar has no `max_age`, so nothing else shows that the host is never patched",
    example: "calendar: [{reason: patch day, except: Sat}, {reason: maintenance, except: Sun}]",
    remedy: "Give the entry an `expires`, or an earlier one. To allow several windows, list them in the `except` of one entry.",
    checks: &[Check::Host(of_a_host)],
};

const HELP: &str = "end each entry sooner, or list the windows in which changes are allowed in one `except`";

fn of_a_host(subject: &mut Subject) {
    let message =
        subject.context.host.and_then(|_| message(&subject.judgement.calendar, subject.judged_at.now));
    if let Some(message) = message {
        subject.report_path("calendar".into(), message, HELP);
    }
}

/// For `lint`, which has no hosts.
pub fn in_file(calendar: &Calendar, path: String, now: Timestamp) -> Option<Finding> {
    Some(RULE.finding(path, message(calendar, now)?, HELP))
}

fn message(calendar: &Calendar, now: Timestamp) -> Option<String> {
    if calendar.is_empty() {
        return None;
    }
    let blocked = match calendar.never_clear(now) {
        [] => return None,
        [Action::Packages] => "packages",
        [Action::Reboot] => "reboots",
        [Action::Packages, Action::Reboot] => "packages and reboots",
        _ => "every change",
    };
    Some(format!("the calendar blocks {blocked} for more than {DAYS_AHEAD} days on end"))
}
