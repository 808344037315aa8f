//! A level of the hierarchy, such as `hosts/%{host}`, and the file names that it stands for.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use super::shape::text;
use crate::parse::document::SyntaxError;
use crate::parse::value::Node;

/// What `%{name}` stands for. Several values, as for `groups`, give several levels.
pub type Scope = BTreeMap<String, Vec<String>>;

/// A file's name under the data directory, or the reason why the level is skipped.
pub type Expansion = Result<String, String>;

pub(super) fn read(node: &Node) -> Result<String, SyntaxError> {
    let template = text(node)?;
    let stays_inside = Path::new(&template).components().all(|part| matches!(part, Component::Normal(_)));
    let mistake = if template.split("%{").skip(1).any(|rest| !rest.contains('}')) {
        "`%{` has no closing `}`"
    } else if template.contains("{{") {
        "write a variable as `%{name}`"
    } else if !stays_inside {
        "a level must lie inside `datadir`"
    } else {
        return Ok(template);
    };
    Err(SyntaxError::new(mistake, node.span))
}

pub(super) fn uses(template: &str, variable: &str) -> bool {
    split(template).is_some_and(|(_, first, rest)| first == variable || uses(rest, variable))
}

pub(super) fn expand<'a>(
    template: &str,
    values_of: &impl Fn(&str) -> Option<&'a Vec<String>>,
) -> Vec<Expansion> {
    let Some((before, variable, after)) = split(template) else { return vec![Ok(template.into())] };
    let Some(values) = values_of(variable).filter(|values| values.iter().any(|value| !value.is_empty()))
    else {
        return vec![Err(format!("`{variable}` is not set"))];
    };
    let mut expansions = Vec::new();
    for value in values {
        if !is_plain_file_name(value) {
            expansions.push(Err(format!("`{value}` is not a plain file name")));
            continue;
        }
        for rest in expand(after, values_of) {
            expansions.push(rest.map(|rest| format!("{before}{value}{rest}")));
        }
    }
    expansions
}

/// What a level's name may need after it to be a file's.
pub(super) fn endings(name: &str) -> &'static [&'static str] {
    const ENDINGS: [&str; 3] = [".yml", ".yaml", ".json"];
    if ENDINGS.iter().any(|ending| name.ends_with(ending)) { &[""] } else { &ENDINGS }
}

/// The text before the first variable, its name, and the text after it.
fn split(template: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = template.split_once("%{")?;
    let (variable, after) = rest.split_once('}')?;
    Some((before, variable.trim().trim_start_matches("::"), after))
}

fn is_plain_file_name(value: &str) -> bool {
    !value.contains(['/', '\0']) && value.chars().any(|character| character != '.')
}
