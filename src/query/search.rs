//! Asks a query of every host of a fleet.

use anyhow::{Result, bail};
use serde_json::json;

use super::expression::{Candidate, Exclusion, Found, OfPackages, Query};
use crate::freeze::judge::exemption::Exemption;
use crate::history::observation::Observation;
use crate::history::standing::Standings;
use crate::parse::text::count;
use crate::parse::value::Node;
use crate::policy::field::Field;
use crate::policy::settings::Policy;
use crate::sources::unknown::Cause;

pub struct Search<'a> {
    pub query: Query,
    /// The keys whose values are wanted.
    pub show: &'a [String],
    pub standings: Standings<'a>,
}

#[derive(Default)]
pub struct Results {
    pub matches: Vec<Match>,
    /// The hosts for which the query has no answer.
    pub unknown: Vec<String>,
    pub warnings: Vec<String>,
}

pub struct Match {
    pub host: String,
    /// One for each key to show.
    pub shown: Vec<Shown>,
}

pub enum Shown {
    Value(Node),
    Nothing,
    Unknown,
}

/// What one host has to say.
struct Answer {
    matches: Option<bool>,
    host: Match,
    /// For each of the query's exclusions, whether this host has that group or key.
    has_excluded: Vec<bool>,
    warning: Option<String>,
    /// Why its data may no longer hold.
    outdated: Option<Cause>,
}

impl Search<'_> {
    pub fn run(&self) -> Result<Results> {
        let exclusions = self.query.exclusions(false);
        let mut is_met = vec![false; exclusions.len()];
        let mut results = Results::default();
        let mut outdated = Vec::new();
        let of_the_sources = self.standings.each(
            |standing, policy| self.ask(standing.observation, policy, &exclusions),
            |answer| {
                for (is_met, has) in is_met.iter_mut().zip(answer.has_excluded) {
                    *is_met |= has;
                }
                results.warnings.extend(answer.warning);
                outdated.extend(answer.outdated.map(|cause| format!("{}: {cause}", answer.host.host)));
                match answer.matches {
                    Some(true) => results.matches.push(answer.host),
                    Some(false) => {}
                    None => results.unknown.push(answer.host.host),
                }
                Ok(())
            },
        )?;

        results
            .warnings
            .extend(of_the_sources.unknown.iter().map(ToString::to_string).chain(of_the_sources.warnings));
        if let Some(first) = outdated.first() {
            let hosts = count(outdated.len(), "host");
            results.warnings.push(format!("the answer may no longer hold for {hosts}, such as {first}"));
        }
        if results.matches.is_empty() {
            return Ok(results);
        }
        for (exclusion, _) in exclusions.iter().zip(is_met).filter(|(_, is_met)| !is_met) {
            match exclusion {
                Exclusion::Group(group) => {
                    bail!("no host is in the group `{group}`, so leaving it out would leave out nothing")
                }
                // A fleet with no freeze has no such key either, so this is no error.
                Exclusion::Key(key) => {
                    results.warnings.push(format!("no host has `{key}`, so that term leaves none out"))
                }
            }
        }
        Ok(results)
    }

    fn ask(
        &self,
        Observation { mut host, mut judgement, .. }: Observation,
        policy: &Policy,
        exclusions: &[Exclusion],
    ) -> Answer {
        // A directory with no facts is likelier the wrong path than a host to act on.
        let warning = host.snapshot.as_ref().ok().and_then(|snapshot| snapshot.absence().next());
        if let Some(cause) = &warning {
            host.snapshot = Err(cause.clone().into());
            judgement.mark_unseen(cause);
        }
        let candidate = Candidate::new(&host, &judgement, policy);
        Answer {
            matches: self.query.matches(&candidate),
            host: Match {
                host: host.name.clone(),
                shown: self.show.iter().map(|key| show(&candidate, key)).collect(),
            },
            has_excluded: exclusions.iter().map(|exclusion| candidate.has(exclusion)).collect(),
            warning,
            outdated: host.outdated(self.standings.fleet.as_of, policy),
        }
    }
}

fn show(candidate: &Candidate, key: &str) -> Shown {
    let of_each = |part: fn(&Exemption) -> Option<&str>| {
        let parts: Vec<&str> = candidate.judgement.exemptions.iter().filter_map(part).collect();
        if !parts.is_empty() {
            Shown::Value(Node::text(parts.join(", ")))
        } else if candidate.judgement.problems.is_empty() {
            Shown::Nothing
        } else {
            Shown::Unknown
        }
    };
    if let Some(subject) = OfPackages::named(key) {
        return subject.value(candidate.host).map_or(Shown::Unknown, Shown::Value);
    }
    match key {
        "@verdict" => Shown::Value(Node::text(candidate.judgement.verdict().name())),
        "@state" => of_each(|freeze| Some(freeze.state.name())),
        "@owner" => of_each(|freeze| freeze.text(Field::Owner)),
        "@ticket" => of_each(|freeze| freeze.text(Field::Ticket)),
        "@group" => Shown::Value(json!(candidate.host.groups).into()),
        _ => match candidate.find(key) {
            Found::Value(value) => Shown::Value(value.clone()),
            Found::Nothing => Shown::Nothing,
            Found::Unknown => Shown::Unknown,
        },
    }
}
