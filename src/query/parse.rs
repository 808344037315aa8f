//! The query's grammar. All of the text must be understood: what is left over would widen the match.

use std::cmp::Ordering::{Equal, Greater, Less};

use glob::Pattern;

use super::expression::{OfPackages, Query, Subject, Test};
use crate::freeze::judge::exemption::State;
use crate::freeze::judge::judgement::Verdict;
use crate::freeze::recognise::flag;
use crate::parse::date;
use crate::parse::text::suggestion;

const MAX_DEPTH: usize = 100;
const SUBJECTS: [&str; 10] = [
    "@host",
    "@group",
    "@verdict",
    "@state",
    "@owner",
    "@ticket",
    "@held",
    "@pending_security",
    "@last_patched",
    "@reboot_pending",
];

pub fn parse(text: &str) -> Result<Query, String> {
    let mut parser = Parser { rest: text };
    let query = parser.any(0).and_then(|query| match parser.rest.trim() {
        "" => Ok(query),
        _ => Err("expected `and`, `or` or the end".into()),
    });
    query.map_err(|why| match parser.rest.trim() {
        "" => format!("bad query at its end: {why}"),
        rest => format!("bad query at `{rest}`: {why}"),
    })
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn take(&mut self, symbol: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(symbol) else { return false };
        self.rest = rest;
        true
    }

    fn keyword(&mut self, word: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(word);
        after.is_some_and(|after| after.chars().next().is_none_or(|next| next.is_whitespace() || next == '('))
            && self.take(word)
    }

    fn any(&mut self, depth: usize) -> Result<Query, String> {
        self.joined("or", Self::all, depth).map(Query::Any)
    }

    fn all(&mut self, depth: usize) -> Result<Query, String> {
        self.joined("and", Self::unary, depth).map(Query::All)
    }

    fn joined(
        &mut self,
        word: &str,
        part: fn(&mut Self, usize) -> Result<Query, String>,
        depth: usize,
    ) -> Result<Vec<Query>, String> {
        let mut parts = vec![part(self, depth)?];
        while self.keyword(word) {
            parts.push(part(self, depth)?);
        }
        Ok(parts)
    }

    fn unary(&mut self, depth: usize) -> Result<Query, String> {
        if depth > MAX_DEPTH {
            Err("it is nested too deeply".into())
        } else if self.keyword("not") {
            Ok(Query::Not(self.unary(depth + 1)?.into()))
        } else if self.take("(") {
            let inner = self.any(depth + 1)?;
            if self.take(")") { Ok(inner) } else { Err("expected `)`".into()) }
        } else {
            self.term()
        }
    }

    /// A word, and whether it was in quotes.
    fn word(&mut self, what: &str, belongs: fn(char) -> bool) -> Result<(&'a str, bool), String> {
        self.rest = self.rest.trim_start();
        let quote = self.rest.chars().next().filter(|first| ['"', '\''].contains(first));
        let (word, rest) = match quote {
            Some(quote) => self.rest[1..].split_once(quote).ok_or("a quote is not closed")?,
            None => {
                self.rest.split_at(self.rest.find(|character| !belongs(character)).unwrap_or(self.rest.len()))
            }
        };
        if word.is_empty() && quote.is_none() {
            return Err(format!("expected {what}"));
        }
        self.rest = rest;
        Ok((word, quote.is_some()))
    }

    fn subject(&mut self) -> Result<Subject, String> {
        let is_in_key = |character: char| character.is_alphanumeric() || "@_.-/".contains(character);
        match self.word("a term such as `key:value`", is_in_key)? {
            ("@host", false) => Ok(Subject::Host),
            ("@group", false) => Ok(Subject::Group),
            ("@verdict", false) => Ok(Subject::Verdict),
            ("@state", false) => Ok(Subject::State),
            ("@owner", false) => Ok(Subject::Owner),
            ("@ticket", false) => Ok(Subject::Ticket),
            (name, false) if name.starts_with('@') => {
                let unknown = || format!("unknown `{name}`; {}", suggestion(name, &SUBJECTS));
                OfPackages::named(name).map(Subject::Packages).ok_or_else(unknown)
            }
            (key, _) => Ok(Subject::Key(key.into())),
        }
    }

    /// A colon means `=`, and may also stand before another operator.
    fn operator(&mut self) -> Result<&'static str, String> {
        let has_colon = self.take(":");
        for operator in ["<=", ">=", "!=", "==", "<", ">", "="] {
            if self.take(operator) {
                return Ok(operator);
            }
        }
        if has_colon {
            Ok("=")
        } else {
            Err("expected `:`, `!=`, `<`, `<=`, `>` or `>=` after the key".into())
        }
    }

    fn term(&mut self) -> Result<Query, String> {
        let subject = self.subject()?;
        let operator = self.operator()?;
        let is_in_value = |character: char| !character.is_whitespace() && !"()\"',;&|<>=".contains(character);
        let (value, quoted) = self.word("a value", is_in_value)?;
        let test = match operator {
            "<" => Test::Compares(&[Less], value.into()),
            "<=" => Test::Compares(&[Less, Equal], value.into()),
            ">" => Test::Compares(&[Greater], value.into()),
            ">=" => Test::Compares(&[Greater, Equal], value.into()),
            _ if !quoted && value.contains(['*', '?', '[']) => {
                Test::Glob(Pattern::new(value).map_err(|error| format!("bad glob: {}", error.msg))?)
            }
            _ => Test::Equals(value.into()),
        };
        let choices = match subject {
            Subject::Verdict => Some(("verdict", Verdict::ALL.map(Verdict::name))),
            Subject::State => Some(("state", State::ALL.map(State::name))),
            _ => None,
        };
        if let (Some((what, names)), Test::Equals(_)) = (choices, &test)
            && !names.contains(&value)
        {
            return Err(format!("unknown {what} `{value}`; {}", suggestion(value, &names)));
        }
        let expected = match subject {
            _ if matches!(test, Test::Glob(_)) => None,
            Subject::Packages(OfPackages::PendingSecurity) if value.parse::<u64>().is_err() => {
                Some("a number")
            }
            Subject::Packages(OfPackages::LastPatched) if date::parse(value, None).is_err() => {
                Some("a date such as 2026-10-01")
            }
            Subject::Packages(OfPackages::RebootPending) if flag::boolean_word(value).is_none() => {
                Some("true or false")
            }
            _ => None,
        };
        if let Some(expected) = expected {
            return Err(format!("expected {expected}, not `{value}`"));
        }
        let term = Query::Term(subject, test);
        Ok(if operator == "!=" { Query::Not(term.into()) } else { term })
    }
}
