//! The fields of a freeze, and the names that they go by.

use serde::{Deserialize, Serialize};

use super::shape::{Result, unknown};
use crate::parse::value::Span;

/// What is written beside a freeze's flag.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Ticket,
    Reason,
    Owner,
    Approver,
    Since,
    Starts,
    Expires,
    Only,
    During,
    Except,
    /// For the dates and windows that name none.
    Timezone,
    /// When its age counts from, where `since` and `starts` do not show that.
    InForceSince,
    /// The ticket whose freeze ends when this one starts.
    TakesOverFrom,
    /// When it was written under its present ticket, if its `since` is that of an earlier one.
    RenewedAt,
}

impl Field {
    pub const ALL: [Self; 14] = [
        Self::Ticket,
        Self::Reason,
        Self::Owner,
        Self::Approver,
        Self::Since,
        Self::Starts,
        Self::Expires,
        Self::Only,
        Self::During,
        Self::Except,
        Self::Timezone,
        Self::InForceSince,
        Self::TakesOverFrom,
        Self::RenewedAt,
    ];

    pub(super) fn named(name: &str, span: Span) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|field| field.names().contains(&name));
        found.ok_or_else(|| unknown(name, span, "field", &Self::ALL.map(Self::name)))
    }

    /// Whether it lets changes through that the freeze would otherwise block.
    pub fn narrows(self) -> bool {
        matches!(self, Self::Starts | Self::Only | Self::During | Self::Except)
    }

    /// The names that people use. The first is the one that factsd writes.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Ticket => {
                &["ticket", "change", "ticket_id", "change_id", "change_ticket", "change_request"]
            }
            Self::Reason => &["reason", "justification"],
            Self::Owner => &["owner", "requested_by"],
            Self::Approver => &["approver", "approved_by"],
            Self::Starts => &["starts"],
            Self::Only => &["only"],
            Self::During => &["during"],
            Self::Except => &["except"],
            Self::Timezone => &["timezone", "tz"],
            Self::InForceSince => &["in_force_since"],
            Self::TakesOverFrom => &["takes_over_from"],
            Self::RenewedAt => &["renewed_at"],
            Self::Since => &["since", "start_date", "valid_from"],
            Self::Expires => &[
                "expires",
                "expiry",
                "until",
                "valid_until",
                "expiration_date",
                "expiration",
                "expiry_date",
                "expires_at",
                "expires_on",
                "end_date",
            ],
        }
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }
}
