//! Files that sit among the facts but are not read, and whether one is a freeze under the wrong name.

use jiff::Timestamp;

use crate::facts::file_name::is_housekeeping;
use crate::facts::snapshot::Fact;
use crate::freeze::recognise;
use crate::parse::diagnose::Channel;
use crate::parse::document::Limits;
use crate::parse::value::KeyPath;
use crate::parse::{fact, scalar, yaml};
use crate::policy::settings::Policy;

/// By its name or its content.
pub fn looks_like_a_freeze(fact: &Fact, policy: &Policy, now: Timestamp) -> bool {
    let is_set_aside = fact.file.is_backup() || is_housekeeping(&fact.file.name);
    !is_set_aside
        && (recognise::is_freeze_name(fact.file.stem(), policy) || holds_a_freeze(fact, policy, now))
}

pub fn holds_a_freeze(fact: &Fact, policy: &Policy, now: Timestamp) -> bool {
    let (text, limits) = (fact.file.text().trim_start_matches('\u{feff}'), Limits::default());
    let document = fact::read(text, Channel::File, limits)
        .document
        .or_else(|| yaml::parse(text, scalar::ansible, limits).ok());
    document.is_some_and(|read| {
        recognise::in_value("", &KeyPath::Key(&KeyPath::Root, fact.file.stem()), &read.root, policy)
            .holds_anything(now)
    })
}
