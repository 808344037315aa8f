//! The guard: reads a host's facts afresh, and says whether the host may be changed.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::judgement::{Exemption, Judgement, Occasion, Problem, State, Verdict, in_scope, is_named, judge};
use super::row::Row;
use crate::facts::evidence::Listing;
use crate::facts::gather::gather;
use crate::facts::interpret::interpret;
use crate::facts::options::{Detail, Options, Scripts};
use crate::facts::snapshot::{Origin, Snapshot};
use crate::parse::text::printable;
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// Of the guard's JSON. Fields are added, never renamed.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Guard {
    version: u32,
    pub verdict: Verdict,
    may_change: bool,
    /// The verdict and its grounds, in a line.
    pub msg: String,
    exemptions: Vec<Row>,
    problems: Vec<Problem>,
    /// The facts in scope.
    pub read: Vec<String>,
    #[serde(skip)]
    pub grounds: Vec<String>,
    /// The directories and facts that were asked for, and do not exist.
    #[serde(skip)]
    pub missing: Vec<String>,
}

impl Guard {
    /// Reads the directories afresh, and runs only the scripts that are in scope and trusted.
    pub fn look(host: &str, paths: &[PathBuf], options: Options, policy: &Policy, now: Timestamp) -> Self {
        let options = Options {
            scripts: Scripts::RunTrusted(policy.owners.clone()),
            only: policy.facts.clone(),
            ..options
        };
        let snapshot = interpret(gather(paths, &options, Detail::Full), Origin::Directory);
        Self::new(host, &snapshot, policy, judge(&snapshot, policy, Occasion { now, tickets: None }), now)
    }

    pub fn undecided(cause: String, now: Timestamp) -> Self {
        Self::new("", &Snapshot::default(), &Policy::default(), Judgement::unknown(cause), now)
    }

    fn new(host: &str, snapshot: &Snapshot, policy: &Policy, judgement: Judgement, now: Timestamp) -> Self {
        let verdict = judgement.verdict;
        let problems = judgement.problems.iter().map(ToString::to_string);
        let grounds: Vec<String> = judgement.exemptions.iter().map(describe).chain(problems).collect();
        let detail = match snapshot.directory_paths().join(", ") {
            _ if !grounds.is_empty() => grounds.join("; "),
            paths if snapshot.is_nowhere() => format!("no freeze is declared, since {paths} does not exist"),
            paths => format!("no freeze is declared in {paths}"),
        };
        let read = snapshot.facts.iter().filter(|fact| !fact.file.is_ignored() && in_scope(fact, policy));
        let missing = snapshot.directories.iter().filter(|directory| directory.listing == Listing::Missing);
        let absent =
            policy.facts.iter().filter(|wanted| snapshot.facts.iter().all(|fact| !is_named(fact, wanted)));
        Self {
            version: VERSION,
            verdict,
            may_change: verdict == Verdict::Clear,
            msg: printable(&format!("{}: {detail}", verdict.name())).into(),
            exemptions: Row::all(host, &judgement, now),
            problems: judgement.problems,
            read: read.map(|fact| snapshot.path(fact)).collect(),
            grounds,
            missing: missing
                .map(|directory| directory.path.to_string())
                .chain(absent.map(|name| format!("the fact `{name}`")))
                .collect(),
        }
    }
}

/// `CHG0004417 (disk move), until 2027-01-08`
fn describe(exemption: &Exemption) -> String {
    let ticket = exemption.text(Field::Ticket).unwrap_or("no ticket");
    let reason = exemption.text(Field::Reason).unwrap_or("no reason given");
    let term = match (exemption.state, exemption.expiry) {
        (State::Expired, Some(Ok(expires))) => format!("expired on {expires}"),
        (_, Some(Err(_))) => "with an expiry that cannot be read".into(),
        _ if exemption.too_old => "older than the policy allows".into(),
        (_, Some(Ok(expires))) => format!("until {expires}"),
        (_, None) => "with no expiry".into(),
    };
    let owner = exemption.text(Field::Owner).map(|owner| format!(", owner {owner}")).unwrap_or_default();
    format!("{ticket} ({reason}), {term}{owner}")
}
