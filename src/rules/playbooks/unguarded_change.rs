use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::observation::{Change, Observed};
use crate::repo::settings::Enforced;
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
    let Observed::UnguardedChange(change, enforced) = observed else { return None };
    let does = match change {
        Change::Upgrade => "upgrades packages",
        Change::Reboot => "reboots the host",
    };
    let message = format!("this task {does}, even on a frozen host");
    match enforced {
        _ if !plays.uses_freezes => None,
        Enforced::Yes if !plays.only_warns => None,
        Enforced::FromTheTop if !plays.only_warns => Some(Advice {
            severity: Some(Severity::Note),
            ..Advice::new(
                format!("{message}, if its playbook is run from its own folder"),
                "run `factsd init` again",
            )
        }),
        _ => {
            let help = "start the play with the role `factsd.core.skip_frozen`, or turn enforcement on with `factsd init`";
            Some(Advice::new(message, help))
        }
    }
}
