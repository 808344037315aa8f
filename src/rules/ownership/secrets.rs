//! Whether a fact looks as if it holds a secret, so that no advice opens it to more users.

const WORDS: [&str; 9] =
    ["password", "passwd", "passphrase", "secret", "token", "credential", "apikey", "privatekey", "vault"];

pub fn may_be_in(text: &str) -> bool {
    let folded = text.to_lowercase().replace(['_', '-', ' '], "");
    WORDS.iter().any(|word| folded.contains(word))
        || crate::freeze::recognise::words::has_one_of(text, &["pass", "pw", "psk"])
}
