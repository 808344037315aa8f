use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::observation::{Change, Observed};
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::UnguardedChange,
    severity: Severity::Warning,
    needs: Needs::Plays,
    what: "A play upgrades packages or reboots, and has not asked about freezes. It is checked only in a \
        repository that uses freezes, and in which enforcement is off or only warns.",
    why: "this play changes a frozen host like any other",
    example: "- dnf: {name: kernel, state: latest}",
    remedy: "Turn enforcement on, or start the play with the role `factsd.core.skip_frozen`.",
    checks: &[Check::Task(check)],
};

fn check(plays: &Plays, observed: &Observed) -> Option<Advice> {
    let Observed::UnguardedChange(change) = observed else { return None };
    let does = match change {
        Change::Upgrade => "upgrades packages",
        Change::Reboot => "reboots the host",
    };
    let help =
        "start the play with the role `factsd.core.skip_frozen`, or turn enforcement on with `factsd init`";
    plays.uses_freezes.then(|| Advice::new(format!("this task {does}, even on a frozen host"), help))
}
