use crate::facts::snapshot::Fact;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::ExecutableBackup,
    severity: Severity::Error,
    needs: Needs::Files,
    what: "A backup of a script has kept its execute bit, so Facter or Sysinspect runs it.",
    why: "it sorts after the script itself, so its old facts win",
    example: "-rwxr-xr-x  hold.sh.bak",
    remedy: "Remove it, or move it out of the directory.",
    checks: &[Check::Fact(backup)],
};

fn backup<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    if fact.name.is_none()
        && fact.file.script.is_some()
        && fact.file.is_backup()
        && !fact.file.name.ends_with(|last: char| last.is_ascii_digit())
    {
        subject.report(
            fact,
            format!("the backup {} is run like any other script", fact.file.name),
            "remove it, or move it out of this directory",
        );
    }
}
