//! Rewriting a file resets its mtime, which may be all that shows how old a freeze is. So it is written down.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::exception_file::ExceptionFile;
use crate::freeze::judge::exemption::{AgeFrom, Exemption};
use crate::freeze::judge::judgement::Judgement;
use crate::parse::date;
use crate::parse::value::{Node, Value};
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// A file's mtime may lie a little before the `since` that was written in it.
pub const SLACK: SignedDuration = SignedDuration::from_mins(1);

/// For each freeze that the guard sees, wherever it is in the file.
pub fn pin_recognised(root: &mut Node, judgement: &Judgement, mtime: Timestamp, policy: &Policy) {
    let (mut undated, mut misdated) = (HashSet::new(), HashSet::new());
    for freeze in &judgement.exemptions {
        match field_to_pin(freeze, mtime, policy) {
            Some(Field::Since) => undated.insert(freeze.record.span.start),
            Some(_) => misdated.insert(freeze.record.span.start),
            None => continue,
        };
    }
    each_mapping_mut(root, &mut |mapping| {
        for (flags, field) in [(&undated, Field::Since), (&misdated, Field::InForceSince)] {
            if mapping.entries().iter().any(|entry| flags.contains(&entry.key_span.start)) {
                mapping.set(field.name(), Node::text(mtime.to_string()));
            }
        }
    });
}

/// For the records whose flag is unclear or missing, since a command can make them whole.
pub fn pin_unclear(file: &mut ExceptionFile, mtime: Timestamp) {
    for freeze in file.freezes.iter_mut().filter(|freeze| !freeze.is_frozen() && freeze.is_standing()) {
        if freeze.text(Field::Since).is_none() {
            freeze.set_text(Field::Since, mtime);
        }
    }
}

/// A `since` that is too late or cannot be read is the site's own text, and is left as it is.
fn field_to_pin(freeze: &Exemption, mtime: Timestamp, policy: &Policy) -> Option<Field> {
    let Some((_, AgeFrom::Mtime)) = freeze.start else { return None };
    let Some(since) = freeze.text(Field::Since) else { return Some(Field::Since) };
    let shows_the_age =
        date::earliest(since, policy.date_order).is_some_and(|since| mtime.duration_until(since) <= SLACK);
    (!shows_the_age).then_some(Field::InForceSince)
}

fn each_mapping_mut(node: &mut Node, visit: &mut impl FnMut(&mut Node)) {
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| each_mapping_mut(item, visit)),
        Value::Map(entries) => {
            entries.iter_mut().for_each(|entry| each_mapping_mut(&mut entry.node, visit));
            visit(node);
        }
        _ => {}
    }
}
