//! The lines below an object's result: changes, conflicts and drift.

use std::time::Duration;

use anstyle::Style;
use applyd_api::v1::{ChangeKind, Conflict, Diff, Drift, FieldChange, Resolution};
use applyd_manifest::{diff_lines, to_yaml};
use serde_json::Value;

use super::terminal::{BOLD, CYAN, DIM, GREEN, Line, PLAIN, RED, YELLOW};

/// A list of changes is a summary. A unified diff leaves nothing out.
const MAX_VALUE_LINES: usize = 40;
const MAX_VALUE_CHARS: usize = 120;

pub fn diff(diff: &Diff) -> Vec<Line> {
    let mut lines: Vec<_> = match diff.unified.as_str() {
        "" => diff.changes.iter().flat_map(change).collect(),
        unified => unified_lines(unified),
    };
    lines.extend(diff.truncated.then(truncation));
    lines
}

pub fn conflict(conflict: &Conflict) -> Line {
    let (style, outcome) = match conflict.resolution() {
        Resolution::Forced => (YELLOW, "taken from"),
        Resolution::Yielded => (YELLOW, "left to"),
        Resolution::Blocked | Resolution::Unspecified => (RED, "owned by"),
    };
    let manager = conflict.manager.clone().unwrap_or_default();
    let (live, wanted) = (inline(&conflict.live_json), inline(&conflict.wanted_json));
    Line::new(style, format_args!("  ! {}", conflict.path)).then(
        PLAIN,
        format_args!(": {outcome} {manager}; live {live}, wanted {wanted}"),
    )
}

pub fn drift(drift: &Drift) -> impl Iterator<Item = Line> {
    let fields = drift.fields.iter().map(|field| {
        let line = Line::new(CYAN, format_args!("  ? {}", field.path));
        match &field.manager {
            Some(manager) => line.then(PLAIN, format_args!(": added by {manager}")),
            None => line.then(PLAIN, format_args!(": owned by nobody")),
        }
    });
    fields.chain(drift.truncated.then(truncation))
}

fn truncation() -> Line {
    Line::new(DIM, "  ... the rest is too large to show")
}

fn unified_lines(text: &str) -> Vec<Line> {
    let header = text
        .split_terminator('\n')
        .take_while(|line| !line.starts_with("@@"))
        .count();
    let lines = text.split_terminator('\n').enumerate();
    lines
        .map(|(index, line)| {
            Line::new(
                if index < header {
                    BOLD
                } else {
                    hunk_style(line)
                },
                line,
            )
        })
        .collect()
}

fn hunk_style(line: &str) -> Style {
    match line.as_bytes().first() {
        Some(b'+') => GREEN,
        Some(b'-') => RED,
        Some(b'@') => CYAN,
        _ => PLAIN,
    }
}

fn change(change: &FieldChange) -> Vec<Line> {
    let FieldChange {
        path,
        before_json,
        after_json,
        ..
    } = change;
    match change.kind() {
        ChangeKind::Added => whole_value(GREEN, &format!("  + {path}"), after_json),
        ChangeKind::Removed => whole_value(RED, &format!("  - {path}"), before_json),
        _ => {
            let label = Line::new(YELLOW, format_args!("  ~ {path}"));
            let (before, after) = (inline(before_json), inline(after_json));
            match (block(before_json), block(after_json)) {
                _ if change.kind() == ChangeKind::Reordered => {
                    vec![label.then(PLAIN, format_args!(": reordered, {before} -> {after}"))]
                }
                (Some(old), Some(new)) if old.lines().nth(1).or(new.lines().nth(1)).is_some() => {
                    [label.then(PLAIN, ":")]
                        .into_iter()
                        .chain(changed_lines(&old, &new))
                        .collect()
                }
                _ => vec![
                    label
                        .then(PLAIN, ": ")
                        .then(RED, before)
                        .then(PLAIN, " -> ")
                        .then(GREEN, after),
                ],
            }
        }
    }
}

fn whole_value(style: Style, label: &str, json: &str) -> Vec<Line> {
    let has_parts = json.starts_with(['{', '[']) && json.len() > "{}".len();
    match block(json).filter(|block| has_parts || block.lines().nth(1).is_some()) {
        Some(block) => {
            let lines = block.split_terminator('\n').map(|line| (style, line));
            [Line::new(style, format_args!("{label}:"))]
                .into_iter()
                .chain(indented(lines))
                .collect()
        }
        None => vec![Line::new(style, format_args!("{label}: {}", inline(json)))],
    }
}

/// Such as the one line that changes in a configuration file.
fn changed_lines(old: &str, new: &str) -> Vec<Line> {
    let hunks = diff_lines(old, new, Duration::from_secs(1))
        .unified_diff()
        .context_radius(1)
        .missing_newline_hint(false)
        .to_string();
    indented(
        hunks
            .split_terminator('\n')
            .skip(1)
            .map(|line| (hunk_style(line), line)),
    )
}

fn indented<'a>(mut lines: impl Iterator<Item = (Style, &'a str)>) -> Vec<Line> {
    let shown = lines.by_ref().take(MAX_VALUE_LINES);
    let mut shown: Vec<_> = shown
        .map(|(style, line)| Line::new(style, format_args!("      {}", shorten(line))))
        .collect();
    match lines.count() {
        0 => {}
        more => shown.push(Line::new(
            DIM,
            format_args!("      ... and {more} more; --diff unified shows all"),
        )),
    }
    shown
}

/// A value as it would stand in a file. None if the service left it out.
fn block(json: &str) -> Option<String> {
    Some(match serde_json::from_str(json).ok()? {
        Value::String(text) if text.contains('\n') => text,
        value => to_yaml(&value),
    })
}

fn inline(json: &str) -> String {
    if json.is_empty() {
        "(none)".to_owned()
    } else {
        shorten(json)
    }
}

fn shorten(text: &str) -> String {
    match text
        .char_indices()
        .nth(MAX_VALUE_CHARS)
        .and_then(|(end, _)| text.get(..end))
    {
        Some(start) => format!("{start}..."),
        None => text.to_owned(),
    }
}
