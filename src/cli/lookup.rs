use anyhow::Result;

use super::exit::Exit;
use super::options::PolicyFlags;
use super::output::{say, tell};
use crate::policy::lookup;
use crate::policy::merge::Merge;
use crate::report;

/// Print a value of the policy as it is written, in JSON; exit 1 if it has none
#[derive(clap::Args)]
#[command(after_help = "Example:\n  factsd lookup max_age --scope host=db01 --scope groups=db,eu --explain")]
pub struct Lookup {
    /// A setting, or a dotted path into one
    key: String,
    /// Show each level that is tried
    #[arg(long)]
    explain: bool,
    /// How to combine the levels [default: as `lookup_options` says, or first]
    #[arg(long, value_enum)]
    merge: Option<Merge>,
    /// JSON is the only format
    #[arg(long, hide = true, value_parser = ["json"])]
    format: Option<String>,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Lookup {
    pub fn run(self) -> Result<Exit> {
        let lookup = lookup::Lookup::new(&self.policy.load()?, &self.key, self.merge)?;
        if self.explain {
            say(report::lookup::explanation(&lookup))?;
        }
        let Some(value) = lookup.value else {
            tell(format!("the policy has no value for `{}`", self.key));
            return Ok(Exit::Findings);
        };
        say([value.to_json()])?;
        Ok(Exit::Clean)
    }
}
