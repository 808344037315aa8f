use anyhow::{Context, Result};

use super::output::{Holds, Output};
use crate::audit::Exit;
use crate::report::explain;
use crate::rules;
use crate::text::suggestion;

/// List the rules, or explain one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  factsd explain string-boolean")]
pub struct Explain {
    /// A rule's name
    rule: Option<String>,
    #[arg(long, value_enum, default_value_t, help = "The form of the output")]
    format: Format,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

impl Explain {
    pub fn run(self) -> Result<Exit> {
        let find = |name: &String| {
            rules::find(name)
                .with_context(|| format!("unknown rule `{name}`; {}", suggestion(name, &rules::names())))
        };
        let rule = self.rule.as_ref().map(find).transpose()?;
        self.output.write(Holds::Report, |out| {
            Ok(match (self.format, rule) {
                (Format::Json, rule) => explain::json(out, rule),
                (_, Some(rule)) => explain::rule(out, rule),
                (Format::Text, None) => explain::list(out),
                (Format::Markdown, None) => explain::reference(out),
            }?)
        })?;
        Ok(Exit::Clean)
    }
}
