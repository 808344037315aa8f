//! Which facts decide a verdict, and which of their faults matter to it.

use crate::facts::cause::{Cause, FaultKind};
use crate::facts::snapshot::{Fact, Snapshot};
use crate::freeze::recognise::record::Source;
use crate::freeze::recognise::{self, Found, mark, words};
use crate::parse::text::near_match;
use crate::policy::mark::Target;
use crate::policy::settings::Policy;

/// The names in the policy's `facts` that no fact has.
pub fn absent<'a>(snapshot: &Snapshot, policy: &'a Policy) -> Vec<&'a str> {
    let is_absent = |wanted: &&String| snapshot.facts.iter().all(|fact| !is_named(fact, wanted));
    policy.facts.iter().filter(is_absent).map(String::as_str).collect()
}

/// `absent` is as the function of that name gives it.
pub fn includes(fact: &Fact, policy: &Policy, absent: &[&str]) -> bool {
    if policy.facts.is_empty() || policy.facts.iter().any(|wanted| is_named(fact, wanted)) {
        return true;
    }
    // What cannot be read has no keys to be chosen by, and may be the very file that was meant.
    let is_broken = fact.fault.is_some() && !fact.has_fault(FaultKind::Skipped);
    if fact.name.is_some() {
        let may_hold =
            |wanted: &&str| mentions(fact, wanted) || recognise::is_freeze_name(fact.file.stem(), policy);
        return is_broken && absent.iter().any(may_hold);
    }
    let is_mentioned = policy.facts.iter().any(|wanted| mentions(fact, wanted));
    (is_broken || fact.file.is_ignored()) && is_mentioned || is_broken && !absent.is_empty()
}

fn is_named(fact: &Fact, wanted: &str) -> bool {
    fact.file.is_named(wanted) || fact.top_level().any(|(key, _)| key == wanted || key == first_key(wanted))
}

fn first_key(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

fn mentions(fact: &Fact, wanted: &str) -> bool {
    fact.file.text().to_ascii_lowercase().contains(&first_key(wanted).to_ascii_lowercase())
}

/// Vendors' scripts often print nothing where they have nothing to say. One that could hold a freeze must not.
pub fn is_harmlessly_silent(fact: &Fact, policy: &Policy) -> bool {
    let is_silent =
        matches!(fact.fault.as_ref().map(|fault| &fault.cause), Some(Cause::PrintedNothing | Cause::NoFacts));
    if !is_silent || fact.file.script.is_none() || !fact.file.text().trim().is_empty() {
        return false;
    }
    let stem = fact.file.stem();
    let is_marked =
        policy.marks.iter().any(|mark| matches!(&mark.target, Target::Key(key) if fact.file.is_named(key)));
    let may_hold_a_freeze = recognise::is_freeze_name(stem, policy)
        || mark::is_named_for_patching(stem)
        || words::has_one_of(
            stem,
            &["freeze", "frozen", "exempt", "change", "maintenance", "hold", "lock", "reboot"],
        );
    policy.facts.is_empty() && !is_marked && !may_hold_a_freeze
}

/// The fact that a name which matches none was likely meant for. A slip must not turn the guard off.
pub fn meant_by<'a>(wanted: &str, snapshot: &'a Snapshot, policy: &Policy) -> Option<&'a str> {
    let inner = format!(".{wanted}.");
    let holds_it = |fact: &&Fact| {
        let mut found = Found::new(Source::Host(0), policy);
        recognise::in_fact(fact, snapshot.origin, &mut found);
        let records = found.records.iter().map(|record| &record.key);
        let is_on_the_way = |key: &String| format!(".{key}.").contains(&inner);
        records.chain(found.doubts.iter().map(|doubt| &doubt.key)).any(is_on_the_way)
            || !found.doubts.is_empty() && mentions(fact, wanted)
    };
    let stems = snapshot.facts.iter().map(|fact| fact.file.stem());
    near_match(wanted, stems).or_else(|| snapshot.facts.iter().find(holds_it).map(|fact| fact.file.stem()))
}
