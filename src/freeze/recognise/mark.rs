//! The marks that need no configuration.

use super::flag;
use super::words::{self, Letters};
use crate::parse::text::squeeze;
use crate::parse::value::Node;
use crate::policy::action::Action;

const PATCHING: [&str; 2] = ["patch", "patching"];
const REFUSING: [&str; 3] = ["donot", "dont", "never"];
const STOPPING: [&str; 8] =
    ["skip", "disable", "exclude", "excludefrom", "block", "pause", "suspend", "hold"];
const STOPPED: [&str; 8] =
    ["disabled", "excluded", "exclude", "blocked", "paused", "suspended", "hold", "skip"];
const PERMITTING: [&str; 6] = [
    "enablepatching",
    "patchingenable",
    "patchingenabled",
    "patchenabled",
    "allowpatching",
    "patchingallowed",
];

/// Puppet's modules for patching, by the name of their fact.
const PUPPET_FACTS: [&str; 2] = ["os_patching", "pe_patch"];

/// These words report on patches and reboots, and forbid nothing: `reboot_required: false`.
const REPORTING_WORDS: [&str; 22] = [
    "required",
    "requires",
    "require",
    "needed",
    "needs",
    "need",
    "pending",
    "available",
    "installed",
    "applied",
    "running",
    "progress",
    "failed",
    "success",
    "successful",
    "last",
    "done",
    "missing",
    "scheduled",
    "complete",
    "completed",
    "version",
];
const REFUSING_WORDS: [&str; 12] = [
    "no", "not", "never", "skip", "disable", "disabled", "exclude", "excluded", "block", "blocked",
    "prevent", "inhibit",
];
const REFUSING_VALUES: [&str; 9] =
    ["never", "none", "disabled", "skip", "excluded", "exclude", "exempt", "manual", "blocked"];

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum BuiltIn {
    /// `do_not_patch: true`
    Refusal,
    /// `skip_patching: true`
    SkipsPatching,
    /// `enable_patching: false`
    PermitsPatching,
    /// `patch_group: [never]`
    NeverPatched,
    /// `no_reboot: true`
    NoReboot,
    /// `reboot_override: never`
    NeverRebooted,
}

impl BuiltIn {
    /// `parent` is the name of the mapping that holds the key.
    pub fn of(key: &str, parent: &str) -> Option<Self> {
        let (parent, name) = key.rsplit_once('.').unwrap_or((parent, key));
        let parent = words::last_segment(parent);
        if words::is_one_of(parent, &PUPPET_FACTS) {
            match name {
                "blocked" => return Some(Self::Refusal),
                "reboot_override" => return Some(Self::NeverRebooted),
                _ => {}
            }
        }
        if parent == "patching_as_code_config" && name == "patch_group" {
            return Some(Self::NeverPatched);
        }
        if words::is_one_of(parent, &["patching"])
            && words::is_one_of(name, &["enabled", "enable", "disabled", "skip"])
        {
            return Self::named(&format!("patching_{name}"));
        }
        Self::named(name)
    }

    pub fn named(name: &str) -> Option<Self> {
        if name.starts_with('#') || !Letters::of(name).may_spell_a_mark() {
            return None;
        }
        let squeezed = squeeze(name);
        let name = ["is", "os", "host", "export"]
            .iter()
            .find_map(|lead| squeezed.strip_prefix(lead))
            .unwrap_or(&squeezed);
        let joins = |firsts: &[&str], seconds: &[&str]| {
            firsts.iter().any(|first| name.strip_prefix(first).is_some_and(|rest| seconds.contains(&rest)))
        };
        if joins(&REFUSING, &["patch", "update", "upgrade"])
            || joins(&["no"], &PATCHING)
            || name == "minionblackout"
        {
            Some(Self::Refusal)
        } else if joins(&STOPPING, &PATCHING) || joins(&PATCHING, &STOPPED) {
            Some(Self::SkipsPatching)
        } else if joins(&REFUSING, &["reboot"]) || name == "noreboot" {
            Some(Self::NoReboot)
        } else {
            PERMITTING.contains(&name).then_some(Self::PermitsPatching)
        }
    }

    /// The mark that the name would be with two neighbouring letters swapped. Other slips give real names,
    /// such as `no_batch`.
    pub fn misspelt_as(name: &str) -> Option<&'static str> {
        let letters = Letters::of(name);
        let is_swap = |mark: &&str| {
            letters.spell(mark)
                && squeeze(name).len() == squeeze(mark).len()
                && strsim::osa_distance(&squeeze(name), &squeeze(mark)) == 1
        };
        ["do_not_patch", "no_patch", "skip_patching", "no_reboot", "do_not_reboot"].into_iter().find(is_swap)
    }

    /// None for a value that does not say.
    pub fn freezes(self, value: &Node) -> Option<bool> {
        match self {
            Self::Refusal | Self::SkipsPatching | Self::NoReboot => flag::truth(value),
            Self::PermitsPatching => flag::truth(value).map(|truth| !truth),
            Self::NeverPatched | Self::NeverRebooted => Some(
                value
                    .one_or_many()
                    .iter()
                    .filter_map(Node::as_str)
                    .any(|text| text.eq_ignore_ascii_case("never")),
            ),
        }
    }

    pub fn is_for_a_true_value(self) -> bool {
        matches!(self, Self::Refusal | Self::SkipsPatching | Self::NoReboot)
    }

    /// What it blocks in a fact. With no action, that is every change.
    pub fn only(self) -> &'static [Action] {
        if matches!(self, Self::NoReboot | Self::NeverRebooted) { &[Action::Reboot] } else { &[] }
    }

    /// A switch for patching is often one role's own, and must not stop other work.
    pub fn only_in_inventory(self) -> &'static [Action] {
        match self {
            Self::SkipsPatching | Self::PermitsPatching | Self::NeverPatched => {
                &[Action::Packages, Action::Reboot]
            }
            Self::Refusal | Self::NoReboot | Self::NeverRebooted => self.only(),
        }
    }
}

pub(super) fn is_a_report(key: &str) -> bool {
    words::has_one_of(key, &REPORTING_WORDS)
}

/// `patching`, `patch_lock`, `os_patching`.
pub fn is_named_for_patching(name: &str) -> bool {
    words::has_one_of(name, &["patch", "patches", "patching"])
}

/// A key that factsd does not know, and that seems to say no to patching or to rebooting.
pub struct Possible {
    pub only: Option<Action>,
}

impl Possible {
    pub fn of(key: &str, parent: &str, value: &Node) -> Option<Self> {
        let is_a_switch = key.eq_ignore_ascii_case("enabled");
        let topic = if is_a_switch { parent } else { key };
        let may_be_about_it = Letters::of(topic).may_spell_a_mark();
        if !may_be_about_it || !value.is_scalar() || is_a_report(key) {
            return None;
        }
        let is_about_reboots = words::has_one_of(topic, &["reboot", "reboots", "rebooting", "autoreboot"]);
        if !is_about_reboots && !is_named_for_patching(topic) && !words::has_one_of(topic, &["patchable"]) {
            return None;
        }
        let text = value.to_string();
        let says_no = match flag::boolean_word(&text) {
            Some(truth) => truth == words::has_one_of(key, &REFUSING_WORDS),
            None => words::is_one_of(&text, &REFUSING_VALUES) || BuiltIn::named(&text).is_some(),
        };
        says_no.then_some(Self { only: is_about_reboots.then_some(Action::Reboot) })
    }
}
