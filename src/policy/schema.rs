//! The JSON Schema of each fact that has one.

use boon::{Compiler, ErrorKind, FileLoader, SchemaIndex, UrlLoader, ValidationError};

use super::layer::Layer;
use crate::parse::document::SyntaxError;
use crate::parse::value::{Entry, Node};

/// Whether a schema may name files. One that reaches a host from the controller may not.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum References {
    Files,
    None,
}

#[derive(Default)]
pub struct Schemas {
    compiled: boon::Schemas,
    by_fact: Vec<(String, SchemaIndex)>,
}

pub struct Violation {
    /// The keys and indexes that lead to the value at fault.
    pub steps: Vec<String>,
    /// Says what the schema wants, never what the value is.
    pub message: String,
    /// False where the keys, or the number of items, are at fault.
    pub is_of_the_value: bool,
}

struct Loader(References);

impl UrlLoader for Loader {
    fn load(&self, url: &str) -> Result<serde_json::Value, Box<dyn std::error::Error>> {
        match url.strip_prefix("file://") {
            Some(path) if self.0 == References::Files && !path.ends_with(".json") => {
                Ok(Layer::open(path.as_ref())?.root.to_serde())
            }
            Some(_) if self.0 == References::Files => FileLoader.load(url),
            _ => Err("only local files can be referred to, and none from a module".into()),
        }
    }
}

impl Schemas {
    /// Each entry is a schema, or the absolute path of one.
    pub(super) fn compile(entries: &[Entry], references: References) -> Result<Self, SyntaxError> {
        let mut schemas = Self::default();
        if entries.is_empty() {
            return Ok(schemas);
        }
        let mut compiler = Compiler::new();
        compiler.enable_format_assertions();
        compiler.use_loader(Box::new(Loader(references)));
        for (index, entry) in entries.iter().enumerate() {
            let mistake = |why: String| {
                SyntaxError::new(format!("bad schema for `{}`: {why}", entry.key), entry.node.span)
            };
            if entry.key.contains(['*', '?']) {
                return Err(mistake("give the name of one fact, not a glob".into()));
            }
            let (location, schema) = match entry.node.as_str() {
                Some(path) if references == References::Files => {
                    let file = Layer::open(path.as_ref()).map_err(|error| mistake(format!("{error:#}")))?;
                    (format!("{path}.{index}"), file.root.to_serde())
                }
                _ => (format!("/policy/schema-{index}"), entry.node.to_serde()),
            };
            let refusal = |error: boon::CompileError| {
                mistake(format!("{error:#}").split_whitespace().collect::<Vec<_>>().join(" "))
            };
            compiler.add_resource(&location, schema).map_err(refusal)?;
            let compiled = compiler.compile(&location, &mut schemas.compiled).map_err(refusal)?;
            schemas.by_fact.push((entry.key.trim_end_matches(".fact").to_owned(), compiled));
        }
        Ok(schemas)
    }

    pub fn is_empty(&self) -> bool {
        self.by_fact.is_empty()
    }

    pub fn check(&self, fact: &str, value: &Node) -> Vec<Violation> {
        let mut violations = Vec::new();
        for (_, schema) in self.by_fact.iter().filter(|(name, _)| name == fact) {
            if let Err(error) = self.compiled.validate(&value.to_serde(), *schema) {
                flatten(&error, &mut violations);
            }
        }
        violations
    }
}

fn flatten(error: &ValidationError, violations: &mut Vec<Violation>) {
    let step = |token: &boon::InstanceToken| match token {
        boon::InstanceToken::Prop(key) => key.to_string(),
        boon::InstanceToken::Item(index) => index.to_string(),
    };
    let steps: Vec<String> = error.instance_location.tokens.iter().map(step).collect();
    let message = match &error.kind {
        ErrorKind::AnyOf | ErrorKind::OneOf(None) => "it fits none of the schema's alternatives".into(),
        _ if !error.causes.is_empty() => {
            for cause in &error.causes {
                flatten(cause, violations);
            }
            return;
        }
        ErrorKind::AdditionalProperties { got } => {
            for key in got {
                let steps = steps.iter().cloned().chain([key.to_string()]).collect();
                violations.push(Violation {
                    steps,
                    message: "the key is not allowed".into(),
                    is_of_the_value: false,
                });
            }
            return;
        }
        ErrorKind::Pattern { want, .. } => format!("it must match `{want}`"),
        ErrorKind::Format { want, .. } => format!("it must have the format `{want}`"),
        ErrorKind::Minimum { want, .. } => format!("it must be at least {want}"),
        ErrorKind::Maximum { want, .. } => format!("it must be at most {want}"),
        ErrorKind::ExclusiveMinimum { want, .. } => format!("it must be above {want}"),
        ErrorKind::ExclusiveMaximum { want, .. } => format!("it must be below {want}"),
        ErrorKind::MultipleOf { want, .. } => format!("it must be a multiple of {want}"),
        kind => kind.to_string(),
    };
    let is_of_the_shape = matches!(
        error.kind,
        ErrorKind::Required { .. } | ErrorKind::MinItems { .. } | ErrorKind::MaxItems { .. }
    );
    violations.push(Violation { steps, message, is_of_the_value: !is_of_the_shape });
}
