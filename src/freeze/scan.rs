//! Finds, in one fact, the flags that are true and whatever looks like a botched attempt at one.

use std::cell::LazyCell;

use super::flag::{self, Name};
use crate::facts::snapshot::{Fact, Origin};
use crate::parse::document::Limits;
use crate::parse::fact::Syntax;
use crate::parse::json;
use crate::parse::text::brief;
use crate::parse::value::{Entry, KeyPath, Node, Span, is_within};
use crate::policy::field::Field;
use crate::policy::settings::Policy;

pub struct TrueFlag<'a> {
    pub key: String,
    pub name: &'a str,
    pub span: Span,
    pub beside: &'a [Entry],
}

#[derive(Clone, Debug)]
pub struct Doubt {
    /// An index into the snapshot's facts.
    pub fact: usize,
    pub key: String,
    pub span: Span,
    pub kind: DoubtKind,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum DoubtKind {
    /// With the flag that it is near.
    Misspelt(String),
    /// With the value, as JSON.
    Unclear(String),
    NoFlag,
    /// With the flag, which is inside a value or on a line that is dropped.
    Buried(String),
    Repeated,
    /// With the file that wins.
    Overridden(String),
    /// A store's `{}`, which is also what `setup` makes of a file that it cannot read.
    Hollow,
}

impl DoubtKind {
    /// Whether the key's value is not the only one that was written for it.
    pub fn hides_a_value(&self) -> bool {
        matches!(self, Self::Repeated | Self::Overridden(_))
    }
}

impl Doubt {
    pub fn message(&self) -> String {
        let key = &self.key;
        match &self.kind {
            DoubtKind::Misspelt(flag) => format!("`{key}` looks like a misspelt `{flag}`"),
            DoubtKind::Unclear(value) => {
                format!("the flag `{key}` is neither true nor false: {}", brief(value))
            }
            DoubtKind::NoFlag => format!("`{key}` looks like a freeze, but has no flag"),
            DoubtKind::Buried(flag) => format!("`{flag}` is written in `{key}`, but is not read as a key"),
            DoubtKind::Repeated => format!("`{key}` is written twice, and the later one hides a flag"),
            DoubtKind::Overridden(by) => format!("the freeze `{key}` is overridden by {by}"),
            DoubtKind::Hollow => {
                format!("`{key}` is `{{}}`, which may stand for an empty or unreadable file")
            }
        }
    }
}

pub struct Scan<'a> {
    pub flags: Vec<TrueFlag<'a>>,
    pub doubts: Vec<Doubt>,
    fact: usize,
    policy: &'a Policy,
}

pub fn scan<'a>(index: usize, fact: &'a Fact, origin: Origin, policy: &'a Policy) -> Scan<'a> {
    let mut scan = Scan::new(index, policy);
    let Some(value) = &fact.value else { return scan };
    let root = fact.root();
    let decided = match &fact.name {
        Some(name) if value.is_scalar() => scan.scalar(name, value.span, value, &[], &KeyPath::Root),
        _ => scan.inside(value, &root),
    };
    if !decided && flag::is_freeze_file(fact.file.stem(), policy) && !flag::is_plain_data(&root, policy) {
        let key = || fact.name.as_deref().unwrap_or(fact.file.stem());
        let mut mappings = std::iter::once(value)
            .chain(value.entries().iter().map(|entry| &entry.node))
            .chain(value.items());
        if let Some(span) = mappings.find_map(|mapping| scan.freeze_field(mapping.entries(), "")) {
            scan.doubt(key(), span, DoubtKind::NoFlag);
        } else if speaks_of_a_freeze(value)
            || holds_a_true_state(value)
            || value.is_scalar() && flag::truth(value) != Some(false)
        {
            scan.doubt(key(), value.span, DoubtKind::NoFlag);
        } else if origin == Origin::Store && value.is_map() && value.entries().is_empty() {
            scan.doubt(key(), Span::default(), DoubtKind::Hollow);
        }
    }
    if fact.name.is_none() && fact.syntax == Syntax::Ini {
        let text = fact.file.text();
        for line in text.lines().filter(|line| !line.trim_end_matches('=').contains('=')) {
            // Facter drops `frozen=` too, which is how an unset shell variable comes out.
            let filled = line.strip_suffix('=').map_or(line.into(), |name| format!("{name}=true"));
            if let Some(flag) = declared_flag(&filled, &root, policy) {
                scan.doubt(&fact.file.name, Span::of(line, text), DoubtKind::Buried(flag.into()));
            }
        }
    }
    for lost in &fact.overridden {
        for flag in scan.flags.extract_if(.., |flag| is_within(&flag.key, &lost.key)).collect::<Vec<_>>() {
            scan.doubt(flag.key, flag.span, DoubtKind::Overridden(lost.by.clone()));
        }
    }
    for repeat in &fact.repeats {
        let path = KeyPath::Key(&root, &repeat.path);
        let lost = &repeat.lost;
        let is_flag = lost.node.is_scalar() && flag::classify(&lost.key, policy) == Name::Flag;
        if is_flag && !flag::is_plain_data(&path, policy) || holds_a_freeze(&lost.node, &path, policy) {
            scan.doubt(path, repeat.again, DoubtKind::Repeated);
        }
    }
    scan
}

/// Whether anything in the value is a true or doubtful flag.
pub fn holds_a_freeze(value: &Node, path: &KeyPath, policy: &Policy) -> bool {
    let mut scan = Scan::new(0, policy);
    scan.inside(value, path);
    !scan.flags.is_empty() || !scan.doubts.is_empty()
}

impl<'a> Scan<'a> {
    fn new(fact: usize, policy: &'a Policy) -> Self {
        Self { flags: Vec::new(), doubts: Vec::new(), fact, policy }
    }

    fn doubt(&mut self, key: impl ToString, span: Span, kind: DoubtKind) {
        self.doubts.push(Doubt { fact: self.fact, key: key.to_string(), span, kind });
    }

    /// Returns whether the value holds a flag, be it true, false or doubtful.
    fn inside(&mut self, value: &'a Node, path: &KeyPath) -> bool {
        let mut decided = false;
        for (index, item) in value.items().iter().enumerate() {
            decided |= self.inside(item, &KeyPath::Index(path, index));
        }
        let entries = value.entries();
        let before = self.flags.len();
        for entry in entries.iter().filter(|entry| entry.node.is_scalar()) {
            decided |= self.scalar(&entry.key, entry.key_span, &entry.node, entries, path);
        }
        // However many of its flags are true, a mapping is one exemption. Dotted names stand for mappings.
        if self.flags.len() > before + 1 {
            let (own, mut groups) = (self.flags.split_off(before), std::collections::HashSet::new());
            self.flags.extend(
                own.into_iter()
                    .filter(|flag| groups.insert(flag.name.rsplit_once('.').map(|(group, _)| group))),
            );
        }
        for entry in entries.iter().filter(|entry| !entry.node.is_scalar()) {
            let path = KeyPath::Key(path, &entry.key);
            if self.inside(&entry.node, &path) {
                decided = true;
            } else if flag::classify(&entry.key, self.policy) != Name::Other
                && (self.freeze_field(entry.node.entries(), &entry.key).is_some()
                    || holds_a_true_state(&entry.node)
                        && flag::classify(&entry.key, self.policy) == Name::Flag)
                && !flag::is_plain_data(&path, self.policy)
            {
                self.doubt(path, entry.key_span, DoubtKind::NoFlag);
                decided = true;
            }
        }
        let has_terms = LazyCell::new(|| {
            let mut fields = entries.iter().filter_map(|entry| flag::field(&entry.key, "", self.policy));
            fields.any(|field| matches!(field, Field::Ticket | Field::Expires))
        });
        let says_frozen = |entry: &&Entry| match entry.node.as_str() {
            Some(text) if !text.is_empty() && flag::is_flag_and_expiry(&entry.key, self.policy) => true,
            Some(text) if text.eq_ignore_ascii_case("frozen") => *has_terms,
            _ => flag::is_flag_reworded(&entry.key) && flag::truth(&entry.node) == Some(true) && *has_terms,
        };
        if !decided
            && let Some(entry) = entries
                .iter()
                .filter(says_frozen)
                .find(|entry| !flag::is_plain_data(&KeyPath::Key(path, &entry.key), self.policy))
        {
            self.doubt(KeyPath::Key(path, &entry.key), entry.key_span, DoubtKind::NoFlag);
            return true;
        }
        decided
    }

    fn scalar(
        &mut self,
        name: &'a str,
        name_span: Span,
        value: &Node,
        beside: &'a [Entry],
        parent: &KeyPath,
    ) -> bool {
        let path = KeyPath::Key(parent, name);
        let class = flag::classify(name, self.policy);
        if class == Name::Other {
            let buried = value.as_str().and_then(|text| buried_flag(text, &path, self.policy));
            return buried.map(|flag| self.doubt(path, value.span, DoubtKind::Buried(flag))).is_some();
        } else if flag::is_plain_data(&path, self.policy) {
            return false;
        }
        match (class, flag::truth(value)) {
            // `"breeze": "dark"` is one edit from a flag, and nothing else about it suggests one.
            (Name::Near(_), None)
                if self.freeze_field(beside, name).is_none() && !starts_like_a_boolean(value) =>
            {
                return false;
            }
            (Name::Near(flag), _) => self.doubt(path, name_span, DoubtKind::Misspelt(flag.into())),
            (_, None) => self.doubt(path, value.span, DoubtKind::Unclear(value.to_json())),
            (_, Some(true)) => {
                self.flags.push(TrueFlag { key: path.to_string(), name, span: name_span, beside })
            }
            (_, Some(false)) => {}
        }
        true
    }

    /// The first of the entries that belongs in an exemption.
    fn freeze_field(&self, entries: &[Entry], flag: &str) -> Option<Span> {
        let is_switch = |key: &str| key.eq_ignore_ascii_case("enabled") || key.eq_ignore_ascii_case("active");
        let belongs =
            |entry: &&Entry| is_switch(&entry.key) || flag::field(&entry.key, flag, self.policy).is_some();
        entries.iter().find(belongs).map(|entry| entry.key_span)
    }
}

/// The flag that a line such as `frozen = true` or `frozen: yes` sets to true.
fn declared_flag<'a>(line: &'a str, path: &KeyPath, policy: &Policy) -> Option<&'a str> {
    let (name, value) = line.split_once(['=', ':']).map(|(name, value)| (name.trim(), value.trim()))?;
    let is_flag = !name.contains(' ') && flag::classify(name, policy) == Name::Flag;
    let is_true = flag::truth(&Node::text(value)) == Some(true);
    (is_flag && is_true && !flag::is_plain_data(&KeyPath::Key(path, name), policy)).then_some(name)
}

/// A flag inside text: an INI option that an indent joined to the one above, or JSON that was encoded twice.
fn buried_flag(text: &str, path: &KeyPath, policy: &Policy) -> Option<String> {
    if !text.starts_with('{') {
        let (_, later) = text.split_once('\n')?;
        return later.lines().find_map(|line| declared_flag(line, path, policy)).map(String::from);
    }
    let inner = json::parse(text, Limits::default().depth).ok()?.root;
    let mut scan = Scan::new(0, policy);
    scan.inside(&inner, path);
    scan.flags.first().map(|flag| flag.name.into())
}

/// `{"value": true}`, `{"state": "on"}`.
fn holds_a_true_state(mapping: &Node) -> bool {
    ["value", "state", "status"]
        .iter()
        .filter_map(|key| mapping.get(key))
        .any(|node| flag::truth(node) == Some(true))
}

/// `"true"` in quotes, or with a comment after it, as INI gives them.
fn starts_like_a_boolean(value: &Node) -> bool {
    let mut words = value.as_str().unwrap_or_default().split(|character: char| !character.is_alphanumeric());
    words.find(|word| !word.is_empty()).and_then(flag::boolean_word).is_some()
}

/// `"freeze_enabled": true`, `"frozen": {"value": true}`, `"state": "frozen"`, or JSON that was encoded twice.
fn speaks_of_a_freeze(value: &Node) -> bool {
    let is_true = |node: &Node| flag::truth(node) == Some(true);
    let is_switched_on = |entry: &Entry| {
        flag::starts_with_a_word(&entry.key) && !entry.node.is_list() && entry.node.any(&is_true)
    };
    let says_so = |text: &str| text.eq_ignore_ascii_case("frozen") || text.contains("\"frozen\"");
    value.any(&|node| node.entries().iter().any(is_switched_on) || node.as_str().is_some_and(says_so))
}
