//! The real binary, driven as a user drives it. What needs root or another program is in `tests/real`.
//!
//! Each file in a directory here has the path of the source that it tests most.

mod architecture;
mod released;
mod sandbox;
mod surveyor;
mod transcripts;

mod audit {
    mod lint;
}
mod cli {
    mod init;
    mod output;
}
mod effects {
    mod table;
}
mod facts {
    mod dialect;
    mod fault;
    mod gather;
    mod sharing;
}
mod freeze {
    mod judge {
        mod judgement;
        mod outlook;
        mod terms;
    }
    mod recognise {
        mod inventory;
        mod marks;
    }
    mod write {
        mod exception_file;
        mod overriding;
        mod revision;
        mod thawing;
        mod writer;
    }
}
mod history {
    mod breaches;
    mod diff;
    mod holds;
    mod journal;
    mod months;
    mod periods;
    mod span;
    mod standing;
    mod timeline;
}
mod packages {
    mod dnf_holds;
    mod log;
    mod reading;
}
mod parse {
    mod secret;
}
mod policy {
    mod hierarchy;
}
mod query {
    mod expression;
    mod host_filter;
}
mod repo {
    mod play;
}
mod report {
    mod by_ticket;
    mod grouped;
    mod judged_by;
    mod owner_pages;
    mod tables;
    mod ticket_ids;
}
mod rules {
    mod approvals;
    mod check;
    mod exemptions;
}
mod sources {
    mod fleet;
    mod store;
}
mod survey {
    mod chain;
    mod reader;
    mod series;
}
mod tickets {
    mod table;
}
