//! The freezes that a repository declares itself: in its inventory, and in the policy's calendar.

use super::{Review, at_place};
use crate::facts::snapshot::Snapshot;
use crate::freeze::judge::judgement::{Judgement, judge};
use crate::freeze::recognise::inventory::{Inventory, Variables};
use crate::freeze::recognise::record::Source;
use crate::parse::lines::Lines;
use crate::parse::value::Node;
use crate::policy::layer::Layer;
use crate::policy::rule_name::RuleName;
use crate::policy::settings::Policy;
use crate::repo::document::Place;
use crate::repo::inventory::variable_sets;
use crate::rules::check::check;
use crate::rules::finding::Finding;
use crate::rules::rule::Context;

/// The calendar is reviewed with the policy, so it needs no ticket and may last long.
const OF_THE_CALENDAR: [RuleName; 3] =
    [RuleName::ExpiredFreeze, RuleName::InvalidExpiry, RuleName::UnclearFlag];

impl Review<'_> {
    /// Returns whether there are any.
    pub(super) fn check_declared_freezes(&self, found: &mut Vec<Finding>) -> bool {
        let mut has_any = false;
        for document in &self.repository.tree.documents {
            for variables in variable_sets(document, self.policy) {
                let start = variables.entries().first().map(|entry| entry.node.span).unwrap_or_default();
                let (findings, has_freezes) = self.check_variables(variables);
                has_any |= has_freezes;
                for finding in findings {
                    let span = finding.span.unwrap_or(start);
                    // Only a play can tell what a template gives.
                    if !span.slice(&document.text).contains("{{") {
                        found.push(at_place(finding, &Place { document: document.clone(), span }));
                    }
                }
            }
        }
        for (layer, own) in self.layers.iter().filter(|(_, own)| !own.calendar.is_empty()) {
            has_any = true;
            found.extend(self.check_calendar(layer, own));
        }
        has_any
    }

    fn check_variables(&self, variables: Node) -> (Vec<Finding>, bool) {
        let variables = Variables::All(variables);
        let inventory = Inventory { variables: Some(&variables), groups: &[] };
        let mut judgement = judge(&Snapshot::default(), inventory, self.policy, self.judged_at);
        judgement.doubts.retain(|doubt| doubt.source == Source::Inventory);
        let mut findings = self.check_judgement(&judgement);
        // A mark's fields are variables of their own, which another file may set.
        let is_listed =
            |finding: &Finding| finding.key.as_ref().is_some_and(|key| key.starts_with("factsd_freezes"));
        findings.retain(|finding| finding.rule != RuleName::IncompleteFreeze || is_listed(finding));
        (findings, !judgement.exemptions.is_empty())
    }

    fn check_calendar(&self, layer: &Layer, own: &Policy) -> Vec<Finding> {
        let policy = Policy { calendar: own.calendar.clone(), ..self.policy.clone() };
        let mut judgement = judge(&Snapshot::default(), Inventory::default(), &policy, self.judged_at);
        judgement.exemptions = judgement.calendar.to_vec();
        let mut findings = self.check_judgement(&judgement);
        findings.retain(|finding| OF_THE_CALENDAR.contains(&finding.rule));

        let here = std::env::current_dir().unwrap_or_default();
        let path = layer.path.strip_prefix(&here).unwrap_or(&layer.path).display().to_string();
        let lines = Lines::new(&layer.text);
        let place = |finding: Finding| {
            let span = finding.span.unwrap_or_default();
            Finding { path: path.clone(), ..finding }.at(&lines, span)
        };
        findings.into_iter().map(place).collect()
    }

    fn check_judgement(&self, judgement: &Judgement) -> Vec<Finding> {
        check(&Snapshot::default(), self.policy, self.judged_at, judgement, Context::default())
    }
}
