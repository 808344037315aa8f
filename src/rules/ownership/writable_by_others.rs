use super::owned;
use crate::facts::stat::{Mode, Stat};
use crate::parse::text::shell_word;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::WritableByOthers,
    severity: Severity::Error,
    needs: Needs::Files,
    what: "Someone besides the owner can change a fact: through the file, a link's target, the \
        directory, or a parent that is not sticky or is theirs. An ordinary user's private group \
        does not count.",
    why: "they can lift a freeze, or have a script run by whoever gathers facts",
    example: "-rw-rw-rw-  root root  exception.fact",
    remedy: "Use mode 0644 for data, and 0755 for scripts and directories.",
    checks: &[Check::Host(writable), Check::Host(parents)],
};

fn writers(stat: &Stat) -> String {
    let who = if stat.mode.everyone_writes() {
        "everyone".into()
    } else {
        format!("the group {}", stat.group_name())
    };
    format!("is writable by {who} (mode {})", stat.mode)
}

fn writable(subject: &mut Subject) {
    for owned in owned::all(subject).filter(|owned| owned.stat.others_can_write()) {
        let setting = format!("`mode: \"{}\"`", Mode(owned.stat.mode.0 & !0o022));
        owned.report(subject, &writers(owned.stat), "chmod go-w", &setting);
    }
}

fn parents(subject: &mut Subject) {
    let (snapshot, trust) = (subject.snapshot, subject.trust());
    let of_directories = snapshot.directories.iter().flat_map(|directory| &directory.above);
    for place in of_directories.chain(snapshot.facts.iter().flat_map(|fact| fact.file.above())) {
        if trust.covers_parent(&place.stat) || subject.already_reported(place.path.clone()).is_some() {
            continue;
        }
        let (predicate, command) = if place.stat.others_can_replace() {
            (writers(&place.stat), "chmod go-w")
        } else {
            (format!("belongs to {}", place.stat.owner()), "chown -h root")
        };
        let message = format!("{} {predicate}, and facts are reached through it", place.path);
        subject.report_path(place.path.clone(), message, format!("{command} {}", shell_word(&place.path)));
    }
}
