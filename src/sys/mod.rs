//! Files, processes and accounts. Nothing here knows what a fact is.

pub mod accounts;
pub mod ancestry;
pub mod ansible;
pub mod atomic;
pub mod process;
pub mod read;

/// The system's words for an error, without Rust's `(os error N)`.
pub fn describe(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error ").next().unwrap_or(&text).to_owned()
}

/// `$NAME` and `${NAME}`, then `~` and `~user`, as Ansible expands a path. What is not set stays.
pub fn expand(path: &str) -> String {
    let mut parts = path.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let plain = part
            .find(|character: char| !character.is_ascii_alphanumeric() && character != '_')
            .unwrap_or(part.len());
        let (name, rest) =
            part.strip_prefix('{').and_then(|braced| braced.split_once('}')).unwrap_or(part.split_at(plain));
        match std::env::var(name) {
            Ok(value) => expanded.extend([&value, rest]),
            Err(_) => expanded.extend(["$", part]),
        }
    }
    let Some(tail) = expanded.strip_prefix('~') else { return expanded };
    let (user, rest) = tail.split_at(tail.find('/').unwrap_or(tail.len()));
    let home = if user.is_empty() {
        std::env::var("HOME").ok().or_else(|| accounts::home(None))
    } else {
        accounts::home(Some(user))
    };
    home.map_or_else(
        || expanded.clone(),
        |home| format!("{}{}", home.trim_end_matches('/'), if rest.is_empty() { "/" } else { rest }),
    )
}
