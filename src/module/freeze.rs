//! The `freeze` module.

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::arguments::{Arguments, JUDGING};
use crate::collect::Options;
use crate::evidence::Dialect;
use crate::exemption::Verdict;
use crate::freeze::{self, Effect, Freeze, Request};
use crate::report::guard::Guard;
use crate::time;
use crate::value::Node;

pub const ARGUMENTS: &[&[&str]] =
    &[JUDGING, &["fact_path", "state", "ticket", "reason", "owner", "until", "expires", "for", "duration"]];

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum State {
    #[default]
    Present,
    Absent,
}

pub fn run(arguments: &Arguments) -> Result<Node> {
    let (policy, now) = (arguments.policy()?, time::now());
    let paths = arguments.fact_paths(Dialect::Ansible)?;
    // The last directory is the one whose file wins.
    let directory = paths.last().context("`fact_path` is empty")?;
    let either = |name, alias| match (arguments.text(name)?, arguments.text(alias)?) {
        (Some(_), Some(_)) => bail!("`{name}` and `{alias}` are the same argument; give one"),
        (one, other) => Ok(one.or(other)),
    };
    let required = |name| arguments.text(name)?.with_context(|| format!("a freeze needs a `{name}`"));
    let request = match arguments.choice("state")?.unwrap_or_default() {
        State::Absent => Request::Thaw,
        State::Present => Request::Freeze(Freeze {
            ticket: required("ticket")?,
            reason: required("reason")?,
            expires: freeze::expiry(
                either("until", "expires")?.as_deref(),
                either("for", "duration")?.as_deref(),
                &policy,
                now,
            )?,
            owner: arguments.text("owner")?,
        }),
    };
    let effect = if arguments.flag("_ansible_check_mode")? { Effect::Preview } else { Effect::Write };
    let change = freeze::apply(directory, &request, &policy, now, effect)?;

    let (path, host) = (change.path.display().to_string(), arguments.host_name()?);
    let mut warnings: Vec<String> =
        change.warnings.iter().map(|warning| format!("{host}: {warning}")).collect();
    let mut result = Node::from(json!({"changed": change.changed, "path": path}));
    result.set("change_control", change.record);
    if change.changed && arguments.flag("_ansible_diff")? {
        let diff = json!({"before": change.before, "after": change.after, "before_header": path, "after_header": path});
        result.set("diff", diff.into());
    }
    if matches!(request, Request::Thaw) && effect == Effect::Write {
        let guard = Guard::look("", &paths, Options::default(), &policy, now);
        result.set("verdict", Node::text(guard.verdict.name()));
        if guard.verdict != Verdict::Clear {
            warnings.push(format!("{host} is still {}", guard.msg));
        }
    }
    super::warn(&mut result, warnings);
    Ok(result)
}
