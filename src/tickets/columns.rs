//! The titles under which exports hold each thing.

use compact_str::CompactString;

use crate::policy::tickets::{Column, TicketWords, fold};

/// Squeezed, the likeliest first.
fn built_in(column: Column) -> &'static [&'static str] {
    match column {
        Column::Id => &[
            "number",
            "issuekey",
            "key",
            "ticket",
            "ticketid",
            "ticketnumber",
            "ticketno",
            "changenumber",
            "changeid",
            "change",
            "changerequest",
            "reference",
            "id",
            "issue",
            "issueid",
        ],
        Column::State => &["state", "status", "ticketstate", "ticketstatus", "changestate", "changestatus"],
        Column::Category => &["statuscategory"],
        Column::Resolution => &["resolution", "resolved", "resolutiondate", "closedat"],
        Column::Approval => &["approval", "approvalstate", "approvalstatus"],
        Column::ApprovedAt => {
            &["approvalset", "approvedat", "approvedon", "approvaldate", "approveddate", "dateapproved"]
        }
        Column::PlannedEnd => {
            &["enddate", "plannedenddate", "plannedend", "plannedendtime", "customfieldplannedend"]
        }
        Column::ConfigurationItem => {
            &["cmdbciname", "cmdbci", "configurationitem", "configurationitemname", "ci", "affectedci"]
        }
    }
}

/// The titles of a table's columns, or the names of a record's members.
pub struct Titles(Vec<CompactString>);

impl Titles {
    pub fn new<'a>(titles: impl IntoIterator<Item = &'a str>) -> Self {
        // A report's export puts its table's name first. In `parent.number`, the number is another ticket's.
        const TABLES: [&str; 6] =
            ["change_request.", "change_task.", "incident.", "problem.", "sc_req_item.", "task."];
        let bare =
            |title: &'a str| TABLES.iter().find_map(|table| title.strip_prefix(table)).unwrap_or(title);
        Self(titles.into_iter().map(|title| fold(bare(title.trim()))).collect())
    }

    /// Where the column is, the likeliest place first. The site's own titles beat the built-in ones.
    pub fn places<'a>(&'a self, column: Column, words: &'a TicketWords) -> impl Iterator<Item = usize> + 'a {
        let own = words.columns.iter().filter(move |(of, _)| *of == column).map(|(_, name)| name.as_str());
        let names = own.chain(built_in(column).iter().copied());
        names.filter_map(|name| self.0.iter().position(|title| title == name))
    }
}
