//! Durations such as `1h30m`. The `cel` crate rounds them, and passes over text that it cannot read.

use chrono::TimeDelta;

const UNITS: [(&str, i128); 8] = [
    ("ns", 1),
    ("us", 1_000),
    ("\u{b5}s", 1_000),
    ("\u{3bc}s", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("m", 60_000_000_000),
    ("h", 3_600_000_000_000),
];

/// Later digits are worth less than a nanosecond in every unit.
const MAX_DECIMALS: usize = 18;

pub(super) fn parse_duration(text: &str) -> Option<TimeDelta> {
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut rest =
        Some(text.strip_prefix(['+', '-']).unwrap_or(text)).filter(|rest| !rest.is_empty())?;
    if rest == "0" {
        return Some(TimeDelta::zero());
    }
    let mut nanoseconds = 0_i128;
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let (_, unit) = UNITS.iter().find(|(name, _)| *name == unit)?;
        let (whole, decimals) = number.split_once('.').unwrap_or((number, ""));
        let decimals = decimals.get(..MAX_DECIMALS).unwrap_or(decimals);
        let scaled = format!("{whole}{decimals}")
            .parse::<i128>()
            .ok()?
            .checked_mul(*unit)?;
        nanoseconds =
            nanoseconds.checked_add(scaled / 10_i128.pow(decimals.len().try_into().ok()?))?;
        rest = tail;
    }
    let signed = if text.starts_with('-') {
        -nanoseconds
    } else {
        nanoseconds
    };
    signed.try_into().ok().map(TimeDelta::nanoseconds)
}
