use anyhow::Result;
use serde_json::json;

use super::exit::Exit;
use super::format::{TEXT_OR_JSON, one_of};
use super::options::PolicyFlags;
use super::output::{Content, Output, say};
use crate::install::doctor::{self, Check, Health};
use crate::policy::settings::Enforcement;
use crate::report::format::Format;
use crate::report::json_writer;

/// Check this controller's set-up, and say what to add
///
/// It runs a real play against temporary hosts, and exits 1 unless enforcement keeps it from the frozen ones.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  factsd doctor")]
pub struct Doctor {
    #[arg(long, value_parser = one_of(TEXT_OR_JSON), default_value = "text", help = "The form of the output")]
    format: Format,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Doctor {
    pub fn run(self) -> Result<Exit> {
        let mut checks = doctor::examine()?;
        let layers = self.policy.load().and_then(|policies| policies.every_layer()).unwrap_or_default();
        if let Some((layer, _)) = layers.iter().find(|(_, policy)| policy.enforcement == Enforcement::Warn)
            && let Some(check) =
                checks.iter_mut().find(|check| check.name == "enforcement" && check.health == Health::Ok)
        {
            *check = Check::new(
                check.name,
                Health::Todo,
                format!("it works, but {} has it only warn", layer.path.display()),
            )
            .help("when the warnings are as you expect, remove `enforcement: warn`");
        }
        checks.push(self.check_policy());
        if self.format == Format::Json {
            Output::default()
                .write(Content::Report, |out| Ok(json_writer::versioned(out, &json!({"checks": checks}))?))?;
        } else {
            say(checks.iter().flat_map(lines))?;
        }
        let fails = |check: &Check| {
            check.health == Health::Broken || check.name == "enforcement" && check.health != Health::Ok
        };
        Ok(Exit::new(checks.iter().any(fails), false))
    }

    fn check_policy(&self) -> Check {
        let loaded = self.policy.load().and_then(|policies| policies.every_layer().map(drop));
        match (loaded, self.policy.file()) {
            (Err(error), _) => Check::new("policy", Health::Broken, format!("{error:#}")),
            (Ok(()), Some(path)) => Check::new("policy", Health::Ok, format!("{} loads", path.display())),
            (Ok(()), None) => {
                Check::new("policy", Health::Ok, "there is no factsd.yml, so the defaults apply")
            }
        }
    }
}

fn lines(check: &Check) -> Vec<String> {
    let first = format!("{:7}{}: {}", check.health.to_string(), check.name, check.message);
    std::iter::once(first).chain(check.help.iter().map(|help| format!("{:7}{help}", ""))).collect()
}
