//! The local facts in a task's result, or in a host's cached facts.

use super::unknown::Cause;
use crate::facts::snapshot::Snapshot;
use crate::facts::stored;
use crate::parse::cause::RESERVED_KEY;
use crate::parse::text::brief;
use crate::parse::value::{Node, Value};

pub fn snapshot(mut result: Node) -> Result<Snapshot, Cause> {
    let local = result.take("ansible_local").or_else(|| result.take("ansible_facts")?.take("ansible_local"));
    let Some(mut local) = local else { return Err(why_not_gathered(&result)) };
    if local.get(RESERVED_KEY).is_some() {
        remove_tags(&mut local);
    }
    if !local.is_map() {
        return Err(Cause::NotAMapping);
    }
    Ok(stored::ansible(local.into_entries()))
}

fn why_not_gathered(result: &Node) -> Cause {
    let message = result.dig("failed_modules.ansible.legacy.setup.msg").or_else(|| result.get("msg"));
    let message = message.map(|message| brief(message.to_string().trim()).into_owned());
    // ARA has a count there.
    if result.get("unreachable").is_some_and(|is| !["0", "false"].contains(&&*is.to_string().to_lowercase()))
    {
        Cause::Unreachable(message.unwrap_or_default())
    } else if result.get("censored").is_some() {
        Cause::HiddenByNoLog
    } else {
        message.map_or(Cause::NotGathered, Cause::GatheringFailed)
    }
}

/// What `set_fact` caches is wrapped with its tags, at every depth.
fn remove_tags(node: &mut Node) {
    if node.get(RESERVED_KEY).is_some() {
        *node = node.take("value").or_else(|| node.take("iso8601")).unwrap_or_default();
    }
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(remove_tags),
        Value::Map(entries) => entries.iter_mut().for_each(|entry| remove_tags(&mut entry.node)),
        _ => {}
    }
}
