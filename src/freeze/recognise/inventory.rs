//! The freezes that are declared away from the host: in the inventory, and in the policy's calendar.

use serde_json::json;

use super::doubt::DoubtKind;
use super::fields::Fields;
use super::found::Found;
use super::record::{Source, Written};
use super::{flag, policy_marks};
use crate::parse::text::squeeze;
use crate::parse::value::{Entry, KeyPath, Node, Span};
use crate::policy::field::Field;
use crate::policy::mark::{Mark, Target};
use crate::policy::settings::Policy;

/// A host's variable replaces its group's, so each variable whose name starts with this one is read.
const LIST: &str = "factsd_freezes";
const MARKS: [&str; 4] = ["patching_exempt", "patch_exempt", "no_patch", "do_not_patch"];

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

/// Whether a variable of this name declares a freeze, under any policy.
pub fn is_about_freezes(name: &str) -> bool {
    name.starts_with(LIST) || MARKS.contains(&name)
}

/// Tells the action plugins which variables to ask for.
pub fn names_to_ask_for() -> String {
    let fields: Vec<_> = Field::ALL.into_iter().flat_map(Field::names).collect();
    json!({"list": LIST, "marks": MARKS, "fields": fields}).to_string()
}

impl<'a> Inventory<'a> {
    pub fn recognise(self, found: &mut Found) {
        found.source = Source::Inventory;
        for entry in
            self.entries().iter().filter(|entry| entry.key.starts_with(LIST) && !entry.node.is_null())
        {
            listed(&entry.key, entry.node.one_or_many(), found);
        }
        for name in MARKS {
            self.built_in_mark(name, found);
        }
        for mark in &found.policy.marks {
            self.mark_of_policy(mark, found);
        }
    }

    /// A variable that the policy marks, and that was not asked for when this data was taken.
    pub fn unrecorded(self, policy: &Policy) -> Option<&str> {
        let Some(Variables::Asked(asked)) = self.variables else { return None };
        policy.marks.iter().find_map(|mark| match &mark.target {
            Target::Variable(name) if asked.get(name.split('.').next()?).is_none() => Some(name.as_str()),
            _ => None,
        })
    }

    fn built_in_mark(self, name: &str, found: &mut Found) {
        let value = self.value(name);
        let span = value.map(|value| value.span).unwrap_or_default();
        let key = match value.map(flag::truth) {
            Some(Some(true)) => name.to_owned(),
            Some(None) if value.is_some_and(|value| !value.is_list() && value.as_str() != Some("")) => {
                let written = value.map(Node::to_json).unwrap_or_default();
                return found.doubt(name, span, DoubtKind::Unclear(written));
            }
            _ => match self.group(name) {
                Some(group) => format!("groups.{group}"),
                None => return,
            },
        };
        // A mark of the policy for the same variable or group gives the freeze its terms.
        if !found.policy.marks.iter().any(|mark| self.key_of(mark).as_ref() == Some(&key)) {
            found.record(key, span, self.fields_of(name, found.policy));
        }
    }

    fn mark_of_policy(self, mark: &Mark, found: &mut Found) {
        let (Target::Variable(name) | Target::Group(name)) = &mark.target else { return };
        if let Some(key) = self.key_of(mark) {
            let implied = mark.fields.iter().filter_map(|(field, value)| Written::implied(*field, value));
            found.record(key, Span::default(), implied.chain(self.fields_of(name, found.policy)).collect());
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

    /// `no_patch_ticket` is a field of `no_patch`. A bare `owner` or `until` is some other variable.
    fn fields_of(self, name: &str, policy: &Policy) -> Vec<Written> {
        let prefix = squeeze(name);
        let own: Vec<Entry> = self
            .entries()
            .iter()
            .filter(|entry| squeeze(&entry.key).starts_with(&*prefix))
            .cloned()
            .collect();
        Fields::new(&own, policy).of(name)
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

    fn entries(self) -> &'a [Entry] {
        match self.variables {
            Some(Variables::All(variables) | Variables::Asked(variables)) => variables.entries(),
            None => &[],
        }
    }
}

pub fn recognise_calendar(found: &mut Found) {
    found.source = Source::Calendar;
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
