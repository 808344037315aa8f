use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::exit::Exit;
use super::local_directory::{self, refuse_host_name};
use super::options::PolicyFlags;
use super::output::{say, warn};
use crate::freeze::judge;
use crate::freeze::write::directory::Effect;
use crate::freeze::write::overriding;
use crate::parse::quantity;
use crate::sys::clock;

/// Break the glass: let changes through for a short time, whatever the verdict
///
/// It lifts no freeze. The guard keeps its verdict but exits 0, and the journal records who did it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  factsd override --ticket INC0000912 --reason 'openssl hotfix' --for 2h\n  factsd override --end"
)]
pub struct Override {
    /// The facts directory
    #[arg(value_name = "DIR", default_value = local_directory::default())]
    directory: PathBuf,
    /// The incident or the change that calls for it
    #[arg(long, required_unless_present = "end")]
    ticket: Option<String>,
    /// Why the host must change now
    #[arg(long, required_unless_present = "end", allow_hyphen_values = true)]
    reason: Option<String>,
    /// How long it lasts, up to the policy's `max_override` (24h)
    #[arg(long = "for", value_name = "TIME", required_unless_present = "end")]
    length: Option<String>,
    /// End the override now
    #[arg(long, conflicts_with_all = ["ticket", "reason", "length"])]
    end: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Override {
    pub fn run(self) -> Result<Exit> {
        let now = clock::now();
        let (Some(ticket), Some(reason), Some(length)) = (&self.ticket, &self.reason, &self.length) else {
            refuse_host_name(&self.directory, "override", "state=absent")?;
            say([match overriding::end(&self.directory, now, Effect::Write)? {
                Some(ended) => format!("ended the override under {}", ended.ticket),
                None => "changed nothing, since no override lasts".into(),
            }])?;
            return Ok(Exit::Clean);
        };
        let for_module = json!({"ticket": ticket, "reason": reason, "for": length});
        refuse_host_name(&self.directory, "override", &for_module.to_string())?;
        // The veto refuses while the policy is broken, which is when the glass must break.
        let policy = self.policy.for_this_host().unwrap_or_else(|error| {
            warn([format!("{error:#}; the default policy applies to this override")]);
            Arc::default()
        });
        let length = quantity::duration(length).map_err(anyhow::Error::msg)?;
        let terms = judge::overriding::Override::new(ticket, reason, length, &policy, now)?;
        warn(overriding::begin(&terms, &self.directory, &policy, Effect::Write)?.as_slice());
        say([format!("changes may pass under {}; every freeze stays as it is", terms.describe())])?;
        Ok(Exit::Clean)
    }
}
