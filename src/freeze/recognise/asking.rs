//! Which variables a play must render and hand over. Rendering them all would run lookups and open vaults.

use serde::Serialize;

use super::inventory::{Inventory, LIST};
use super::variables::{candidates, fields_among};
use super::vocabulary::{self, Meaning};
use crate::parse::value::Entry;
use crate::policy::mark::Target;
use crate::policy::settings::Policy;

/// These count wherever a play sets them. Any other mark may be a role's own variable.
const MARKS_IN_PLAYS: [&str; 4] = ["patching_exempt", "patch_exempt", "no_patch", "do_not_patch"];

#[derive(Default, Serialize)]
pub struct Wanted<'a> {
    /// Each is a variable's name, or that and a key in it.
    from_inventory: Vec<Vec<&'a str>>,
    from_play: Vec<&'a str>,
}

/// `inventory` has the values as they are written, and `in_play` only the names of all that a task sees.
pub fn wanted<'a>(inventory: Inventory<'a>, in_play: &'a [Entry], policy: &Policy) -> Wanted<'a> {
    let (mut wanted, variables) = (Wanted::default(), inventory.entries());
    for candidate in candidates(variables, policy) {
        let entries = candidate.field_entries(variables, policy).into_iter().chain([candidate.entry]);
        wanted.from_inventory.extend(entries.map(|entry| candidate.path_of(entry)));
    }
    for (name, _, meaning) in inventory.groups.iter().filter_map(|group| vocabulary::of_group(group, policy))
    {
        let fields = fields_among(variables, &name, meaning, policy);
        wanted.from_inventory.extend(fields.into_iter().map(|field| vec![field.key.as_str()]));
    }

    let of_policy = policy.marks.iter().filter_map(|mark| match &mark.target {
        Target::Variable(name) | Target::Group(name) => Some(name.as_str()),
        Target::Key(_) => None,
    });
    for name in of_policy.chain(MARKS_IN_PLAYS) {
        let own = in_play.iter().filter(|entry| Some(&*entry.key) == name.split('.').next());
        let fields = fields_among(in_play, name, Meaning::Possible, policy);
        wanted.from_play.extend(own.chain(fields).map(|entry| entry.key.as_str()));
    }
    wanted
        .from_play
        .extend(in_play.iter().map(|entry| entry.key.as_str()).filter(|name| name.starts_with(LIST)));
    wanted
}
