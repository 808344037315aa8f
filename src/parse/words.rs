//! The words in a name.

/// Splits at separators and at camelCase humps: `OSFrozen_at` is `OS`, `Frozen` and `at`.
pub fn of(key: &str) -> impl Iterator<Item = &str> {
    key.split(|character: char| !character.is_alphanumeric()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let (word, after) = rest.split_at(first_hump(rest));
            rest = after;
            (!word.is_empty()).then_some(word)
        })
    })
}

fn first_hump(text: &str) -> usize {
    let bytes = text.as_bytes();
    let starts_a_word = |at: &usize| {
        let (before, here) = (bytes[at - 1], bytes[*at]);
        let ends_an_acronym =
            before.is_ascii_uppercase() && bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        here.is_ascii_uppercase()
            && (before.is_ascii_lowercase() || before.is_ascii_digit() || ends_an_acronym)
    };
    (1..bytes.len()).find(starts_a_word).unwrap_or(bytes.len())
}

pub fn is_one_of(word: &str, known: &[&str]) -> bool {
    known.iter().any(|known| word.eq_ignore_ascii_case(known))
}

pub fn has_one_of(key: &str, known: &[&str]) -> bool {
    of(key).any(|word| is_one_of(word, known))
}
