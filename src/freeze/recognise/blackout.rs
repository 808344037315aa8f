//! A `start` and an `end` under a name for blackouts or freezes: a freeze that ends by itself.

use super::fields::Fields;
use super::flag::{self, Name};
use super::found::Found;
use super::record::Written;
use super::words::{self, Letters};
use crate::parse::text::squeeze;
use crate::parse::value::{Entry, KeyPath, Node};
use crate::parse::window::Window;
use crate::policy::field::Field;
use crate::policy::settings::Policy;

const NOUNS: [&str; 4] = ["blackout", "blackouts", "freeze", "freezes"];
const LISTS: [&str; 9] =
    ["window", "windows", "period", "periods", "date", "dates", "schedule", "calendar", "list"];
/// These blackouts silence or pause something else.
const OTHER_SUBJECTS: [&str; 9] = [
    "alert",
    "alerts",
    "alerting",
    "monitoring",
    "notification",
    "notifications",
    "backup",
    "backups",
    "power",
];
/// These are the times at which changes may be made.
const TIMES_FOR_CHANGES: [&str; 6] = ["maintenance", "allow", "allowed", "except", "exception", "exceptions"];
const STARTS: [&str; 8] =
    ["start", "starts", "begin", "from", "startdate", "starttime", "startsat", "startat"];
const DAYS: [&str; 4] = ["day", "days", "weekday", "weekdays"];
const ENDS: [&str; 8] = ["end", "ends", "to", "until", "enddate", "endtime", "endsat", "endat"];

/// `blackouts`, `freeze_windows`, `Summer change freeze`.
pub fn is_name(key: &str) -> bool {
    let letters = Letters::of(key);
    if !letters.spell("blackout") && !letters.spell("freeze") {
        return false;
    }
    let name = words::last_segment(key);
    let last =
        words::of(name).filter(|word| !words::is_one_of(word, &LISTS) && word.parse::<u16>().is_err()).last();
    last.is_some_and(|last| words::is_one_of(last, &NOUNS)) && !words::has_one_of(name, &OTHER_SUBJECTS)
}

/// `blackouts` and `freeze_windows` can hold nothing else, while `pip_freeze` may.
pub fn is_sure_name(key: &str) -> bool {
    is_name(key) && (words::has_one_of(key, &["blackout", "blackouts"]) || words::has_one_of(key, &LISTS))
}

pub struct Blackout<'a> {
    entries: &'a [Entry],
    start: &'a Entry,
    end: &'a Entry,
    /// With a flag of its own, the mapping is an ordinary freeze, which someone must lift.
    pub flag: Option<&'a Entry>,
}

impl<'a> Blackout<'a> {
    pub fn at(path: &KeyPath, stem: &str, entries: &'a [Entry], policy: &Policy) -> Option<Self> {
        if entries.len() < 2 || !lies_under_a_name(path, stem) {
            return None;
        }
        let named = |names: &[&str]| {
            entries
                .iter()
                .find(|entry| entry.node.is_scalar() && names.contains(&squeeze(&entry.key).as_str()))
        };
        let is_a_flag =
            |entry: &&Entry| entry.node.is_scalar() && flag::classify(&entry.key, policy) == Name::Flag;
        Some(Self {
            entries,
            start: named(&STARTS)?,
            end: named(&ENDS)?,
            flag: entries.iter().find(is_a_flag),
        })
    }

    pub fn record(&self, path: &KeyPath, found: &mut Found) {
        let is_switched_off = self.value_of(&flag::SWITCHES).and_then(flag::truth) == Some(false);
        let mut fields = self.times();
        if is_switched_off || fields.is_empty() {
            return;
        }
        let is_one_of_its_times = |written: &Written| match written.field {
            Field::Since => written.text == self.start.node.to_string().trim(),
            field => matches!(field, Field::Starts | Field::Expires),
        };
        let others = Fields::new(self.entries, found.policy).of("frozen").into_iter();
        fields.extend(others.filter(|written| !is_one_of_its_times(written)));
        let label =
            self.value_of(&["name", "description"]).cloned().or_else(|| path.last_key().map(Node::text));
        fields.extend(label.and_then(|label| Written::implied(Field::Reason, &label)));
        found.period(path, self.start.key_span, fields);
    }

    /// Two times of day are a window, on the days that are named or on every day.
    fn times(&self) -> Vec<Written> {
        let hours = format!("{}-{}", self.start.node, self.end.node);
        if hours.contains(':') && Window::parse(&hours).is_ok() {
            let days = self.value_of(&DAYS).into_iter().flat_map(Node::one_or_many).map(Node::to_string);
            let window = days.chain([hours]).collect::<Vec<_>>().join(" ");
            return Vec::from_iter(Written::implied(Field::During, &Node::text(window)));
        }
        let dates = [(Field::Starts, self.start), (Field::Expires, self.end)];
        dates.into_iter().filter_map(|(field, entry)| Written::new(field, &entry.node)).collect()
    }

    fn value_of(&self, names: &[&str]) -> Option<&Node> {
        self.entries.iter().find(|entry| words::is_one_of(&entry.key, names)).map(|entry| &entry.node)
    }
}

/// The name is the mapping's own, its list's, or that of the mapping in which it has a label.
fn lies_under_a_name(path: &KeyPath, stem: &str) -> bool {
    match path {
        KeyPath::Root => is_name(stem),
        KeyPath::Index(list, _) => lies_under_a_name(list, stem),
        KeyPath::Key(parent, label) => {
            is_name(label)
                || is_name(parent.last_key().unwrap_or(stem)) && !words::has_one_of(label, &TIMES_FOR_CHANGES)
        }
    }
}
