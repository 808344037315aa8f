//! From a policy as written to a checked one. Each mistake has its place.

use compact_str::CompactString;

use super::calendar;
use super::field::Field;
use super::ignore::Ignore;
use super::mark::Mark;
use super::merge::Merge;
use super::pattern::TicketPattern;
use super::rule_name::{RuleName, Severity};
use super::schema::{References, Schemas};
use super::settings::Policy;
use super::shape::{Result, choice, duration, list, mapping, pattern, text, unknown};
use super::tickets::TicketWords;
use crate::parse::date;
use crate::parse::document::SyntaxError;
use crate::parse::text::squeeze;
use crate::parse::value::{Entry, Node, Value};

pub const KEYS: [&str; 23] = [
    "max_age",
    "max_data_age",
    "renewal_gap",
    "expiring_within",
    "max_override",
    "enforcement",
    "calendar",
    "marks",
    "owners",
    "flags",
    "not_flags",
    "facts",
    "fields",
    "required_fields",
    "ticket_pattern",
    "ticket_states",
    "ticket_columns",
    "date_order",
    "severity",
    "ignore",
    "schemas",
    "allow_unmanaged",
    "expected_holds",
];

/// The settings that say where the others are.
pub const LAYOUT_KEYS: [&str; 2] = ["hierarchy", "datadir"];

impl Policy {
    /// Reads every setting.
    pub fn read(root: &Node, references: References) -> Result<Self> {
        let mut policy = Self::read_for_verdicts(root)?;
        let setting = |key| root.get(key).filter(|node| !node.is_null());
        if let Some(node) = setting("ticket_pattern") {
            policy.ticket_pattern = Some(TicketPattern::compile(node)?);
        }
        if let Some(node) = setting("schemas") {
            policy.schemas = Schemas::compile(mapping(node, "`schemas`")?, references)?.into();
        }
        policy.ticket_words = TicketWords::read(root)?;
        Ok(policy)
    }

    /// Leaves out `schemas` and the settings for tickets. Only audits use them, and the agent has no room
    /// for their engines.
    pub fn read_for_verdicts(root: &Node) -> Result<Self> {
        let mut policy = Self::default();
        for entry in mapping(root, "a policy")? {
            let is_left_empty = entry.node.is_null() && KEYS.contains(&entry.key.as_str());
            if !is_left_empty {
                policy.set(entry)?;
            }
        }
        Ok(policy)
    }

    fn set(&mut self, entry: &Entry) -> Result<()> {
        let node = &entry.node;
        match entry.key.as_str() {
            "max_age" => self.max_age = duration(node)?,
            "max_data_age" => self.max_data_age = duration(node)?,
            "renewal_gap" => self.renewal_gap = duration(node)?,
            "expiring_within" => self.expiring_within = duration(node)?,
            "max_override" => self.max_override = duration(node)?,
            "enforcement" => self.enforcement = choice(&text(node)?, node.span, "enforcement")?,
            "calendar" => self.calendar = list(node, calendar::read_entry)?,
            "marks" => self.marks = list(node, Mark::read)?,
            "owners" => self.owners = list(node, text)?,
            "flags" => self.flags = list(node, squeezed_name)?,
            "not_flags" => self.not_flags = list(node, pattern)?,
            "facts" => {
                self.narrow(&list(node, text)?).map_err(|why| SyntaxError::new(why.to_string(), node.span))?
            }
            "fields" => self.add_field_names(node)?,
            "required_fields" => {
                self.required_fields = list(node, |name| Field::named(&text(name)?, name.span))?
            }
            "date_order" => self.date_order = Some(date_order(node)?),
            "severity" => {
                self.severity = mapping(node, "`severity`")?.iter().map(severity).collect::<Result<_>>()?
            }
            "ignore" => self.ignore = list(node, Ignore::read)?,
            "allow_unmanaged" => self.allow_unmanaged = list(node, pattern)?,
            "expected_holds" => self.expected_holds = list(node, pattern)?,
            "lookup_options" => check_lookup_options(node)?,
            "ticket_pattern" | "ticket_states" | "ticket_columns" | "schemas" => {}
            key if LAYOUT_KEYS.contains(&key) => {
                return Err(SyntaxError::new(
                    format!("`{key}` belongs in factsd.yml itself"),
                    entry.key_span,
                ));
            }
            key => return Err(unknown(key, entry.key_span, "setting", &[&KEYS[..], &LAYOUT_KEYS].concat())),
        }
        Ok(())
    }

    /// A site's names come first, so that they beat the built-in ones.
    fn add_field_names(&mut self, node: &Node) -> Result<()> {
        for entry in mapping(node, "`fields`")? {
            let field = Field::named(&entry.key, entry.key_span)?;
            let names = list(&entry.node, squeezed_name)?;
            self.fields.splice(..0, names.into_iter().map(|name| (name, field)));
        }
        Ok(())
    }
}

fn check_lookup_options(node: &Node) -> Result<()> {
    for entry in mapping(node, "`lookup_options`")? {
        if !KEYS.contains(&entry.key.as_str()) {
            return Err(unknown(&entry.key, entry.key_span, "setting", &KEYS));
        }
        if entry.key == "calendar" {
            return Err(SyntaxError::new(
                "every level adds to `calendar`, so it takes no merge",
                entry.key_span,
            ));
        }
        Merge::read(&entry.node)?;
    }
    Ok(())
}

/// A path or a glob would silently match nothing.
fn squeezed_name(node: &Node) -> Result<CompactString> {
    let name = text(node)?;
    if name.contains(['.', '*', '?', '[']) {
        return Err(SyntaxError::new(
            format!("`{name}` is a path or a glob; give the name alone"),
            node.span,
        ));
    }
    Ok(squeeze(&name))
}

fn date_order(node: &Node) -> Result<date::Order> {
    match text(node)?.to_lowercase().replace('_', "-").as_str() {
        "dmy" | "day-first" => Ok(date::Order::DayFirst),
        "mdy" | "month-first" => Ok(date::Order::MonthFirst),
        other => Err(unknown(other, node.span, "date order", &["dmy", "mdy", "day-first", "month-first"])),
    }
}

fn severity(entry: &Entry) -> Result<(RuleName, Option<Severity>)> {
    let rule = choice(&entry.key, entry.key_span, "rule")?;
    // YAML reads a bare `off` as false.
    if matches!(entry.node.value, Value::Bool(false)) {
        return Ok((rule, None));
    }
    match text(&entry.node)?.as_str() {
        "error" => Ok((rule, Some(Severity::Error))),
        "warning" => Ok((rule, Some(Severity::Warning))),
        "note" => Ok((rule, Some(Severity::Note))),
        "off" => Ok((rule, None)),
        other => Err(unknown(other, entry.node.span, "severity", &["error", "warning", "note", "off"])),
    }
}
