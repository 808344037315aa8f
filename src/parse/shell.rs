//! The simple commands in a shell line. What a variable or a substitution gives is `UNKNOWN`.

use std::iter::Peekable;
use std::str::Chars;

/// Stands for text that cannot be known.
pub const UNKNOWN: char = '\u{1}';

/// After one of these, a command may not run.
const BRANCHING: [&str; 9] = ["if", "then", "elif", "else", "for", "while", "until", "do", "case"];
const OTHER_KEYWORDS: [&str; 6] = ["fi", "done", "esac", "{", "}", "!"];

#[derive(Default)]
pub struct Command {
    /// Without any keyword or assignment before the program.
    pub words: Vec<String>,
    /// Where its standard output goes.
    pub redirect: Option<Redirect>,
    /// Whether any of its streams goes to a file.
    pub writes_a_file: bool,
    /// The text of its here-document.
    pub input: Option<String>,
    /// The lines that run inside `$(...)` and backquotes.
    pub substitutions: Vec<String>,
    /// Whether the line has a test that may keep it from running.
    pub is_conditional: bool,
}

pub struct Redirect {
    pub path: String,
    pub appends: bool,
}

impl Command {
    pub fn of_words(words: Vec<String>) -> Self {
        Self { words, ..Self::default() }
    }

    pub fn program(&self) -> &str {
        self.words.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
    }

    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.words.iter().skip(1).map(String::as_str).filter(|word| !word.starts_with('-'))
    }

    /// `-r` is also found in `-rf`.
    pub fn has_flag(&self, letter: char, long: &str) -> bool {
        let is_short = |word: &str| {
            word.strip_prefix('-').is_some_and(|rest| !rest.starts_with('-') && rest.contains(letter))
        };
        self.words.iter().skip(1).any(|word| word == long || is_short(word))
    }

    fn is_empty(&self) -> bool {
        self.words.is_empty() && !self.writes_a_file && self.substitutions.is_empty()
    }

    /// Returns whether one of the keywords branches.
    fn drop_keywords_and_assignments(&mut self) -> bool {
        let is_lead = |word: &&String| {
            BRANCHING.contains(&word.as_str())
                || OTHER_KEYWORDS.contains(&word.as_str())
                || is_assignment(word)
        };
        let count = self.words.iter().take_while(is_lead).count();
        let lead: Vec<String> = self.words.drain(..count).collect();
        // What follows these two is a list of values, and no command.
        if lead.iter().any(|word| word == "for" || word == "case") {
            self.words.clear();
        }
        lead.iter().any(|word| BRANCHING.contains(&word.as_str()))
    }
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    })
}

pub fn commands(line: &str) -> Vec<Command> {
    let mut reader = Reader::new(line);
    reader.read();
    let mut has_test = line.contains("||");
    for command in &mut reader.commands {
        has_test |= command.drop_keywords_and_assignments();
        has_test |= ["[", "[[", "test", "grep"].contains(&command.program());
        command.is_conditional = has_test;
    }
    reader.commands.retain(|command| !command.is_empty());
    reader.commands
}

/// The one command of a line that no shell reads, so that only its quotes and variables are special.
pub fn without_a_shell(line: &str) -> Command {
    let mut reader = Reader::new(line);
    let mut words = Vec::new();
    while reader.rest.peek().is_some() {
        if reader.rest.next_if(|next| next.is_whitespace()).is_none() {
            words.extend(Some(reader.word("")).filter(|word| !word.is_empty()));
        }
    }
    Command::of_words(words)
}

const OPERATORS: &str = ";&|()<>";

struct Reader<'a> {
    rest: Peekable<Chars<'a>>,
    /// The last is the one being read.
    commands: Vec<Command>,
    /// The here-documents that start on the next line: whose each is, and the word that ends it.
    documents: Vec<(usize, String)>,
}

impl<'a> Reader<'a> {
    fn new(line: &'a str) -> Self {
        Self { rest: line.chars().peekable(), commands: vec![Command::default()], documents: Vec::new() }
    }

    fn current(&mut self) -> &mut Command {
        let last = self.commands.len() - 1;
        &mut self.commands[last]
    }

    fn skip(&mut self, wanted: char) -> bool {
        self.rest.next_if_eq(&wanted).is_some()
    }

    fn read(&mut self) {
        while let Some(&character) = self.rest.peek() {
            match character {
                '#' => while self.rest.next_if(|next| *next != '\n').is_some() {},
                '\n' | ';' | '&' | '|' | '(' | ')' => {
                    self.rest.next();
                    if character == '\n' {
                        self.read_documents();
                    }
                    self.commands.push(Command::default());
                }
                '>' => self.read_output_redirect("1"),
                '<' => self.read_input_redirect(),
                _ if character.is_whitespace() => drop(self.rest.next()),
                _ => self.read_word(),
            }
        }
    }

    fn read_word(&mut self) {
        let word = self.word(OPERATORS);
        let is_a_stream = word.len() == 1 && word.chars().all(|digit| digit.is_ascii_digit());
        if is_a_stream && self.rest.peek() == Some(&'>') {
            self.read_output_redirect(&word);
        } else if !word.is_empty() {
            self.current().words.push(word);
        }
    }

    fn read_output_redirect(&mut self, stream: &str) {
        self.skip('>');
        let (appends, joins_a_stream) = (self.skip('>'), self.skip('&'));
        self.skip('|');
        let path = self.redirect_target();
        if joins_a_stream && path.chars().all(|digit| digit.is_ascii_digit() || digit == '-') {
            return;
        }
        let command = self.current();
        command.writes_a_file |= !["/dev/null", "/dev/stdout", "/dev/stderr"].contains(&path.as_str());
        if stream == "1" {
            command.redirect = Some(Redirect { path, appends });
        }
    }

    fn read_input_redirect(&mut self) {
        self.skip('<');
        let is_a_document = self.skip('<') && !self.skip('<');
        self.skip(if is_a_document { '-' } else { '&' });
        let target = self.redirect_target();
        if is_a_document {
            self.documents.push((self.commands.len() - 1, target));
        }
    }

    fn redirect_target(&mut self) -> String {
        while self.skip(' ') || self.skip('\t') {}
        self.word(OPERATORS)
    }

    fn read_documents(&mut self) {
        for (owner, end) in std::mem::take(&mut self.documents) {
            let mut text = String::new();
            while self.rest.peek().is_some() {
                let line: String = self.rest.by_ref().take_while(|next| *next != '\n').collect();
                if line.trim() == end {
                    break;
                }
                text.extend([&line, "\n"]);
            }
            let command = &mut self.commands[owner];
            if has_substitution(&text) {
                command.substitutions.push(UNKNOWN.into());
            }
            command.input = Some(text);
        }
    }

    fn word(&mut self, operators: &str) -> String {
        let (mut word, mut quote) = (String::new(), None);
        let ends_it = |next: char| next.is_whitespace() || operators.contains(next);
        while let Some(character) = self.rest.next_if(|next| quote.is_some() || !ends_it(*next)) {
            match character {
                '\'' | '"' if quote.is_none() => quote = Some(character),
                _ if quote == Some(character) => quote = None,
                _ if quote == Some('\'') => word.push(character),
                '\\' => match self.rest.next() {
                    Some('\n') | None => {}
                    Some(escaped) if quote.is_some() && !"\"\\$`".contains(escaped) => {
                        word.extend(['\\', escaped])
                    }
                    Some(escaped) => word.push(escaped),
                },
                '$' | '`' => {
                    self.read_expansion(character);
                    word.push(UNKNOWN);
                }
                _ => word.push(character),
            }
        }
        word
    }

    fn read_expansion(&mut self, start: char) {
        let line = if start == '`' {
            Some(self.enclosed('`', '`'))
        } else if self.skip('(') {
            Some(self.enclosed('(', ')'))
        } else if self.skip('{') {
            Some(self.enclosed('{', '}')).filter(|default| has_substitution(default))
        } else {
            while self.rest.next_if(|next| next.is_alphanumeric() || *next == '_').is_some() {}
            None
        };
        self.current().substitutions.extend(line);
    }

    /// The text up to the bracket that closes the one just read.
    fn enclosed(&mut self, opening: char, closing: char) -> String {
        let (mut depth, mut quote, mut is_escaped) = (1, None, false);
        let is_inside = |&character: &char| {
            match character {
                _ if is_escaped => {}
                _ if quote == Some(character) => quote = None,
                _ if quote.is_some() => {}
                '\'' | '"' => quote = Some(character),
                _ if character == closing => depth -= 1,
                _ if character == opening => depth += 1,
                _ => {}
            }
            is_escaped = !is_escaped && character == '\\' && quote != Some('\'');
            depth > 0
        };
        self.rest.by_ref().take_while(is_inside).collect()
    }
}

fn has_substitution(text: &str) -> bool {
    text.contains("$(") || text.contains('`')
}
