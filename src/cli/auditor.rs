//! Gives the modules the rules, which only the whole of factsd has.

use anyhow::Result;
use serde_json::json;

use crate::audit::host::{Depth, HostReport};
use crate::audit::unwritten;
use crate::facts::evidence::Evidence;
use crate::facts::interpret::interpret;
use crate::facts::snapshot::Origin;
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::write::writer::Draft;
use crate::history::standing;
use crate::module::arguments::Arguments;
use crate::module::auditor::Auditor;
use crate::parse::value::Node;
use crate::policy::schema::References;
use crate::policy::settings::Policy;
use crate::report::json::FindingRecord;
use crate::sources::host::Host;
use crate::sys::clock;

pub static RULES: Auditor = Auditor { findings, vet_freeze };

fn whole_policy(arguments: &Arguments) -> Result<Policy> {
    arguments.policy_read_by(|settings| Policy::read(settings, References::None))
}

pub fn findings(evidence: Evidence, arguments: &Arguments) -> Result<Node> {
    let host = Host::new(arguments.host_name()?, Ok(interpret(evidence, Origin::Survey)));
    let judged_at = JudgedAt { now: clock::now(), tickets: None };
    let policy = whole_policy(arguments)?;
    let report = HostReport::new(
        standing::without_surveys(host, &policy, judged_at.now),
        &policy,
        judged_at,
        Depth::Rules(None),
    );
    let records: Vec<_> =
        report.findings.iter().map(|finding| FindingRecord::new(finding, Some(&report.host))).collect();
    Ok(json!(records).into())
}

pub fn vet_freeze(draft: &Draft, arguments: &Arguments) -> Result<()> {
    unwritten::vet_freeze(draft, &whole_policy(arguments)?, clock::now())
}
