//! The JSON that ServiceNow and Jira reply with.

use anyhow::{Result, bail};
use serde_json::Value;

use super::columns::Titles;
use super::{Cells, Export};
use crate::policy::tickets::Column;

impl Export<'_> {
    /// The pages of a long reply may follow one another.
    pub(super) fn read_replies(&mut self, text: &str) -> Result<()> {
        let mut has_more_pages = false;
        for page in serde_json::Deserializer::from_str(text).into_iter::<Value>() {
            let page = page?;
            self.read_reply(&page)?;
            has_more_pages = is_followed_by_more(&page);
        }
        if has_more_pages {
            self.partial = Some("its last page says that more follow".into());
        }
        Ok(())
    }

    fn read_reply(&mut self, reply: &Value) -> Result<()> {
        if let Some(inner) = ["result", "issues", "records"].iter().find_map(|key| reply.get(key)) {
            if let Some(message) = error_in(reply) {
                self.partial = Some(format!("it ends in the error {message}"));
            }
            return self.read_reply(inner);
        }
        match reply {
            Value::Array(records) => records.iter().try_for_each(|record| self.read_reply(record)),
            Value::Object(members) if members.is_empty() => {
                self.partial = Some("it has rows that its reader was not allowed to see".into());
                Ok(())
            }
            Value::Object(members) if members.len() == 1 && members.contains_key("__meta") => Ok(()),
            record => self.read_record(record),
        }
    }

    fn read_record(&mut self, record: &Value) -> Result<()> {
        // Jira has most members under `fields`.
        let members: Vec<_> =
            [record, &record["fields"]].into_iter().filter_map(Value::as_object).flatten().collect();
        let titles = Titles::new(members.iter().map(|(name, _)| name.as_str()));
        let member =
            |column| titles.places(column, &self.policy.ticket_words).next().map(|place| members[place].1);
        let (Some(id), Some(status)) = (member(Column::Id), member(Column::State)) else {
            return refuse(record);
        };
        let cells = Cells {
            id: shown(id),
            state: shown(status),
            code: text_of(&status["value"]),
            category: text_of(&status["statusCategory"]["key"]),
            is_resolved: record["fields"].is_object()
                && member(Column::Resolution).is_some_and(|value| !value.is_null()),
            approval: member(Column::Approval).map(raw).unwrap_or_default(),
            approved_at: member(Column::ApprovedAt).map(raw).unwrap_or_default(),
            // A reply with labels alone has display values throughout, which are in its user's zone.
            is_in_utc: record["fields"].is_object()
                || status.is_object()
                || shown(status).parse::<f64>().is_ok(),
            planned_end: member(Column::PlannedEnd).map(raw).unwrap_or_default(),
            configuration_item: member(Column::ConfigurationItem).map(shown).unwrap_or_default(),
        };
        self.add(cells);
        Ok(())
    }
}

fn refuse(record: &Value) -> Result<()> {
    if let Some(message) = error_in(record) {
        bail!("it is an error reply: {message}");
    }
    if record.get("id").is_some() && record.get("number").is_none() {
        bail!("an issue has no status; ask Jira for `fields=key,status`");
    }
    bail!("a record has no `number` or `key`, or no `state` or `status`")
}

fn error_in(reply: &Value) -> Option<&Value> {
    reply.pointer("/error/message").or_else(|| reply.pointer("/errorMessages/0"))
}

/// Jira Cloud says so outright. Data Center gives the page's place among all issues.
fn is_followed_by_more(page: &Value) -> bool {
    if let Some(is_last) = page["isLast"].as_bool() {
        return !is_last;
    }
    let listed = page["issues"].as_array().map_or(0, Vec::len) as u64;
    let end = page["startAt"].as_u64().unwrap_or(0).saturating_add(listed);
    page["nextPageToken"].is_string() || page["total"].as_u64().is_some_and(|total| end < total)
}

/// A member as people see it. It may be an object that wraps its text.
fn shown(member: &Value) -> String {
    if let Some(items) = member.as_array() {
        return items.iter().map(shown).collect::<Vec<_>>().join(", ");
    }
    text_of(["display_value", "name", "value"].iter().find_map(|key| member.get(key)).unwrap_or(member))
}

/// A member as the system stores it, which follows no user's language or way of writing dates.
fn raw(member: &Value) -> String {
    member.get("value").map_or_else(|| shown(member), text_of)
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().into(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}
