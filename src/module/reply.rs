//! A module's result.

use serde_json::json;

use crate::parse::value::{Node, Value};

pub struct Reply(Node);

impl Reply {
    pub fn new(fields: impl Into<Node>) -> Self {
        Self(fields.into())
    }

    pub fn failure(error: &anyhow::Error) -> Self {
        let mut reply = Self::new(json!({"changed": false}));
        reply.fail(format!("{error:#}"));
        reply
    }

    pub fn set(&mut self, key: &str, value: impl Into<Node>) {
        self.0.set(key, value.into());
    }

    pub fn fail(&mut self, message: String) {
        self.set("failed", Value::Bool(true));
        self.set("msg", Node::text(message));
    }

    pub fn warn(&mut self, warnings: Vec<String>) {
        if !warnings.is_empty() {
            self.set("warnings", json!(warnings));
        }
    }

    pub fn has_failed(&self) -> bool {
        self.0.get("failed").is_some()
    }

    pub fn into_node(self) -> Node {
        self.0
    }

    pub fn to_json(&self) -> String {
        self.0.to_json()
    }
}
