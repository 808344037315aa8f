//! What a command line plainly does. What a script, an alias or a variable runs cannot be seen.

use super::Effect;
use super::table::{self, Does, PROGRAMS, Rule};
use crate::parse::shell::{self, Command, UNKNOWN};

/// How many wrappers and substitutions may lie one within another.
const DEEPEST: usize = 12;
const SYSTEM_DIRECTORIES: [&str; 6] =
    ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"];
const ONLY: &str = "only:";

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
    let mut effect = Effect::default();
    let mut piped = None;
    for mut command in shell::commands(line) {
        command.input = command.input.or(piped);
        piped = if command.program() == "echo" { Some(command.words[1..].join(" ")) } else { None };
        piped = piped.or_else(|| command.input.clone().filter(|_| command.program() == "cat"));
        effect = effect.and(command_in(&command, context));
    }
    effect
}

fn command_in(command: &Command, context: Context) -> Effect {
    if context.depth > DEEPEST {
        return Effect::any_change();
    }
    let mut effect: Effect =
        command.substitutions.iter().map(|line| line_in(line, context.deeper())).collect();
    if command.writes_a_file {
        effect = effect.and(Effect::any_change());
    }
    if command.words.is_empty() { effect } else { effect.and(of_program(command, context)) }
}

fn rules_of(command: &Command, context: Context) -> Vec<&'static Rule> {
    let name = command.program().to_lowercase();
    PROGRAMS.rules_for(context.language, name.strip_suffix(".exe").unwrap_or(&name))
}

fn of_program(command: &Command, context: Context) -> Effect {
    let rules = rules_of(command, context);
    let arguments = Arguments::read(&command.words[1..], &rules);
    let applies = |rule: &&&Rule| !rule.does.contains(&Does::Values) && arguments.satisfy(rule);
    let Some(rule) = rules.iter().find(applies) else { return Effect::any_change() };
    let effect = rule.effect(|does| of_wrapped(does, rule, &arguments, command, context.deeper()));
    if may_be_a_namesake(&command.words[0], rule) { effect.and(Effect::any_change()) } else { effect }
}

/// `./test` and `/opt/app/bin/export` are somebody's scripts. `/opt/bin/dnf history` shows what it is.
fn may_be_a_namesake(program: &str, rule: &Rule) -> bool {
    let Some((directory, _)) = program.rsplit_once('/') else { return false };
    let names_an_argument = rule.terms.iter().any(|term| term.starts_with('-') || is_positional(term));
    let shows_what_it_is = program.starts_with('/') && names_an_argument;
    !(SYSTEM_DIRECTORIES.contains(&directory) || shows_what_it_is)
}

/// What `sudo`, `sh -c` or `ssh` is told to run.
fn of_wrapped(does: Does, rule: &Rule, arguments: &Arguments, wrapper: &Command, context: Context) -> Effect {
    let words = arguments.after_operands(rule.terms.iter().filter(|term| is_positional(term)).count());
    let is_one_line = matches!(&words[..], [only] if only.contains(char::is_whitespace));
    match does {
        Does::RunsOption => match rule.terms.first().and_then(|option| arguments.operand_after(option)) {
            Some(line) => line_in(line, context),
            None => Effect::any_change(),
        },
        // The line may give it more input than can be seen.
        _ if does == Does::RunsInput || words.is_empty() => {
            line_in(wrapper.input.as_deref().unwrap_or_default(), context).and(Effect::any_change())
        }
        _ if does == Does::RunsLine || is_one_line => line_in(&words.join(" "), context),
        _ => {
            let inner = Command { input: wrapper.input.clone(), ..Command::of_words(words) };
            let effect = command_in(&inner, context);
            match without_last_option(wrapper, arguments).filter(|_| rules_of(&inner, context).is_empty()) {
                Some(shorter) => effect.and(command_in(&shorter, context)),
                None => effect,
            }
        }
    }
}

/// The table cannot list every option that takes a value, so an unknown program may be the value of one.
fn without_last_option(wrapper: &Command, arguments: &Arguments) -> Option<Command> {
    let (place, _) = *arguments.operands.first()?;
    let mut words = wrapper.words.clone();
    // These words start with the program, so this is the one before the operand.
    let follows_an_option = place > 0 && words[place].starts_with('-');
    words.drain(place..=place + 1);
    follows_an_option.then(|| Command { input: wrapper.input.clone(), ..Command::of_words(words) })
}

fn is_positional(term: &str) -> bool {
    !term.starts_with(['-', '/', '!', '~', '.']) && !term.starts_with(ONLY)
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
        // What follows the first operand of `sudo` or `sh` belongs to the command that it runs.
        let ends_at_an_operand =
            [Does::Runs, Does::RunsLine, Does::RunsInput].into_iter().flat_map(does).next().is_some();

        let mut arguments = Self { words, options: Vec::new(), operands: Vec::new() };
        let mut rest = words.iter().enumerate();
        while let Some((place, word)) = rest.next() {
            let is_past_options = ends_at_an_operand && !arguments.operands.is_empty();
            // A lone hyphen is standard input, except to `su` and `env`.
            if word.starts_with('-') && !is_past_options && (word != "-" || ends_at_an_operand) {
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
        // A variable may hold the very word that must be absent.
        let is_all_known = !self.words.iter().any(|word| word.starts_with(UNKNOWN));
        rule.terms.iter().all(|term| {
            if let Some(absent) = term.strip_prefix('!') {
                is_all_known && !self.has(absent)
            } else if let Some(allowed) = term.strip_prefix(ONLY) {
                is_all_known && self.options.iter().all(|option| table::matches(allowed, option))
            } else if *term == "." {
                ahead.next().is_none()
            } else if is_positional(term) {
                ahead.next().is_some_and(|operand| table::matches(term, operand))
            } else {
                self.has(term)
            }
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

    fn operand_after(&self, option: &str) -> Option<&String> {
        let mut rest = self.words.iter().skip_while(|word| !table::matches(option, word)).skip(1);
        rest.find(|word| !word.starts_with('-'))
    }

    /// The words from the operand that follows so many others, less any assignments that lead them.
    fn after_operands(&self, count: usize) -> Vec<String> {
        let start = self.operands.get(count).map_or(self.words.len(), |(place, _)| *place);
        self.words[start..].iter().skip_while(|word| shell::is_assignment(word)).cloned().collect()
    }
}
