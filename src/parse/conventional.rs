//! INI as most other programs read it: what the author most likely meant.

use ini::{Ini, ParseOption};

/// How Ansible's reading of a value differs from the conventional one.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Kept {
    Quotes,
    Comment,
}

pub fn parse(text: &str) -> Option<Ini> {
    let options = ParseOption { enabled_quote: true, enabled_escape: false, ..ParseOption::default() };
    Ini::load_from_str_opt(text, options).ok()
}

/// For a value that Ansible reads as `written`: what it kept that the author did not mean, and the rest.
pub fn surprise(written: &str) -> Option<(Kept, String)> {
    if written.contains('\n') || !written.contains(['"', '\'', '#', ';']) {
        return None;
    }
    let read = parse(&format!("key = {written}\n"))?;
    let meant = read.general_section().get("key")?;
    let quoted = ['"', '\''].into_iter().find_map(|quote| {
        written
            .strip_prefix(quote)?
            .strip_prefix(meant)?
            .strip_prefix(quote)
            .filter(|_| !meant.contains(quote))
    });
    match quoted {
        Some(rest) => (rest.is_empty() || is_comment(rest)).then(|| (Kept::Quotes, meant.into())),
        None => (!meant.is_empty() && is_comment(written.strip_prefix(meant)?))
            .then(|| (Kept::Comment, meant.into())),
    }
}

/// `see #42` and `on call #ops` are prose; `80 # http`, `80 ;http` and `80  #http` are comments.
fn is_comment(rest: &str) -> bool {
    let comment = rest.trim_start();
    let gap = rest.len() - comment.len();
    let set_apart = gap > 1 || comment.chars().nth(1).is_none_or(|next| next.is_whitespace() || next == '#');
    gap > 0 && (comment.starts_with(';') || comment.starts_with('#') && set_apart)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_quotes_and_real_comments_surprise() {
        for (written, meant) in [
            ("\"B 12\"", Some("B 12")),
            ("'x' ; why", Some("x")),
            ("4 ; top shelf", Some("4")),
            ("true  # until cutover", Some("true")),
            ("#ff0000", None),
            ("see #42", None),
            ("a;b", None),
            ("\"a\", \"b\"", None),
            ("it's", None),
            ("http://host/#top", None),
        ] {
            assert_eq!(surprise(written).map(|(_, meant)| meant).as_deref(), meant, "{written}");
        }
    }
}
