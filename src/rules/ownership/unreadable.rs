use crate::facts::cause::FaultKind;
use crate::facts::evidence::Directory;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::Unreadable,
    severity: Severity::Error,
    needs: Needs::Values,
    what: "A fact or its directory cannot be read: a link to nothing, a directory, FIFO or device, a \
        refused permission, or a size past the limit.",
    why: "nobody can tell whether it declares a freeze",
    example: "exception.fact -> /mnt/gone/exception.fact",
    remedy: "Make it a regular file that whoever gathers facts can read.",
    checks: &[Check::Fault(FaultKind::Unreadable), Check::Directory(unlisted)],
};

fn unlisted<'a>(subject: &mut Subject<'a>, directory: &'a Directory) {
    if let Some(message) = directory.listing.problem() {
        subject.report_path(
            directory.path.to_string(),
            message,
            "make it a directory of facts, with mode 0755",
        );
    }
}
