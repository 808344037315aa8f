//! A task's `mode`, as Ansible reads it.

use crate::facts::stat::Mode;
use crate::parse::value::{Node, Value};

/// What a new file gets under the usual umask.
pub const DEFAULT: Mode = Mode(0o644);
pub const OF_A_DIRECTORY: Mode = Mode(0o755);

/// None if it cannot be told. An unquoted `644` is decimal, with the odd result that Ansible gives.
/// A symbolic mode changes the one that the file has `before`.
pub fn read(mode: &Node, before: Mode) -> Option<Mode> {
    match &mode.value {
        Value::Int(bits @ 0..=0o7777) => u32::try_from(*bits).ok(),
        Value::Text(text) => u32::from_str_radix(text.trim_start_matches("0o"), 8)
            .ok()
            .or_else(|| text.split(',').try_fold(before.0, apply)),
        _ => None,
    }
    .map(Mode)
}

/// One clause, such as `u=rwx` or `go-w+r`.
fn apply(mut mode: u32, clause: &str) -> Option<u32> {
    let (who, mut actions) = clause.split_at(clause.find(['=', '+', '-'])?);
    let class = |letter| match letter {
        'u' => Some(0o700),
        'g' => Some(0o070),
        'o' => Some(0o007),
        'a' => Some(0o777),
        _ => None,
    };
    let whom = if who.is_empty() {
        0o755
    } else {
        who.chars().try_fold(0, |mask, letter| Some(mask | class(letter)?))?
    };
    while let Some(operator) = actions.chars().next() {
        let (letters, rest) =
            actions[1..].split_at(actions[1..].find(['=', '+', '-']).unwrap_or(actions.len() - 1));
        let bit = |letter| match letter {
            'r' => Some(0o444),
            'w' => Some(0o222),
            'x' => Some(0o111),
            'X' => Some(if mode & 0o111 == 0 { 0 } else { 0o111 }),
            's' | 't' => Some(0),
            _ => None,
        };
        let bits = whom & letters.chars().try_fold(0, |bits, letter| Some(bits | bit(letter)?))?;
        mode = match operator {
            '=' => mode & !whom | bits,
            '+' => mode | bits,
            _ => mode & !bits,
        };
        actions = rest;
    }
    Some(mode)
}
