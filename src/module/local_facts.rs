//! The `local_facts` module: `setup`'s local collector.

use anyhow::{Result, bail};
use serde_json::json;

use super::arguments::{Arguments, COLLECTING, JUDGING};
use super::auditor::Auditor;
use super::reply::Reply;
use super::{distribution, masking, subset};
use crate::facts::evidence::Evidence;
use crate::facts::gather::gather;
use crate::facts::gathered::Gathered;
use crate::facts::interpret::interpret;
use crate::facts::options::{Detail, Scripts};
use crate::facts::snapshot::Origin;
use crate::parse::value::{Entry, Node};
use crate::sys::clock;

const OWN: &[&str] = &["filter", "gather_subset", "gather_timeout", "on_error", "audit"];

pub fn run(arguments: &Arguments, auditor: Option<&Auditor>) -> Result<Reply> {
    arguments.refuse_unknown("local_facts", &[COLLECTING, JUDGING, OWN])?;
    let options = arguments.collecting(Scripts::RunAll)?;
    let paths = arguments.fact_paths(options.dialect)?;
    let on_error = arguments.choice("on_error")?.unwrap_or_default();
    let filter = arguments.list("filter")?.unwrap_or_default();
    let asked = arguments.list("gather_subset")?.unwrap_or_else(|| vec!["all".into()]);
    let subset = subset::read(&asked)?;
    let audits = arguments.flag("audit")?;
    // It is checked as in `setup`, and then has no effect on local facts, as in `setup`.
    arguments.parsed("gather_timeout", |text| {
        text.parse::<f64>().map_err(|_| format!("`{text}` is not a number"))
    })?;

    let mut reply = Reply::new(json!({"changed": false}));
    let mut facts = Vec::new();
    let mut warnings = Vec::new();
    if !subset.others.is_empty() {
        let others = subset.others.join(", ");
        warnings.push(format!("local_facts gathers only the `local` subset; use setup for {others}"));
    }
    if subset.has_local {
        let evidence = gather(&paths, &options, if audits { Detail::Full } else { Detail::Values });
        if audits {
            add_audit(&mut reply, &evidence, arguments, auditor)?;
        }
        let gathered = Gathered::new(interpret(evidence, Origin::Survey), on_error);
        warnings.extend(gathered.warnings);
        if !gathered.failures.is_empty() {
            reply.fail(format!("cannot gather local facts: {}", gathered.failures.join("; ")));
        }
        facts.push(Entry::new(options.dialect.descriptor().fact_key, gathered.facts));
    }
    if !reply.has_failed() {
        facts.extend([Entry::new("gather_subset", json!(asked)), Entry::new("module_setup", json!(true))]);
        facts.retain(|entry| subset::keeps(&filter, &entry.key));
        reply.set("ansible_facts", Node::map(facts));
    }
    if let Some(recalled) = distribution::recall(arguments)? {
        reply.set("distribution", recalled);
    }
    reply.warn(warnings);
    Ok(reply)
}

fn add_audit(
    reply: &mut Reply,
    evidence: &Evidence,
    arguments: &Arguments,
    auditor: Option<&Auditor>,
) -> Result<()> {
    match auditor {
        Some(auditor) => reply.set("findings", (auditor.findings)(evidence.clone(), arguments)?),
        None if arguments.controller_audits()? => {
            let mut evidence = evidence.clone();
            masking::forget_other_files(&mut evidence, &arguments.policy()?, clock::now());
            reply.set("evidence", json!(evidence));
        }
        None => bail!("factsd-agent has no rules; for `audit`, use the collection or factsd itself"),
    }
    Ok(())
}
