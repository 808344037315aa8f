//! What an unquoted YAML scalar means, which differs from one program to the next.

use super::json;
use super::value::Value;

/// YAML 1.1 as Ansible reads it, less the sexagesimal numbers and with dates left as text.
pub fn ansible(text: &str) -> Result<Value, &'static str> {
    Ok(match text {
        "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Value::Bool(true),
        "no" | "No" | "NO" | "off" | "Off" | "OFF" => Value::Bool(false),
        _ => keyword(text)
            .or_else(|| number_1_1(&text.replace('_', ""), text))
            .unwrap_or_else(|| Value::Text(text.into())),
    })
}

/// YAML 1.1 as Ruby reads it: its words in any case, commas in numbers, and `12:30` as seconds.
pub fn ruby(text: &str) -> Value {
    let sexagesimal = || {
        let parts: Vec<&str> = text.split(':').collect();
        let is_minutes =
            |part: &&str| all_digits(part) && part.len() <= 2 && (part.len() == 1 || *part < "60");
        ((2..=3).contains(&parts.len()) && parts[1..].iter().all(is_minutes)).then_some(())?;
        let weighted = parts
            .iter()
            .zip([3600, 60, 1])
            .map(|(part, weight)| part.parse::<i64>().ok()?.checked_mul(weight));
        weighted.reduce(|sum, seconds| sum?.checked_add(seconds?))?.map(Value::Int)
    };
    let number = || number_1_1(&text.replace(['_', ','], ""), text).filter(|_| !text.ends_with([',', '_']));
    match text.to_lowercase().as_str() {
        "yes" | "on" => Value::Bool(true),
        "no" | "off" => Value::Bool(false),
        word => {
            keyword(word).or_else(sexagesimal).or_else(number).unwrap_or_else(|| Value::Text(text.into()))
        }
    }
}

/// YAML 1.2, where `yes` and `0755` are text.
pub fn core(text: &str) -> Result<Value, &'static str> {
    let digits = unsigned(text);
    let number = || match digits.as_bytes() {
        [b'0', b'x', ..] => in_radix(text, &digits[2..], 16),
        [b'0', b'o', ..] => in_radix(text, &digits[2..], 8),
        [b'0', _, ..] if all_digits(digits) => None,
        _ if all_digits(digits) => Some(json::number(text.trim_start_matches('+'))),
        _ => text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float),
    };
    Ok(keyword(text).or_else(number).unwrap_or_else(|| Value::Text(text.into())))
}

fn keyword(text: &str) -> Option<Value> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        ".nan" | ".NaN" | ".NAN" => Value::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Value::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Value::Float(f64::NEG_INFINITY),
        _ => return None,
    })
}

fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['-', '+']).unwrap_or(text)
}

fn in_radix(text: &str, digits: &str, radix: u32) -> Option<Value> {
    let number = i64::from_str_radix(digits, radix).ok().filter(|_| digits == unsigned(digits))?;
    Some(Value::Int(if text.starts_with('-') { -number } else { number }))
}

/// `bare` is `written` without its digit separators.
fn number_1_1(bare: &str, written: &str) -> Option<Value> {
    if !unsigned(written).starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    let digits = unsigned(bare);
    match digits.as_bytes() {
        [b'0', b'x', ..] => in_radix(bare, &digits[2..], 16),
        [b'0', b'b', ..] => in_radix(bare, &digits[2..], 2),
        [b'0', _, ..] if all_digits(digits) => in_radix(bare, digits, 8),
        _ if all_digits(digits) => Some(json::number(bare.trim_start_matches('+'))),
        _ => {
            // A float needs its point, and an exponent needs its sign.
            let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "+"));
            (mantissa.contains('.') && exponent.starts_with(['+', '-']))
                .then(|| bare.parse().ok().map(Value::Float))?
        }
    }
}
