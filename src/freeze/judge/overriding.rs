//! Break-glass: for a short, recorded time, changes may pass whatever the verdict. It lifts nothing.

use anyhow::{Result, bail};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::facts::evidence::Directory;
use crate::freeze::recognise::record::Written;
use crate::parse::value::Node;
use crate::parse::{secret, time};
use crate::policy::field::Field;
use crate::policy::settings::Policy;
use crate::sys::accounts;

const VERSION: u32 = 1;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Override {
    pub ticket: String,
    pub reason: String,
    /// Who began it.
    pub user: String,
    pub since: Timestamp,
    pub expires: Timestamp,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    factsd_override: u32,
    #[serde(rename = "override")]
    terms: Override,
}

impl Override {
    pub fn new(
        ticket: &str,
        reason: &str,
        length: SignedDuration,
        policy: &Policy,
        now: Timestamp,
    ) -> Result<Self> {
        if length > policy.max_override {
            bail!("an override may last {} at most (`max_override`)", time::spell(policy.max_override));
        }
        let required = |field: Field, text: &str| match Written::new(field, &Node::text(text)) {
            Some(written) if written.text.len() <= 4096 => {
                Ok(secret::masked_prose(&written.text).into_owned())
            }
            _ => bail!("an override needs a real `{}`, of 4,096 bytes at most", field.name()),
        };
        let (ticket, reason) = (required(Field::Ticket, ticket)?, required(Field::Reason, reason)?);
        Ok(Self { ticket, reason, user: accounts::caller(), since: now, expires: time::after(now, length) })
    }

    /// A file that cannot be read is no override, and one that claims too long is cut to the policy's limit.
    pub fn lasting(directories: &[Directory], policy: &Policy, now: Timestamp) -> Option<Self> {
        let texts = directories.iter().filter_map(|directory| directory.overriding.as_deref());
        texts
            .filter_map(|text| Self::read(text, policy))
            .find(|terms| (terms.since..terms.expires).contains(&now))
    }

    fn read(text: &str, policy: &Policy) -> Option<Self> {
        let terms = Self::from_text(text)?;
        Some(Self { expires: terms.expires.min(time::after(terms.since, policy.max_override)), ..terms })
    }

    pub fn from_text(text: &str) -> Option<Self> {
        let stored: Stored = serde_json::from_str(&secret::masked_prose(text)).ok()?;
        (stored.factsd_override == VERSION).then_some(stored.terms)
    }

    pub fn to_text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(&Stored { factsd_override: VERSION, terms: self.clone() })? + "\n")
    }

    /// `INC0000912 (disk is failing), by oncall, until 2027-01-08T14:00:00Z`
    pub fn describe(&self) -> String {
        format!("{} ({}), by {}, until {}", self.ticket, self.reason, self.user, self.expires)
    }
}
