//! Paths as Ansible expands them.

use super::accounts;

/// Expands `$NAME` and `${NAME}`, then `~` and `~user`. What is not set stays as it is.
pub fn expand(path: &str) -> String {
    let expanded = expand_variables(path);
    expand_home(&expanded).unwrap_or(expanded)
}

fn expand_variables(path: &str) -> String {
    let mut parts = path.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = split_after_name(part);
        match std::env::var(name) {
            Ok(value) => expanded.extend([&value, rest]),
            Err(_) => expanded.extend(["$", part]),
        }
    }
    expanded
}

/// `text` is what follows a `$`.
fn split_after_name(text: &str) -> (&str, &str) {
    if let Some(braced) = text.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
        return braced;
    }
    let ends_name = |character: char| !character.is_ascii_alphanumeric() && character != '_';
    text.split_at(text.find(ends_name).unwrap_or(text.len()))
}

fn expand_home(path: &str) -> Option<String> {
    let tail = path.strip_prefix('~')?;
    let (user, rest) = tail.split_at(tail.find('/').unwrap_or(tail.len()));
    let home = if user.is_empty() { accounts::own_home()? } else { accounts::home_of(user)? };
    Some(format!("{}{}", home.trim_end_matches('/'), if rest.is_empty() { "/" } else { rest }))
}
