//! The `local_facts` module: `setup`'s local collector.

use anyhow::Result;
use serde_json::json;

use super::arguments::{Arguments, COLLECTING, JUDGING};
use super::subset;
use crate::audit::HostReport;
use crate::collect::result::Gathered;
use crate::collect::{self, Detail, Scripts};
use crate::exemption::Occasion;
use crate::report::json::FindingRecord;
use crate::snapshot::Origin;
use crate::time;
use crate::value::{Entry, Node};

pub const ARGUMENTS: &[&[&str]] =
    &[COLLECTING, JUDGING, &["filter", "gather_subset", "gather_timeout", "on_error", "audit"]];

pub fn run(arguments: &Arguments) -> Result<Node> {
    let options = arguments.collecting(Scripts::RunAll)?;
    let paths = arguments.fact_paths(options.dialect)?;
    let on_error = arguments.choice("on_error")?.unwrap_or_default();
    let filter = arguments.list("filter")?.unwrap_or_default();
    let asked = arguments.list("gather_subset")?.unwrap_or_else(|| vec!["all".into()]);
    let subset = subset::read(&asked)?;
    let policy = arguments.flag("audit")?.then(|| arguments.policy()).transpose()?;
    arguments.parsed("gather_timeout", |text| {
        text.parse::<f64>().map_err(|_| format!("`{text}` is not a number"))
    })?;

    let mut result = Node::from(json!({"changed": false}));
    let mut facts = vec![Entry::new("gather_subset", json!(asked)), Entry::new("module_setup", json!(true))];
    let mut warnings = Vec::new();
    if !subset.others.is_empty() {
        warnings.push(format!(
            "local_facts gathers only the `local` subset; use setup for {}",
            subset.others.join(", ")
        ));
    }
    if subset.has_local {
        let detail = if policy.is_some() { Detail::Full } else { Detail::Values };
        let snapshot = collect::interpret(collect::gather(&paths, &options, detail), Origin::Survey);
        if let Some(policy) = &policy {
            let (name, now) = (arguments.host_name()?, time::now());
            let mut report = HostReport::of_snapshot(&snapshot, policy, Occasion { now, tickets: None });
            report.host = Some(name.clone());
            report.settle(policy, now);
            let findings: Vec<_> =
                report.findings.iter().map(|finding| FindingRecord::new(finding, Some(&name))).collect();
            result.set("findings", json!(findings).into());
        }
        let gathered = Gathered::new(snapshot, on_error);
        warnings.extend(gathered.warnings);
        if !gathered.failures.is_empty() {
            super::fail(&mut result, format!("cannot gather local facts: {}", gathered.failures.join("; ")));
        }
        facts.insert(0, Entry::new(options.dialect.fact_key(), gathered.facts));
    }
    if result.get("failed").is_none() {
        facts.retain(|entry| subset::keeps(&filter, &entry.key));
        result.set("ansible_facts", Node::map(facts));
    }
    super::warn(&mut result, warnings);
    Ok(result)
}
