//! The events that precede an object's result: conflicts, diff and drift.

use std::time::Duration;

use applyd_api::v1::apply_response::Event;
use applyd_api::v1::{self, DiffDetail, Drift, FieldChange};
use applyd_decide::conflict::Conflict;
use applyd_decide::diff::Diff;
use applyd_decide::managers::api_manager;
use applyd_merge::{Change, ChangeKind, Path, Step};
use prost::Message;
use serde_json::Value;

use super::bounds::{PAYLOAD_BYTES, fitting};
use super::mask::{HIDDEN, Mask};
use super::report::Report;

/// Two of these fit an event. The server stores no object that is much larger.
const VALUE_BYTES: usize = PAYLOAD_BYTES / 2 - (64 << 10);
const TEXT_DIFF_TIME: Duration = Duration::from_millis(200);

pub fn details(report: &Report, mask: &Mask<'_>, detail: DiffDetail) -> Vec<Event> {
    let mut events = Vec::new();

    for conflict in &report.conflicts {
        events.push(Event::Conflict(conflict_event(report, conflict, mask)));
    }

    if let Some(diff) = &report.diff
        && detail != DiffDetail::None
        && (!diff.changes.is_empty() || diff.before.is_none())
    {
        events.push(Event::Diff(v1::Diff {
            object: Some(report.reference()),
            ..diff_event(report, diff, mask, detail)
        }));
    }

    if !report.drift.is_empty() {
        let (fields, truncated) = fitting(report.drift.iter().cloned());
        events.push(Event::Drift(Drift {
            object: Some(report.reference()),
            fields,
            truncated,
        }));
    }
    events
}

/// Two values of one field, as JSON.
#[derive(Default)]
struct Pair {
    old: String,
    new: String,
    redacted: bool,
    truncated: bool,
}

impl Pair {
    fn new(path: &Path, old: Option<&Value>, new: Option<&Value>, mask: &Mask<'_>) -> Self {
        // Two secrets that differ must not look alike.
        let (old_mark, new_mark) = match (old, new) {
            (Some(old), Some(new)) if old != new => (" (before)", " (after)"),
            _ => ("", ""),
        };

        let mut pair = Self::default();
        pair.old = pair.show(path, old, old_mark, mask);
        pair.new = pair.show(path, new, new_mark, mask);
        pair
    }

    fn show(&mut self, path: &Path, value: Option<&Value>, mark: &str, mask: &Mask<'_>) -> String {
        let Some(mut value) = value.cloned() else {
            return String::new();
        };
        self.redacted |= mask.hide_with(path, &mut value, &|_| format!("{HIDDEN}{mark}"));

        let json = value.to_string();
        if json.len() > VALUE_BYTES {
            self.truncated = true;
            return String::new();
        }
        json
    }
}

fn conflict_event(report: &Report, conflict: &Conflict, mask: &Mask<'_>) -> v1::Conflict {
    let (live, wanted) = (conflict.live.as_ref(), conflict.wanted.as_ref());
    let values = Pair::new(&conflict.path, live, wanted, mask);

    v1::Conflict {
        object: Some(report.reference()),
        path: conflict.path.to_string(),
        manager: Some(api_manager(&conflict.manager)),
        live_json: values.old,
        wanted_json: values.new,
        redacted: values.redacted,
        resolution: conflict.resolution.into(),
    }
}

fn diff_event(report: &Report, diff: &Diff, mask: &Mask<'_>, detail: DiffDetail) -> v1::Diff {
    let mut lacks_values = false;
    let (changes, lacks_changes) = fitting(diff.changes.iter().map(|change| {
        let (before, after) = (change.before.as_ref(), change.after.as_ref());
        let values = Pair::new(&change.path, before, after, mask);
        lacks_values |= values.truncated;
        field_change(change, values)
    }));

    let mut event = v1::Diff {
        changes,
        truncated: lacks_values || lacks_changes,
        ..v1::Diff::default()
    };
    if detail == DiffDetail::Unified {
        let mut text = unified(report, diff, mask);
        let room = PAYLOAD_BYTES.saturating_sub(event.encoded_len());

        event.truncated |= text.len() > room;
        text.truncate(text.floor_char_boundary(room));
        event.unified = text;
    }
    event
}

fn field_change(change: &Change, values: Pair) -> FieldChange {
    let kind = match change.kind {
        ChangeKind::Added => v1::ChangeKind::Added,
        ChangeKind::Changed => v1::ChangeKind::Changed,
        ChangeKind::Removed => v1::ChangeKind::Removed,
        ChangeKind::Reordered => v1::ChangeKind::Reordered,
    };

    FieldChange {
        path: change.path.to_string(),
        kind: kind.into(),
        before_json: values.old,
        after_json: values.new,
        redacted: values.redacted,
    }
}

fn unified(report: &Report, diff: &Diff, mask: &Mask<'_>) -> String {
    let (before, after) = (diff.before.as_ref(), &diff.after);
    let old = before.map(|before| masked_yaml(before, Some(after), "before", mask));
    let (old, new) = (
        old.unwrap_or_default(),
        masked_yaml(after, before, "after", mask),
    );

    let name = &report.name;
    applyd_manifest::diff_lines(&old, &new, TEXT_DIFF_TIME)
        .unified_diff()
        .header(&format!("{name} (live)"), &format!("{name} (applied)"))
        .to_string()
}

/// A secret that differs in `other` is marked, so that it shows as a changed line.
fn masked_yaml(object: &Value, other: Option<&Value>, mark: &str, mask: &Mask<'_>) -> String {
    let placeholder = |path: &Path| match other.and_then(|other| at(other, path)) {
        Some(theirs) if Some(theirs) != at(object, path) => format!("{HIDDEN} ({mark})"),
        _ => HIDDEN.to_owned(),
    };

    let mut shown = object.clone();
    mask.hide_with(&Path::default(), &mut shown, &placeholder);
    applyd_manifest::to_yaml(&shown)
}

fn at<'a>(object: &'a Value, path: &Path) -> Option<&'a Value> {
    path.steps()
        .iter()
        .try_fold(object, |value, step| match step {
            Step::Field(name) => value.get(name),
            _ => None,
        })
}
