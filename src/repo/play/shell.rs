//! The simple commands in a shell line. What a variable or a substitution gives is `UNKNOWN`.

use std::iter::Peekable;
use std::str::Chars;

use super::UNKNOWN;

const KEYWORDS: [&str; 9] = ["if", "then", "elif", "else", "for", "while", "until", "do", "case"];

#[derive(Default)]
pub struct Command {
    /// Without `sudo`, or any assignment before the program.
    pub words: Vec<String>,
    pub redirect: Option<Redirect>,
    /// The text of its here-document.
    pub input: Option<String>,
    /// Whether the line has a test that may keep it from running.
    pub is_conditional: bool,
}

pub struct Redirect {
    pub path: String,
    pub appends: bool,
}

impl Command {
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
}

pub fn commands(line: &str) -> Vec<Command> {
    let mut reader =
        Reader { rest: line.chars().peekable(), commands: vec![Command::default()], documents: Vec::new() };
    reader.read();
    let mut has_test = line.contains("||");
    for command in &mut reader.commands {
        let is_lead =
            |word: &&String| KEYWORDS.contains(&word.as_str()) || *word == "sudo" || word.contains('=');
        let lead = command.words.iter().take_while(is_lead).count();
        has_test |= command.words.drain(..lead).any(|word| KEYWORDS.contains(&word.as_str()));
        has_test |= ["[", "[[", "test", "grep"].contains(&command.program());
        command.is_conditional = has_test;
    }
    reader.commands.retain(|command| !command.words.is_empty() || command.redirect.is_some());
    reader.commands
}

struct Reader<'a> {
    rest: Peekable<Chars<'a>>,
    /// The last is the one being read.
    commands: Vec<Command>,
    /// The here-documents that start on the next line: whose each is, and the word that ends it.
    documents: Vec<(usize, String)>,
}

impl Reader<'_> {
    fn read(&mut self) {
        while let Some(&character) = self.rest.peek() {
            let current = self.commands.len() - 1;
            match character {
                '#' => while self.rest.next_if(|next| *next != '\n').is_some() {},
                '\n' | ';' | '&' | '|' | '(' | ')' => {
                    self.rest.next();
                    if character == '\n' {
                        self.read_documents();
                    }
                    self.commands.push(Command::default());
                }
                '>' | '<' => self.read_redirect(current),
                _ if character.is_whitespace() => drop(self.rest.next()),
                _ => {
                    let word = self.word();
                    self.commands[current].words.extend(Some(word).filter(|word| !word.is_empty()));
                }
            }
        }
    }

    fn read_redirect(&mut self, current: usize) {
        let sign = self.rest.next();
        let is_doubled = self.rest.next_if(|next| Some(*next) == sign).is_some();
        while self.rest.next_if(|next| " \t&-".contains(*next)).is_some() {}
        let (target, command) = (self.word(), &mut self.commands[current]);
        let is_of_errors = command.words.pop_if(|last| last == "2").is_some();
        match (sign, is_doubled) {
            (Some('<'), true) => self.documents.push((current, target)),
            (Some('>'), appends) if !is_of_errors => {
                command.redirect = Some(Redirect { path: target, appends })
            }
            _ => {}
        }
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
            self.commands[owner].input = Some(text).filter(|text| !text.contains(['$', '`', '\\']));
        }
    }

    fn word(&mut self) -> String {
        let (mut word, mut quote) = (String::new(), None);
        let ends_it = |next: char| next.is_whitespace() || ";&|()<>".contains(next);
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
                    self.skip_expansion(character);
                    word.push(UNKNOWN);
                }
                _ => word.push(character),
            }
        }
        word
    }

    fn skip_expansion(&mut self, start: char) {
        let opening = if start == '`' { Some('`') } else { self.rest.next_if(|next| "({".contains(*next)) };
        let closing = match opening {
            Some('(') => ')',
            Some('{') => '}',
            Some(other) => other,
            None => {
                return while self.rest.next_if(|next| next.is_alphanumeric() || *next == '_').is_some() {};
            }
        };
        let mut depth = 1;
        while depth > 0
            && let Some(character) = self.rest.next()
        {
            if character == closing {
                depth -= 1;
            } else if Some(character) == opening {
                depth += 1;
            }
        }
    }
}
