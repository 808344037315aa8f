//! The order of versions, as dpkg has it. rpm's differs only in unusual punctuation.

use std::cmp::Ordering;

pub fn is_newer(version: &str, other: &str) -> bool {
    sort_key(version) > sort_key(other)
}

/// `comparator` is one such as `<=`. The epoch of `bound` is passed over, since `version` has none.
pub fn satisfies(version: &str, comparator: &str, bound: &str) -> bool {
    match sort_key(version)[1..].cmp(&sort_key(bound)[1..]) {
        Ordering::Less => ["<", "<=", "!="].contains(&comparator),
        Ordering::Equal => ["=", "<=", ">="].contains(&comparator),
        Ordering::Greater => [">", ">=", "!="].contains(&comparator),
    }
}

fn sort_key(version: &str) -> [Vec<i64>; 3] {
    let (epoch, rest) = version.split_once(':').unwrap_or(("0", version));
    let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, "0"));
    [epoch, upstream, revision].map(weights)
}

/// Text and numbers take turns, and a 0 ends each text. A tilde comes before even that, and letters before signs.
fn weights(mut part: &str) -> Vec<i64> {
    let weight = |byte: u8| match byte {
        b'~' => -1,
        _ if byte.is_ascii_alphabetic() => i64::from(byte),
        _ => i64::from(byte) + 256,
    };
    let mut weights = Vec::new();
    while !part.is_empty() {
        let from_number = part.trim_start_matches(|character: char| !character.is_ascii_digit());
        let rest = from_number.trim_start_matches(|character: char| character.is_ascii_digit());
        weights.extend(part[..part.len() - from_number.len()].bytes().map(weight));
        weights.extend([0, from_number[..from_number.len() - rest.len()].parse().unwrap_or(0)]);
        part = rest;
    }
    weights.push(0);
    weights
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_version_satisfies_only_the_bounds_that_admit_it() {
        let bounds = [("<", "2.0"), ("=", "3:1.1-1"), ("=", "1.0-1"), (">=", "1.2")];
        assert_eq!(
            bounds.map(|(comparator, bound)| super::satisfies("1.1-1", comparator, bound)),
            [true, true, false, false]
        );
    }

    #[test]
    fn versions_are_in_dpkgs_order() {
        let in_order =
            ["1.0~rc2-1", "1.0", "1.0-1", "1.0-1+deb12u1", "1.0a", "1.0.1", "1.9", "1.10", "1:0.1"];
        for (index, older) in in_order.iter().enumerate() {
            for (other_index, other) in in_order.iter().enumerate() {
                assert_eq!(super::is_newer(other, older), other_index > index, "{other} and {older}");
            }
        }
    }
}
