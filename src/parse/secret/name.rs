//! Whether a key's name says that its value is a secret.

use crate::parse::words::{self, is_one_of};

/// These count wherever they stand, also at the end of a longer word such as `PGPASSWORD`.
const ENDINGS: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "secret",
    "token",
    "credential",
    "apikey",
    "privatekey",
    "accesskey",
    "secretkey",
    "authorization",
    "rootpw",
    "bindpw",
];
/// These count only as the last word, since `pass_count` is no secret.
const LAST_WORDS: [&str; 9] = ["pass", "pw", "pwd", "psk", "creds", "cookie", "salt", "webhook", "community"];
/// Each makes a `key` after it a secret one.
const KINDS_OF_KEY: [&str; 22] = [
    "access",
    "account",
    "activation",
    "api",
    "app",
    "auth",
    "client",
    "deploy",
    "encryption",
    "hmac",
    "licence",
    "license",
    "master",
    "priv",
    "private",
    "recovery",
    "session",
    "shared",
    "signing",
    "ssh",
    "ssl",
    "tls",
];
/// As the last word, each makes the value a fact about a secret, as in `token_ttl`.
const DESCRIPTIONS: &str = "accessor age at authentication backend changed command count date days dir directory \
    enabled endpoint exempt expiration expires expiry file format freeze frozen host length lifetime manager method \
    mode name owner path policy port provider reason required rotated rotation seconds server service since state \
    status ticket timeout ttl type until user username version";
const QUANTITIES: [&str; 3] = ["max", "min", "num"];

/// Of a name with spaces, only the end counts: `the token expired at` is no secret.
pub fn is_secret(name: &str) -> bool {
    let without_digits = |word| str::trim_end_matches(word, |character: char| character.is_ascii_digit());
    let all: Vec<&str> = words::of(name).map(without_digits).filter(|word| !word.is_empty()).collect();
    let Some(last) = all.last() else { return false };
    let own = words::of(name.trim_end().rsplit(' ').next().unwrap_or(name)).count();
    let names_one = |at: usize| {
        has_a_secret_ending(all[at])
            || at > 0 && is_one_of(all[at], &["key", "keys"]) && is_one_of(all[at - 1], &KINDS_OF_KEY)
    };
    if is_one_of(last, &LAST_WORDS) {
        return true;
    }
    (all.len().saturating_sub(own)..all.len()).any(names_one)
        && !is_one_of(all[0], &QUANTITIES)
        && !DESCRIPTIONS.split(' ').any(|word| word.eq_ignore_ascii_case(last))
}

fn has_a_secret_ending(word: &str) -> bool {
    let word = word.strip_suffix(['s', 'S']).unwrap_or(word).as_bytes();
    ENDINGS.iter().any(|ending| {
        let start = word.len().checked_sub(ending.len());
        start.is_some_and(|start| word[start..].eq_ignore_ascii_case(ending.as_bytes()))
    })
}
