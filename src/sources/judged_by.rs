//! What a report was judged by, so that a reader can tell what it leaves out, and make it again.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::parse::time;
use crate::policy::action::Action;
use crate::policy::hierarchy::Policies;
use crate::policy::layer::Layer;
use crate::policy::level::Scope;

/// The settings that can take a freeze or a finding out of a report.
const NARROWING: [&str; 12] = [
    "max_age",
    "max_data_age",
    "renewal_gap",
    "facts",
    "not_flags",
    "required_fields",
    "severity",
    "ignore",
    "allow_unmanaged",
    "expected_holds",
    "ticket_states",
    "ticket_columns",
];

#[derive(Default, Serialize)]
pub struct JudgedBy {
    pub factsd: &'static str,
    pub as_of: Timestamp,
    /// For the hosts that no level of the hierarchy sets otherwise.
    pub max_age: String,
    pub max_data_age: String,
    pub sources: Vec<Input>,
    /// Each file that some host used.
    pub policy: Vec<PolicyFile>,
    pub scope: Scope,
    #[serde(rename = "where")]
    pub selection: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Action>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Input {
    pub kind: String,
    pub path: String,
    pub sha256: Option<String>,
}

#[derive(Serialize)]
pub struct PolicyFile {
    pub path: String,
    /// None for the command line.
    pub sha256: Option<String>,
    /// Those that narrow a report, as they are written.
    pub settings: Map<String, Value>,
}

impl JudgedBy {
    /// Call it once the hosts are judged, since only then is it known which levels they used.
    pub fn of(policies: &Policies, as_of: Timestamp) -> Self {
        Self {
            factsd: env!("CARGO_PKG_VERSION"),
            as_of,
            max_age: time::spell(policies.global.max_age),
            max_data_age: time::spell(policies.global.max_data_age),
            policy: policies.layers_in_use().iter().map(|layer| PolicyFile::of(layer)).collect(),
            scope: policies.given_scope().clone(),
            ..Self::default()
        }
    }
}

impl Input {
    pub fn new(kind: impl ToString, path: &Path, sha256: Option<impl ToString>) -> Self {
        let sha256 = sha256.map(|sha256| sha256.to_string());
        Self { kind: kind.to_string(), path: path.display().to_string(), sha256 }
    }
}

impl PolicyFile {
    fn of(layer: &Layer) -> Self {
        let narrowing = layer.root.entries().iter().filter(|entry| NARROWING.contains(&entry.key.as_str()));
        Self {
            path: layer.path.display().to_string(),
            sha256: layer.sha256.clone(),
            settings: narrowing.map(|entry| (entry.key.to_string(), entry.node.to_serde())).collect(),
        }
    }
}
