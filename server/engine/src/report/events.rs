//! A report as the API's messages: masked, and each small enough for a client with default settings.

use std::time::Duration;

use applyd_api::{
    MAX_EVENT_BYTES,
    v1::{
        self, ApplyError, Diff, DiffDetail, Drift, FieldChange, ObjectResult, apply_response::Event,
    },
};
use applyd_merge::{Change, ChangeKind, Path, Step};
use prost::Message;
use serde_json::Value;
use similar::TextDiff;

use super::{Conflict, Report};
use crate::{
    comparison::Comparison,
    failure::Detail,
    object::api_manager,
    secret::{HIDDEN, Mask},
};

/// What an event's variable part may take. The rest is for names, warnings and framing.
const PAYLOAD_BYTES: usize = MAX_EVENT_BYTES - (256 << 10);
/// Two of these fit an event. The server stores no object that is much larger.
const VALUE_BYTES: usize = PAYLOAD_BYTES / 2 - (64 << 10);
const MESSAGE_BYTES: usize = 1000;
const MAX_WARNINGS: usize = 100;
/// After this, the text diff is still right but no longer the shortest.
const TEXT_DIFF_TIME: Duration = Duration::from_millis(200);

/// As many leading items as fit an event, and whether any were left out.
pub fn fitting<M: Message>(items: impl IntoIterator<Item = M>) -> (Vec<M>, bool) {
    let (mut kept, mut bytes) = (Vec::new(), 0);
    for item in items {
        bytes += prost::encoding::message::encoded_len(1, &item);
        if bytes > PAYLOAD_BYTES {
            return (kept, true);
        }
        kept.push(item);
    }
    (kept, false)
}

pub fn shortened(mut text: String) -> String {
    if text.len() > MESSAGE_BYTES {
        text.truncate(text.floor_char_boundary(MESSAGE_BYTES));
        text.push('…');
    }
    text
}

pub fn result(report: &Report, mask: &Mask<'_>) -> ObjectResult {
    let safe = |text: &str| shortened(mask.text(text));
    let mut warnings: Vec<String> = report
        .warnings
        .iter()
        .take(MAX_WARNINGS)
        .map(|text| safe(text))
        .collect();
    let returned = report
        .live
        .as_ref()
        .filter(|_| report.returns_object && report.ending.is_ok());
    let mut object_json = returned.map(Value::to_string).unwrap_or_default();
    if object_json.len() > PAYLOAD_BYTES {
        object_json.clear();
        warnings.push("the object is too large for an event, and is not returned".to_owned());
    }
    let error = report.ending.as_ref().err().map(|error| {
        let paths = error.paths.iter().cloned().map(shortened).collect();
        ApplyError {
            message: safe(&error.message),
            paths,
            ..error.clone()
        }
        .about(&report.name)
    });
    ObjectResult {
        object: Some(report.reference()),
        action: report.action().into(),
        manifest_index: report.manifest_index,
        basis: report.ending.as_ref().map_or(0, |&(_, basis)| basis.into()),
        error,
        warnings,
        readiness: report.readiness.clone(),
        object_json,
        subresource: report.subresource.as_str().to_owned(),
    }
}

/// The events that precede an object's result.
pub fn details(report: &Report, mask: &Mask<'_>, detail: DiffDetail) -> Vec<Event> {
    let conflicts = report
        .conflicts
        .iter()
        .map(|found| Event::Conflict(conflict(report, found, mask)));
    let mut events: Vec<Event> = conflicts.collect();
    if let Some(comparison) = &report.comparison
        && detail != DiffDetail::None
        && (!comparison.changes.is_empty() || comparison.before.is_none())
    {
        events.push(Event::Diff(Diff {
            object: Some(report.reference()),
            ..diff(report, comparison, mask, detail)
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
struct Pair {
    old: String,
    new: String,
    redacted: bool,
    truncated: bool,
}

impl Pair {
    fn new(path: &Path, old: Option<&Value>, new: Option<&Value>, mask: &Mask<'_>) -> Self {
        let (mut redacted, mut truncated) = (false, false);
        // Two secrets that differ must not look alike.
        let marks = if old.zip(new).is_some_and(|(old, new)| old != new) {
            [" (before)", " (after)"]
        } else {
            ["", ""]
        };
        let [old, new] = [(old, marks[0]), (new, marks[1])].map(|(value, mark)| {
            let Some(mut value) = value.cloned() else {
                return String::new();
            };
            redacted |= mask.hide_with(path, &mut value, &|_| format!("{HIDDEN}{mark}"));
            let json = Some(value.to_string()).filter(|json| json.len() <= VALUE_BYTES);
            truncated |= json.is_none();
            json.unwrap_or_default()
        });
        Self {
            old,
            new,
            redacted,
            truncated,
        }
    }
}

fn conflict(report: &Report, conflict: &Conflict, mask: &Mask<'_>) -> v1::Conflict {
    let values = Pair::new(
        &conflict.path,
        conflict.live.as_ref(),
        conflict.wanted.as_ref(),
        mask,
    );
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

fn diff(report: &Report, comparison: &Comparison, mask: &Mask<'_>, detail: DiffDetail) -> Diff {
    let mut values_cut = false;
    let (changes, changes_cut) = fitting(comparison.changes.iter().map(
        |Change {
             path,
             kind,
             before,
             after,
         }| {
            let values = Pair::new(path, before.as_ref(), after.as_ref(), mask);
            values_cut |= values.truncated;
            let kind = match kind {
                ChangeKind::Added => v1::ChangeKind::Added,
                ChangeKind::Changed => v1::ChangeKind::Changed,
                ChangeKind::Removed => v1::ChangeKind::Removed,
                ChangeKind::Reordered => v1::ChangeKind::Reordered,
            };
            let Pair {
                old: before_json,
                new: after_json,
                redacted,
                ..
            } = values;
            FieldChange {
                path: path.to_string(),
                kind: kind.into(),
                before_json,
                after_json,
                redacted,
            }
        },
    ));
    let mut diff = Diff {
        changes,
        truncated: values_cut || changes_cut,
        ..Diff::default()
    };
    if detail == DiffDetail::Unified {
        let mut text = unified(report, comparison, mask);
        let room = PAYLOAD_BYTES.saturating_sub(diff.encoded_len());
        diff.truncated |= text.len() > room;
        text.truncate(text.floor_char_boundary(room));
        diff.unified = text;
    }
    diff
}

fn unified(
    report: &Report,
    Comparison { before, after, .. }: &Comparison,
    mask: &Mask<'_>,
) -> String {
    // A secret that changes must still show as a changed line.
    let side = |object: &Value, other: Option<&Value>, when: &str| {
        let placeholder = |path: &Path| match other.and_then(|other| at(other, path)) {
            Some(theirs) if Some(theirs) != at(object, path) => format!("{HIDDEN} ({when})"),
            _ => HIDDEN.to_owned(),
        };
        let mut shown = object.clone();
        mask.hide_with(&Path::default(), &mut shown, &placeholder);
        applyd_manifest::to_yaml(&shown)
    };
    let old = before
        .as_ref()
        .map(|before| side(before, Some(after), "before"))
        .unwrap_or_default();
    let new = side(after, before.as_ref(), "after");
    let lines = TextDiff::configure()
        .timeout(TEXT_DIFF_TIME)
        .diff_lines(&old, &new);
    let name = &report.name;
    lines
        .unified_diff()
        .header(&format!("{name} (live)"), &format!("{name} (applied)"))
        .to_string()
}

fn at<'a>(object: &'a Value, path: &Path) -> Option<&'a Value> {
    path.steps()
        .iter()
        .try_fold(object, |value, step| match step {
            Step::Field(name) => value.get(name),
            _ => None,
        })
}
