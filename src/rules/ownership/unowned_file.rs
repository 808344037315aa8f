use super::owned;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::UnownedFile,
    severity: Severity::Error,
    needs: Needs::Host,
    what: "A fact or its directory has a uid or gid with no account. Accounts in LDAP and the like \
        count, through `getent`.",
    why: "nobody answers for it, and the next account to get that id can rewrite it",
    example: "-rw-r--r--  54321 54321  exception.fact",
    remedy: "Check that its content still holds, then give it to root.",
    checks: &[Check::Host(unowned)],
};

fn unowned(subject: &mut Subject) {
    for owned in owned::all(subject) {
        let stat = owned.stat;
        let (ids, command) = match (&stat.user, &stat.group) {
            (Some(_), Some(_)) => continue,
            (None, None) => (format!("uid {} and gid {}, which have", stat.uid, stat.gid), "chown root:root"),
            (None, _) => (format!("uid {}, which has", stat.uid), "chown root"),
            (_, None) => (format!("gid {}, which has", stat.gid), "chgrp root"),
        };
        owned.report(
            subject,
            &format!("belongs to {ids} no account"),
            &format!("check its content, then: {command}"),
            "`owner: root`",
        );
    }
}
