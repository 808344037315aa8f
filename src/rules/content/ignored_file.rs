use crate::facts::dialect::descriptor::Layout;
use crate::facts::file_name::is_housekeeping;
use crate::facts::snapshot::Fact;
use crate::freeze::judge::misnamed;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::IgnoredFile,
    severity: Severity::Warning,
    needs: Needs::Files,
    what: "A file sits among the facts, but its name keeps it from being read. A backup gives a note, \
        and a README or an empty placeholder nothing.",
    why: "whatever it declares never reaches a play",
    example: "facts.d/exception.json",
    remedy: "Name it `NAME.fact`, with no leading dot, or move it away.",
    checks: &[Check::Fact(ignored)],
};

fn ignored<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    let name = &fact.file.name;
    if !fact.file.is_ignored() || fact.fault.is_some() || is_housekeeping(name) {
        return;
    }
    if fact.file.is_backup() {
        subject
            .report(fact, format!("the backup {name} is not read"), "remove it once it has served")
            .severity(Severity::Note);
        return;
    }
    let is_like_a_freeze = misnamed::looks_like_a_freeze(&fact.file, subject.policy, subject.judged_at.now);
    if !is_like_a_freeze && fact.file.is_blank() {
        return;
    }
    let looks = if is_like_a_freeze { " looks like a freeze, but" } else { "" };
    if name.contains('/') {
        subject.report(
            fact,
            format!("{name}{looks} is not read, because it is in a subdirectory"),
            "move it up, or out of this directory",
        );
        return;
    }
    let dialect = subject.snapshot.dialect.descriptor();
    let suffix = dialect.data_suffix;
    let if_a_script =
        if dialect.layout == Layout::OneFactPerFile { "" } else { " give a script the execute bit," };
    let help =
        format!("rename it to {}{suffix},{if_a_script} or move it out of this directory", fact.file.stem());
    subject.report(fact, format!("{name}{looks} is not read, because of its name"), help);
}
