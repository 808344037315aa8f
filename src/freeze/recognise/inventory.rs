//! The freezes that are declared away from the host: in the inventory, and in the policy's calendar.

use super::blackout::{self, Blackout};
use super::doubt::DoubtKind;
use super::fields::Fields;
use super::found::Found;
use super::mark::BuiltIn;
use super::record::{Source, Written};
use super::variables::{self, Candidate};
use super::vocabulary::{self, Meaning};
use super::{flag, policy_marks};
use crate::parse::text::squeeze;
use crate::parse::value::{Entry, KeyPath, Node, Span, each_mapping};
use crate::policy::mark::{Mark, Target};
use crate::policy::settings::Policy;

/// A host's variable replaces its group's, so each variable whose name starts with this one is read.
pub const LIST: &str = "factsd_freezes";

/// Under this name a survey has the variables that each folder of playbooks gives its own plays, by folder.
/// They are null if they could not be read.
const BESIDE_PLAYBOOKS: &str = "factsd_beside_playbooks";
/// Stands for each text that no mark names, within a variable of which a mark names some key.
const NOT_RECORDED: &str = "(not recorded)";

/// What the inventory says of one host.
#[derive(Clone, Copy, Default)]
pub struct Inventory<'a> {
    /// None for a source that has no inventory.
    pub variables: Option<&'a Variables>,
    pub groups: &'a [String],
}

#[derive(Clone, Debug)]
pub enum Variables {
    All(Node),
    /// Those that a play or a survey asked for, with null for one that is not set.
    Asked(Node),
}

/// A variable or a group whose name means something.
struct Named<'a> {
    key: String,
    name: &'a str,
    value: &'a Node,
    meaning: Meaning,
    fields: Vec<Written>,
}

/// Whether a variable of this name declares a freeze of every change, under any policy.
pub fn is_about_freezes(name: &str) -> bool {
    name.starts_with(LIST) || vocabulary::mark_named(name) == Some(BuiltIn::Refusal)
}

impl<'a> Inventory<'a> {
    pub fn recognise(self, found: &mut Found) {
        self.recognise_own(found);
        for folder in self.value(BESIDE_PLAYBOOKS).map_or(&[][..], Node::entries) {
            if folder.node.is_null() {
                found.doubt(&folder.key, Span::default(), DoubtKind::UnreadableFolder);
                continue;
            }
            let (variables, mut there) =
                (Variables::Asked(folder.node.clone()), Found::new(Source::Inventory, found.policy));
            Inventory { variables: Some(&variables), groups: self.groups }.recognise_own(&mut there);
            found.add_others(there, &folder.key);
        }
    }

    fn recognise_own(self, found: &mut Found) {
        found.source = Source::Inventory;
        for entry in
            self.entries().iter().filter(|entry| entry.key.starts_with(LIST) && !entry.node.is_null())
        {
            listed(&entry.key, entry.node.one_or_many(), found);
        }
        let first = found.records.len();
        for candidate in variables::candidates(self.entries(), found.policy) {
            self.variable(&candidate, first, found);
        }
        for group in self.groups {
            self.group_or_tag(group, format!("groups.{group}"), first, found);
        }
        for mark in &found.policy.marks {
            self.mark_of_policy(mark, found);
        }
    }

    /// A variable that the policy marks, and that was not asked for when this data was taken.
    pub fn unrecorded(self, policy: &Policy) -> Option<&str> {
        let Some(Variables::Asked(asked)) = self.variables else { return None };
        let is_left_out = |name: &str| {
            name.split('.').next().and_then(|variable| asked.get(variable)).is_none()
                || asked.dig(name).and_then(Node::as_str) == Some(NOT_RECORDED)
        };
        policy.marks.iter().find_map(|mark| match &mark.target {
            Target::Variable(name) if is_left_out(name) => Some(name.as_str()),
            _ => None,
        })
    }

    fn variable(self, candidate: &Candidate<'a>, first: usize, found: &mut Found) {
        let Candidate { parent, entry, meaning } = *candidate;
        let entries = candidate.field_entries(self.entries(), found.policy);
        let fields = variables::written(&entry.key, &entries, found.policy);
        let named = Named { key: candidate.key(), name: &entry.key, value: &entry.node, meaning, fields };
        // The blackouts in a variable are found with it, whatever their labels.
        let parent_meaning =
            parent.and_then(|parent| vocabulary::of_variable(&parent.key, "", &parent.node, found.policy));
        let is_a_blackout = |variable: &Entry| {
            let path = KeyPath::Key(&KeyPath::Root, &variable.key);
            Blackout::at(&path, "", variable.node.entries(), found.policy).is_some()
        };
        match meaning {
            _ if parent.is_some_and(is_a_blackout) => {}
            _ if entry.node.is_scalar() => self.add(named, first, found),
            _ if matches!(parent_meaning, Some(Meaning::Blackouts | Meaning::Mark(_))) => {}
            _ if blackouts(&named, found) => {}
            Meaning::Mark(mark) => structured_mark(named, mark, found),
            Meaning::Tags => self.tags(&named, first, found),
            Meaning::Blackouts if blackout::is_sure_name(&entry.key) && !entry.node.items().is_empty() => {
                found.possible_mark(named.key, &entry.node)
            }
            Meaning::LooseFlag | Meaning::Blackouts | Meaning::Possible => {}
        }
    }

    fn tags(self, list: &Named, first: usize, found: &mut Found) {
        for (name, tag) in vocabulary::tags_in(list.value) {
            self.group_or_tag(&tag, format!("{}.{name}", list.key), first, found);
        }
    }

    fn group_or_tag(self, spelt: &str, key: String, first: usize, found: &mut Found) {
        let Some((name, value, meaning)) = vocabulary::of_group(spelt, found.policy) else { return };
        let fields = self.fields_of(&name, meaning, found.policy);
        self.add(Named { key, name: &name, value: &value, meaning, fields }, first, found);
    }

    /// The records from `first` on are those that other names have made.
    fn add(self, Named { key, name, value, meaning, fields }: Named, first: usize, found: &mut Found) {
        // A mark of the policy for the same variable or group gives the freeze its terms.
        let is_marked_by_policy =
            found.policy.marks.iter().any(|mark| self.key_of(mark).as_ref() == Some(&key));
        if is_marked_by_policy || value.is_null() || value.as_str() == Some("") {
            return;
        }
        let fields = match meaning {
            Meaning::Mark(mark) => match mark.freezes(value) {
                Some(true) => Written::only(mark.only_in_inventory()).into_iter().chain(fields).collect(),
                Some(false) => return,
                None => {
                    return found.doubt_about(
                        mark.only_in_inventory(),
                        key,
                        value.span,
                        DoubtKind::Unclear(value.to_json()),
                    );
                }
            },
            Meaning::Blackouts
                if blackout::is_sure_name(name) && value.as_str().is_some_and(flag::is_template) =>
            {
                return found.doubt(key, value.span, DoubtKind::Unrendered);
            }
            Meaning::LooseFlag | Meaning::Blackouts if value.as_str().is_some_and(flag::is_template) => {
                return;
            }
            Meaning::LooseFlag if fields.iter().any(Written::is_telling) => fields,
            Meaning::LooseFlag | Meaning::Possible => return found.possible_mark(key, value),
            Meaning::Blackouts | Meaning::Tags => return,
        };
        // A cloud's tag arrives both as a variable and as a group.
        let is_repeated = found.records[first..].iter().any(|record| {
            record.fields == fields
                && record.key.rsplit('.').next().is_some_and(|last| squeeze(last) == squeeze(name))
        });
        if !is_repeated {
            found.record(key, value.span, fields);
        }
    }

    fn mark_of_policy(self, mark: &Mark, found: &mut Found) {
        let (Target::Variable(name) | Target::Group(name)) = &mark.target else { return };
        if let Some(key) = self.key_of(mark) {
            let implied = mark.fields.iter().filter_map(|(field, value)| Written::implied(*field, value));
            let own = self.fields_of(name, Meaning::Possible, found.policy);
            found.record(key, Span::default(), implied.chain(own).collect());
        } else if let (Target::Variable(_), Some(value)) = (&mark.target, self.value(name))
            && policy_marks::matches(mark, value).is_none()
        {
            found.doubt(name, value.span, DoubtKind::Unclear(value.to_json()));
        }
    }

    /// The key of the freeze that this mark makes, if it matches.
    fn key_of(self, mark: &Mark) -> Option<String> {
        match &mark.target {
            Target::Variable(name) => policy_marks::matches(mark, self.value(name)?)?.then(|| name.clone()),
            Target::Group(name) => Some(format!("groups.{}", self.group(name)?)),
            Target::Key(_) => None,
        }
    }

    fn fields_of(self, name: &str, meaning: Meaning, policy: &Policy) -> Vec<Written> {
        variables::written(name, &variables::fields_among(self.entries(), name, meaning, policy), policy)
    }

    /// Ansible turns the hyphens in a group's name into underscores, or does not, by a setting.
    fn group(self, name: &str) -> Option<&'a String> {
        let wanted = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
        self.groups.iter().find(|group| group.bytes().map(wanted).eq(name.bytes().map(wanted)))
    }

    fn value(self, name: &str) -> Option<&'a Node> {
        let (Variables::All(variables) | Variables::Asked(variables)) = self.variables?;
        variables.dig(name).filter(|value| !value.is_null())
    }

    pub(super) fn entries(self) -> &'a [Entry] {
        match self.variables {
            Some(Variables::All(variables) | Variables::Asked(variables)) => variables.entries(),
            None => &[],
        }
    }
}

/// Returns whether the value has any.
fn blackouts(named: &Named, found: &mut Found) -> bool {
    let mut has_any = false;
    each_mapping(named.value, &KeyPath::Key(&KeyPath::Root, &named.key), &mut |path, mapping| {
        let Some(blackout) = Blackout::at(path, "", mapping.entries(), found.policy) else { return };
        has_any = true;
        let Some(flag) = blackout.flag else { return blackout.record(path, found) };
        let (key, fields) = (KeyPath::Key(path, &flag.key), Fields::new(mapping.entries(), found.policy));
        match flag::truth(&flag.node) {
            Some(true) => found.record(key, flag.key_span, fields.of(&flag.key)),
            Some(false) => {}
            None => found.doubt(key, flag.node.span, DoubtKind::Unclear(flag.node.to_json())),
        }
    });
    has_any
}

/// `change_freeze: {ticket: CHG1}`. A list of names is data, and a switch in the mapping speaks for it.
fn structured_mark(Named { key, value, .. }: Named, mark: BuiltIn, found: &mut Found) {
    let is_a_group = ["hosts", "children", "vars"].iter().any(|key| value.get(key).is_some());
    let holds_mappings = !value.entries().is_empty() || value.items().iter().any(Node::is_map);
    if is_a_group
        || !holds_mappings
        || value.entries().iter().any(|entry| vocabulary::is_a_switch(&entry.key))
        || !mark.is_for_a_true_value()
    {
        return;
    }
    let (fields, only) = (Fields::new(value.entries(), found.policy).of("frozen"), mark.only_in_inventory());
    if fields.iter().any(Written::is_telling) {
        found.record(key, value.span, Written::only(only).into_iter().chain(fields).collect());
    } else {
        found.doubt_about(only, key, value.span, DoubtKind::NoFlag);
    }
}

pub fn recognise_calendar(found: &mut Found) {
    listed("calendar", &found.policy.calendar, found);
}

/// Records in which `frozen` is implied.
fn listed(name: &str, items: &[Node], found: &mut Found) {
    let list = KeyPath::Key(&KeyPath::Root, name);
    for (index, item) in items.iter().enumerate() {
        let path = KeyPath::Index(&list, index);
        if !item.is_map() {
            found.doubt(path, item.span, DoubtKind::NotARecord);
            continue;
        }
        match item.get("frozen").map(|value| flag::truth(value).ok_or_else(|| value.to_json())) {
            None | Some(Ok(true)) => {
                found.record(path, item.span, Fields::new(item.entries(), found.policy).of("frozen"))
            }
            Some(Ok(false)) => {}
            Some(Err(value)) => found.doubt(
                KeyPath::Key(&path, "frozen"),
                item.get("frozen").unwrap_or(item).span,
                DoubtKind::Unclear(value),
            ),
        }
    }
}
