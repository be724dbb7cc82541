//! A CronJob's schedule.

use std::ops::RangeInclusive;

const MONTHS: &[&str] = &[
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const WEEKDAYS: &[&str] = &["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const SHORTHANDS: [&str; 7] = [
    "@yearly",
    "@annually",
    "@monthly",
    "@weekly",
    "@daily",
    "@midnight",
    "@hourly",
];

/// The numbers that a field allows, and their names from the lowest up.
type Field = (RangeInclusive<u32>, &'static [&'static str]);
const FIELDS: [Field; 5] = [
    (0..=59, &[]),
    (0..=23, &[]),
    (1..=31, &[]),
    (1..=12, MONTHS),
    (0..=6, WEEKDAYS),
];

pub fn check(schedule: &str) -> Result<(), String> {
    let given: Vec<_> = schedule.split_whitespace().collect();
    if schedule.contains("TZ=") {
        Err("the time zone belongs in spec.timeZone".to_owned())
    } else if SHORTHANDS.contains(&schedule) || schedule.starts_with("@every ") {
        Ok(())
    } else if schedule.starts_with('@') {
        Err(format!("there is no shorthand {schedule}"))
    } else if given.len() != FIELDS.len() {
        Err(format!("has {} fields, and not five", given.len()))
    } else {
        given
            .iter()
            .zip(&FIELDS)
            .try_for_each(|(list, field @ (allowed, _))| {
                match list
                    .split(',')
                    .find(|item| !item.is_empty() && !is_valid(item, field))
                {
                    Some(item) => Err(format!(
                        "{item} is not a range within {}-{}",
                        allowed.start(),
                        allowed.end()
                    )),
                    None => Ok(()),
                }
            })
    }
}

/// `*`, `5` or `1-5`, with or without a step such as `/2`.
fn is_valid(item: &str, (allowed, names): &Field) -> bool {
    let (range, step) = item.split_once('/').unwrap_or((item, "1"));
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let number = |text: &str| {
        let named = allowed
            .clone()
            .zip(*names)
            .find(|(_, name)| name.eq_ignore_ascii_case(text));
        named
            .map(|(number, _)| number)
            .or(text.parse().ok())
            .filter(|number| allowed.contains(number))
    };
    let is_ordered = number(first)
        .zip(number(last))
        .is_some_and(|(first, last)| first <= last);
    (is_ordered || matches!(first, "*" | "?")) && step.parse::<u64>().is_ok_and(|step| step > 0)
}
