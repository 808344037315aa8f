//! Files that sit among the facts but are not read, and whether one is a freeze under the wrong name.

use jiff::Timestamp;

use crate::facts::evidence::File;
use crate::facts::file_name::is_housekeeping;
use crate::freeze::recognise;
use crate::parse::diagnose::Channel;
use crate::parse::document::Limits;
use crate::parse::value::KeyPath;
use crate::parse::{fact, scalar, yaml};
use crate::policy::settings::Policy;

/// By its name or its content.
pub fn looks_like_a_freeze(file: &File, policy: &Policy, now: Timestamp) -> bool {
    let is_set_aside = file.is_backup() || is_housekeeping(&file.name);
    !is_set_aside && (recognise::is_freeze_name(file.stem(), policy) || holds_a_freeze(file, policy, now))
}

pub fn holds_a_freeze(file: &File, policy: &Policy, now: Timestamp) -> bool {
    let (text, limits) = (file.text().trim_start_matches('\u{feff}'), Limits::default());
    let document = fact::read(text, Channel::File, limits)
        .document
        .or_else(|| yaml::parse(text, scalar::ansible, limits).ok());
    file.shows_a_freeze
        || document.is_some_and(|read| {
            recognise::in_value("", &KeyPath::Key(&KeyPath::Root, file.stem()), &read.root, policy)
                .holds_anything(now)
        })
}
