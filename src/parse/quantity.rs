//! Lengths of time and sizes, as people type them.

use jiff::SignedDuration;

/// `90d`, `2w`, `36h`, `1d 12h`, `90 days`. A number needs its unit.
pub fn duration(text: &str) -> Result<SignedDuration, String> {
    let refusal = || format!("`{text}` is not a length of time; write it like 90d, 2w, 12h or 30s");
    let (mut rest, mut seconds) = (text.trim(), 0.0);
    while !rest.is_empty() {
        let (number, unit, after) = split(rest).ok_or_else(refusal)?;
        seconds += number
            * match unit.to_lowercase().as_str() {
                "ms" => 0.001,
                "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
                // `6M` is more likely months, which have no fixed length.
                "m" if unit == "m" => 60.0,
                "min" | "mins" | "minute" | "minutes" => 60.0,
                "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
                "d" | "day" | "days" => 86_400.0,
                "w" | "week" | "weeks" => 7.0 * 86_400.0,
                "y" | "year" | "years" => 365.0 * 86_400.0,
                _ => return Err(refusal()),
            };
        rest = after;
    }
    if !(0.001..1e11).contains(&seconds) {
        return Err(format!("`{text}` is out of range for a length of time"));
    }
    Ok(SignedDuration::from_millis((seconds * 1000.0).round() as i64))
}

/// A script's time limit: a length of time, or plain seconds as in Ansible.
pub fn timeout(text: &str) -> Result<SignedDuration, String> {
    duration(&format!("{text}{}", if text.parse::<f64>().is_ok() { "s" } else { "" }))
}

/// `16MiB`, `512k`, or plain bytes.
pub fn size(text: &str) -> Result<usize, String> {
    let refusal = || format!("`{text}` is not a size from 1 byte to 1GiB; write it like 16MiB");
    let (number, unit, _) = split(text.trim()).filter(|(.., rest)| rest.is_empty()).ok_or_else(refusal)?;
    let power = match unit.to_lowercase().as_str() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 1,
        "m" | "mb" | "mib" => 2,
        "g" | "gb" | "gib" => 3,
        _ => return Err(refusal()),
    };
    let bytes = (number * 1024_f64.powi(power)) as usize;
    (1..=1 << 30).contains(&bytes).then_some(bytes).ok_or_else(refusal)
}

/// A leading number, its unit, and what follows.
fn split(text: &str) -> Option<(f64, &str, &str)> {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
    let number = text[..text.len() - rest.len()].parse().ok()?;
    let rest = rest.trim_start();
    let after = rest.trim_start_matches(char::is_alphabetic);
    Some((number, &rest[..rest.len() - after.len()], after.trim_start()))
}

pub fn positive(text: &str) -> Result<usize, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|number| *number > 0)
        .ok_or_else(|| format!("`{text}` is not a whole number above 0"))
}

pub fn depth(text: &str) -> Result<usize, String> {
    let most = super::document::Limits::MAX_DEPTH;
    positive(text)
        .ok()
        .filter(|depth| *depth <= most)
        .ok_or_else(|| format!("`{text}` is not a depth from 1 to {most}"))
}
