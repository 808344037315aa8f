use anyhow::{Context, Result};

use super::exit::Exit;
use super::format::one_of;
use super::output::{Content, Output};
use crate::parse::text::suggestion;
use crate::report::explain;
use crate::report::format::Format;
use crate::rules::registry;
use crate::rules::rule::Rule;

/// List the rules, or explain one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  factsd explain string-boolean")]
pub struct Explain {
    /// A rule's name
    rule: Option<String>,
    #[arg(long, value_parser = one_of(&[Format::Text, Format::Json, Format::Markdown]), default_value = "text", help = "The form of the output")]
    format: Format,
    #[command(flatten)]
    output: Output,
}

impl Explain {
    pub fn run(self) -> Result<Exit> {
        let rule = self.rule.as_deref().map(find).transpose()?;
        self.output.write(Content::Report, |out| {
            Ok(match (self.format, rule) {
                (Format::Json, rule) => explain::json(out, rule),
                (_, Some(rule)) => explain::rule(out, rule),
                (Format::Markdown, None) => explain::reference(out),
                (_, None) => explain::list(out),
            }?)
        })?;
        Ok(Exit::Clean)
    }
}

fn find(name: &str) -> Result<&'static Rule> {
    let names: Vec<&str> = registry::all().map(|rule| rule.name.as_str()).collect();
    name.parse()
        .ok()
        .and_then(registry::find)
        .with_context(|| format!("unknown rule `{name}`; {}", suggestion(name, &names)))
}
