//! What a command line plainly does. What a script, an alias or a variable runs cannot be seen.

use super::Effect;
use super::table::{self, Does, PROGRAMS, Rule};
use crate::parse::shell::{self, Command, UNKNOWN};

/// How many wrappers and substitutions may lie one within another.
const DEEPEST: usize = 12;

#[derive(Clone, Copy, Default)]
struct Context {
    /// As the table names it. It is empty for a Unix shell.
    language: &'static str,
    depth: usize,
}

impl Context {
    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }
}

pub fn of_line(line: &str) -> Effect {
    line_in(line, Context::default())
}

pub fn of_command(command: &Command) -> Effect {
    command_in(command, Context::default())
}

/// PowerShell and cmd.exe are read as a shell would read them, which is enough to find each command's name.
pub fn of_powershell(script: &str) -> Effect {
    let as_shell = script.replace("`\n", " ").replace(['\\', '`'], "/").replace(['{', '}'], ";");
    let effect = line_in(&as_shell.replace(" = ", "; "), Context { language: "powershell", depth: 0 });
    // Brackets may call a method, which can do anything.
    if script.contains('(') { effect.and(Effect::any_change()) } else { effect }
}

fn line_in(line: &str, context: Context) -> Effect {
    shell::commands(line).iter().map(|command| command_in(command, context)).collect()
}

fn command_in(command: &Command, context: Context) -> Effect {
    if context.depth > DEEPEST {
        return Effect::any_change();
    }
    let mut effect: Effect =
        command.substitutions.iter().map(|line| line_in(line, context.deeper())).collect();
    if command.writes_a_file || is_a_relative_path(command) {
        effect = effect.and(Effect::any_change());
    }
    if command.words.is_empty() { effect } else { effect.and(of_program(command, context)) }
}

/// `./test` is somebody's script, whatever it is named.
fn is_a_relative_path(command: &Command) -> bool {
    command.words.first().is_some_and(|program| program.contains('/') && !program.starts_with('/'))
}

fn of_program(command: &Command, context: Context) -> Effect {
    let name = command.program().to_lowercase();
    let rules = PROGRAMS.rules_for(context.language, name.strip_suffix(".exe").unwrap_or(&name));
    let arguments = Arguments::read(&command.words[1..], &rules);
    let applies = |rule: &&&Rule| !rule.does.contains(&Does::Values) && arguments.satisfy(rule);
    match rules.iter().find(applies) {
        Some(rule) => rule.effect(|does| of_wrapped(does, rule, &arguments, command, context.deeper())),
        None => Effect::any_change(),
    }
}

/// What `sudo`, `sh -c` or `ssh` is told to run.
fn of_wrapped(does: Does, rule: &Rule, arguments: &Arguments, wrapper: &Command, context: Context) -> Effect {
    let words = arguments.after_operands(rule.terms.iter().filter(|term| is_positional(term)).count());
    let line = match does {
        Does::RunsOption => rule.terms.first().and_then(|option| arguments.word_after(option)).cloned(),
        _ if words.is_empty() => wrapper.input.clone(),
        Does::RunsLine => Some(words.join(" ")),
        _ => {
            return command_in(
                &Command { input: wrapper.input.clone(), ..Command::of_words(words) },
                context,
            );
        }
    };
    line.map_or_else(Effect::any_change, |line| line_in(&line, context))
}

fn is_positional(term: &str) -> bool {
    !term.starts_with(['-', '/', '!', '~', '.'])
}

/// The words after a program's name.
struct Arguments<'a> {
    words: &'a [String],
    options: Vec<&'a str>,
    /// Each with its place among the words.
    operands: Vec<(usize, String)>,
}

impl<'a> Arguments<'a> {
    fn read(words: &'a [String], rules: &[&Rule]) -> Self {
        let does = |wanted: Does| rules.iter().filter(move |rule| rule.does.contains(&wanted));
        let valued: Vec<&str> = does(Does::Values).flat_map(|rule| &rule.terms).copied().collect();
        // What follows the first operand of `sudo` belongs to the command that it runs.
        let ends_at_an_operand = does(Does::Runs).chain(does(Does::RunsLine)).next().is_some();

        let mut arguments = Self { words, options: Vec::new(), operands: Vec::new() };
        let mut rest = words.iter().enumerate();
        while let Some((place, word)) = rest.next() {
            let is_past_options = ends_at_an_operand && !arguments.operands.is_empty();
            if word.starts_with('-') && !is_past_options {
                arguments.options.push(word);
                if valued.iter().any(|options| table::matches(options, word)) {
                    rest.next();
                }
            } else {
                arguments.operands.push((place, word.to_lowercase()));
            }
        }
        arguments
    }

    fn satisfy(&self, rule: &Rule) -> bool {
        let mut ahead = self.operands.iter().map(|(_, operand)| operand);
        rule.terms.iter().all(|term| match term.strip_prefix('!') {
            // A variable may hold the very word that must be absent.
            Some(absent) => !self.has(absent) && !self.words.iter().any(|word| word.starts_with(UNKNOWN)),
            None if *term == "." => ahead.next().is_none(),
            None if is_positional(term) => ahead.next().is_some_and(|operand| table::matches(term, operand)),
            None => self.has(term),
        })
    }

    /// An option, or with `~` an operand in any place. Windows writes its options with a slash.
    fn has(&self, term: &str) -> bool {
        if term.starts_with(['~', '/']) {
            return self
                .operands
                .iter()
                .any(|(_, operand)| table::matches(term.trim_start_matches('~'), operand));
        }
        self.options.iter().any(|option| table::matches(term, option))
    }

    fn word_after(&self, option: &str) -> Option<&String> {
        let mut rest = self.words.iter().skip_while(|word| !table::matches(option, word)).skip(1);
        rest.find(|word| *word != "--")
    }

    /// The words from the operand that follows so many others, less any assignments that lead them.
    fn after_operands(&self, count: usize) -> Vec<String> {
        let start = self.operands.get(count).map_or(self.words.len(), |(place, _)| *place);
        self.words[start..].iter().skip_while(|word| shell::is_assignment(word)).cloned().collect()
    }
}
