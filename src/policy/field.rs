//! The fields of a freeze, and the names that they go by.

/// What is written beside an exemption's flag.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Field {
    Ticket,
    Reason,
    Owner,
    Since,
    Expires,
}

impl Field {
    pub const ALL: [Self; 5] = [Self::Ticket, Self::Reason, Self::Owner, Self::Since, Self::Expires];

    /// The names that people use. The first is the one that factsd writes.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Ticket => {
                &["ticket", "change", "ticket_id", "change_id", "change_ticket", "change_request"]
            }
            Self::Reason => &["reason", "justification"],
            Self::Owner => &["owner", "requested_by"],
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
