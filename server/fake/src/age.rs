//! A length of time, as a table shows it.

use jiff::Timestamp;

use crate::clock;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const YEAR: i64 = 365 * DAY;

/// Below each limit, its units.
const UNITS: [(i64, &[(i64, char)]); 9] = [
    (2 * MINUTE, &[(1, 's')]),
    (10 * MINUTE, &[(MINUTE, 'm'), (1, 's')]),
    (3 * HOUR, &[(MINUTE, 'm')]),
    (8 * HOUR, &[(HOUR, 'h'), (MINUTE, 'm')]),
    (2 * DAY, &[(HOUR, 'h')]),
    (8 * DAY, &[(DAY, 'd'), (HOUR, 'h')]),
    (2 * YEAR, &[(DAY, 'd')]),
    (8 * YEAR, &[(YEAR, 'y'), (DAY, 'd')]),
    (i64::MAX, &[(YEAR, 'y')]),
];

/// None if the text is no time.
pub fn since(time: &str) -> Option<String> {
    between(time, &clock::now())
}

pub fn between(start: &str, end: &str) -> Option<String> {
    let [start, end] = [start, end].map(|it| it.parse::<Timestamp>().ok());
    let mut rest = end?.duration_since(start?).as_secs().max(0);
    let (_, units) = UNITS.iter().find(|(limit, _)| rest < *limit)?;

    let mut text = String::new();
    for (length, letter) in *units {
        if text.is_empty() || rest >= *length {
            text += &format!("{}{letter}", rest / length);
        }
        rest %= length;
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_time_has_two_units_and_a_long_one_has_one() {
        for (end, expected) in [
            ("2025-12-31T00:00:00Z", "0s"),
            ("2026-01-01T00:01:59Z", "119s"),
            ("2026-01-01T00:02:00Z", "2m"),
            ("2026-01-01T00:09:59Z", "9m59s"),
            ("2026-01-01T02:59:59Z", "179m"),
            ("2026-01-04T05:00:00Z", "3d5h"),
            ("2028-01-11T00:00:00Z", "2y10d"),
        ] {
            assert_eq!(between("2026-01-01T00:00:00Z", end).unwrap(), expected);
        }
    }
}
