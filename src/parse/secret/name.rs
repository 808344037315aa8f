//! Whether a key's name says that its value is a secret.

use crate::parse::words::{self, is_one_of};

/// These count wherever they stand, also at the end of a longer word such as `PGPASSWORD`.
const ENDINGS: &str = "password passwd passphrase passcode secret token credential apikey privatekey accesskey \
    secretkey authorization webhook";
/// These count in the same way, but not before other words, as in `pass_count`.
const SHORT_ENDINGS: &str = "pass pw pwd psk creds cookie";
const LOOK_ALIKES: &str = "bypass compass encompass highpass lowpass multipass overpass surpass trespass";
/// Each makes a `key` after it a secret one.
const KINDS_OF_KEY: &str = "access account activation admin aes api app auth client deploy encryption hmac jwt \
    licence license luks master preshared priv private recovery root session shared signing ssh ssl tls unseal vault";
/// As the last word, each makes the value a fact about a secret, as in `token_ttl`.
const DESCRIPTIONS: &str = "accessor age algorithm at authentication backend bits change changed command count \
    date days dir directory enabled endpoint exempt expiration expires expiry file fingerprint format freeze frozen \
    headers host in length lifetime manager method mode name owner path policy port provider pub public rate reason \
    required rotated rotation seconds server service since size state status through ticket timeout ttl type until \
    user username version";
const QUANTITIES: &str = "max min num";

/// Of a name with spaces, only the end counts: `the token expired at` is no secret, and `password (prod)` is one.
pub fn is_secret(name: &str) -> bool {
    let name = name.split(" (").next().unwrap_or(name).trim_end();
    let without_digits = |word| str::trim_end_matches(word, |character: char| character.is_ascii_digit());
    let all: Vec<&str> = words::of(name).map(without_digits).filter(|word| !word.is_empty()).collect();
    let Some(last) = all.last() else { return false };
    let words_after_last_space = words::of(name.rsplit(' ').next().unwrap_or(name)).count();
    let is_word_for_a_secret = |at: usize| {
        let (word, before) = (all[at], at.checked_sub(1).map_or("", |before| all[before]));
        let may_be_short = at > 0 || all.len() == 1;
        ends_in(word.strip_suffix(['s', 'S']).unwrap_or(word), ENDINGS)
            || may_be_short && ends_in(word, SHORT_ENDINGS) && !is_in(word, LOOK_ALIKES)
            || is_one_of(word, &["key", "keys"]) && is_in(before, KINDS_OF_KEY)
            || word.eq_ignore_ascii_case("community") && is_in(before, "snmp ro rw")
    };
    (all.len().saturating_sub(words_after_last_space)..all.len()).any(is_word_for_a_secret)
        && !is_in(all[0], QUANTITIES)
        && !is_in(last, DESCRIPTIONS)
}

/// `--password`, whose value is the next word.
pub fn is_secret_option(word: &str) -> bool {
    let is_a_name = |name: &str| name.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '-');
    word.strip_prefix("--").is_some_and(|name| is_a_name(name) && is_secret(name))
}

/// In `{name: DB_PASSWORD, value: x}`, such a key says what the `value` is.
pub fn names_the_value(key: &str) -> bool {
    is_in(key, "name key option")
}

fn is_in(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn ends_in(word: &str, list: &str) -> bool {
    list.split(' ').any(|ending| {
        let start = word.len().checked_sub(ending.len());
        start.is_some_and(|start| word.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes()))
    })
}
