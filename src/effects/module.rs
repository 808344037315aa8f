//! What a module does with its arguments.

use super::table::{self, Does, MODULES};
use super::{Effect, command_line};
use crate::freeze::recognise::flag;
use crate::parse::shell::{self, Command};
use crate::parse::value::Node;

/// The arguments that may hold a command line.
const LINES: [&str; 4] = ["_raw_params", "cmd", "command", "script"];
const SHELLS: &str = "sh,bash,dash,zsh,ksh,*/sh,*/bash,*/dash,*/zsh,*/ksh";

/// `module` is the resolved name. With no collection it is a site's own, or one that was not resolved.
pub fn of_task(module: &str, arguments: &Node) -> Effect {
    let (collection, name) = module.rsplit_once('.').unwrap_or(("ansible.legacy", module));
    let rules = MODULES.rules_for(collection, name);
    match rules.iter().find(|rule| rule.terms.iter().all(|term| holds(term, arguments))) {
        Some(rule) => rule.effect(|does| Effect { is_command: true, ..of_command(does, arguments) }),
        None => Effect::any_change(),
    }
}

fn holds(term: &str, arguments: &Node) -> bool {
    if let Some(negated) = term.strip_prefix('!') {
        return !holds(negated, arguments);
    }
    let (names, globs) = term.split_once('=').unwrap_or((term, ""));
    let given = names.split(',').filter_map(|name| arguments.get(name)).flat_map(Node::one_or_many);
    // Each line of a device's command is a command of its own.
    let lines =
        |value: &Node| value.to_string().lines().map(|line| line.trim().to_lowercase()).collect::<Vec<_>>();
    let values: Vec<String> = given.filter(|value| !value.is_null()).flat_map(lines).collect();
    let is_match = |globs: &str, value: &String| match globs {
        "false" => flag::truth(&Node::text(value)) == Some(false),
        _ => table::matches(globs, value),
    };
    match globs.strip_prefix('=') {
        Some(globs) => !values.is_empty() && values.iter().all(|value| is_match(globs, value)),
        None if globs.is_empty() => values.iter().any(|value| !is_match("false", value)),
        None => values.iter().any(|value| is_match(globs, value)),
    }
}

fn of_command(does: Does, arguments: &Node) -> Effect {
    let text = |name: &str| arguments.get(name).and_then(Node::as_str).filter(|text| !text.is_empty());
    let with_input = |command: Command| Command { input: text("stdin").map(String::from), ..command };
    if let Some(words) = arguments.get("argv").filter(|words| !words.items().is_empty()) {
        let word = |word: &Node| word.to_string().replace('\\', "/");
        return command_line::of_command(&with_input(Command::of_words(
            words.items().iter().map(word).collect(),
        )));
    }
    let Some(line) = LINES.into_iter().find_map(text) else { return Effect::any_change() };
    match does {
        Does::Argv => command_line::of_command(&with_input(shell::without_a_shell(line))),
        Does::Powershell => command_line::of_powershell(line),
        Does::Shell if text("executable").is_none_or(|program| table::matches(SHELLS, program)) => {
            command_line::of_line(line)
        }
        Does::Shell => command_line::of_line(line).and(Effect::any_change()),
        _ => Effect::any_change(),
    }
}
