//! The secrets that are known by what stands around them, whatever their key.

use std::ops::Range;

use super::name;
use crate::parse::value::Span;

/// No password in a URL is longer, and no line is searched further for one.
const LONGEST_WORD: usize = 1024;
/// A user's name of this length, with no password after it, is a token.
const SHORTEST_TOKEN: usize = 20;

pub fn find(text: &str) -> Vec<Range<usize>> {
    // Most texts are short, so a searcher for each marker would take longer to build than to use.
    let after = |marker: &'static str| {
        let starts = memchr::memchr_iter(marker.as_bytes()[0], text.as_bytes());
        starts.filter(move |at| text[*at..].starts_with(marker)).map(|at| at + marker.len())
    };
    let mut found = Vec::new();
    found.extend(after("://").chain(after(r":\/\/")).filter_map(|start| password_in_url(text, start)));
    found.extend(after(" -u ").chain(after(" --user ")).filter_map(|start| password_of_user(text, start)));
    found.extend(after("--").filter_map(|start| value_of_option(text, start)));
    found.extend(after(" -p").filter_map(|start| password_of_client(text, start)));
    found.extend(after("</").filter_map(|start| content_of_element(text, start)));
    found.extend(after("Bearer ").map(|start| word_at(text, start)).filter(|token| token.len() >= 8));

    let mut searched = 0;
    for start in after("PRIVATE KEY-----").chain(after("PRIVATE KEY BLOCK-----")) {
        let line = text[text.floor_char_boundary(start.saturating_sub(48))..start].rsplit_once("-----BEGIN");
        if start > searched && line.is_some_and(|(_, kind)| !kind.contains("-----END")) {
            searched = add_private_key(text, start, &mut found);
        }
    }
    found
}

/// It ends at a space or a double quote, and at a line break that JSON has escaped.
fn word_at(text: &str, start: usize) -> Range<usize> {
    let rest = &text[start..text.floor_char_boundary(start + LONGEST_WORD)];
    let word = rest.split(|character: char| character.is_whitespace() || character == '"').next();
    let word = word.and_then(|word| word.split(r"\n").next()).unwrap_or_default();
    start..start + word.len()
}

/// The word that starts here or, if a quote opens here, all that it encloses.
fn argument_at(text: &str, start: usize) -> Range<usize> {
    let inside = past_quote(text, start);
    let rest = &text[inside..text.floor_char_boundary(inside + LONGEST_WORD)];
    let enclosed = text[start..inside].chars().last().and_then(|quote| rest.split_once([quote, '\n']));
    enclosed.map_or_else(|| word_at(text, inside), |(enclosed, _)| inside..inside + enclosed.len())
}

fn password_in_url(text: &str, start: usize) -> Option<Range<usize>> {
    let url = text[word_at(text, start)].split("://").next()?.split("@sha256:").next()?;
    // People leave the `@` and `/` of a password unescaped.
    let (login, _) = url.rsplit_once('@')?;
    let Some((user, password)) = login.split_once(':') else {
        return (login.len() >= SHORTEST_TOKEN && !login.contains('/')).then(|| start..start + login.len());
    };
    let is_of_the_web = text[..start].trim_end_matches([':', '/', '\\', 's']).ends_with("http");
    let is_a_port =
        is_of_the_web && password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    (!user.contains(['/', '[']) && !is_a_port).then(|| start + user.len() + 1..start + login.len())
}

/// `curl -u user:password`, and not `docker run -u 1000:1000`.
fn password_of_user(text: &str, start: usize) -> Option<Range<usize>> {
    let login = argument_at(text, start);
    let (user, _) = text[login.clone()].split_once(':')?;
    user.parse::<u32>().is_err().then(|| login.start + user.len() + 1..login.end)
}

/// `--password hunter2`, also as two items of a list.
fn value_of_option(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start - 2..text.floor_char_boundary(start + 48)];
    let (option, after) = rest.split_at(rest.find([' ', '"', '\''])?);
    let next_item = after.strip_prefix(['"', '\'']).and_then(|after| after.strip_prefix(','));
    let next_item = next_item.map(str::trim_start).filter(|item| item.starts_with(['"', '\'']));
    let value = next_item.or(after.strip_prefix(' ')).filter(|value| !value.starts_with('-'))?;
    let is_a_key = |word: &Range<usize>| text[word.end..].starts_with("\":");
    name::is_secret_option(option)
        .then(|| argument_at(text, Span::of(value, text).range().start))
        .filter(|word| !is_a_key(word))
}

/// `mysql -phunter2`, `sshpass -p hunter2`
fn password_of_client(text: &str, start: usize) -> Option<Range<usize>> {
    let line = text[text.floor_char_boundary(start.saturating_sub(160))..start].rsplit('\n').next()?;
    if line.ends_with("sshpass -p") {
        return Some(argument_at(text, start + usize::from(text[start..].starts_with(' '))));
    }
    let is_a_client = |word: &str| ["mysql", "mysqladmin", "mysqldump", "mariadb"].contains(&word);
    line.split(|letter: char| !letter.is_alphanumeric()).any(is_a_client).then(|| argument_at(text, start))
}

/// `<password>hunter2</password>`, found from its closing tag.
fn content_of_element(text: &str, start: usize) -> Option<Range<usize>> {
    let (tag, _) = text[start..text.floor_char_boundary(start + 48)].split_once('>')?;
    let from = text.floor_char_boundary(start.saturating_sub(LONGEST_WORD));
    let opening = format!("<{tag}>");
    name::is_secret(tag)
        .then(|| Some(from + text[from..start].rfind(&opening)? + opening.len()..start - 2))?
}

/// A quote that a comma or a bracket follows closes the string around it, and opens none.
fn past_quote(text: &str, start: usize) -> usize {
    let inside = text[start..].trim_start_matches('\\').strip_prefix(['"', '\'']);
    inside
        .filter(|rest| !rest.starts_with([',', '}', ']', ':']))
        .map_or(start, |rest| text.len() - rest.len())
}

/// Adds each run of base64 in the key that starts here, and returns where the key ends.
fn add_private_key(text: &str, start: usize, found: &mut Vec<Range<usize>>) -> usize {
    let is_base64 = |character: char| character.is_ascii_alphanumeric() || r"+/=\".contains(character);
    let rest = &text[start..text.floor_char_boundary(start + (1 << 14))];
    let body = match rest.split_once("-----END") {
        Some((body, _)) => body,
        None => rest.split(|next: char| !is_base64(next) && !next.is_whitespace()).next().unwrap_or(rest),
    };
    let runs = body.split(|character| !is_base64(character)).filter(|run| !run.is_empty());
    found.extend(runs.map(|run| Span::of(run, text).range()));
    start + body.len()
}
