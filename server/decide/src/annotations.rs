//! The options that an object can carry as annotations.
//!
//! None of them takes or destroys anything, because operators copy annotations
//! from their users' resources.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, FieldPolicy, FieldRule};
use serde_json::Value;

use crate::error::{Detail, invalid, shortened};
use crate::field_rules::FieldRules;
use crate::item::{Item, ManifestOptions, watch_field};
use crate::object::entries_except;

const PREFIX: &str = "applyd.io/";
const OPTIONS: &str = "after, create-only, failed-when, grow-claims, keep-live, \
    ready-when, restart-on, retain, run-once and watch-fields";
/// What applyd itself writes, and an exported object may have.
const MARKS: [&str; 7] = [
    "attempt",
    "put-back",
    "recreating",
    "restart-baseline",
    "restart-mark",
    "retained-by",
    "run-hash",
];

const MOST_RULES: usize = 100;
const OPTIONS_BYTES: usize = 256;
const NAME_BYTES: usize = 64;

/// Adds to the options of `item` what its annotations say.
pub fn read(item: &mut Item) -> Result<(), ApplyError> {
    // These are the annotations of whoever applies the object itself.
    if !item.is_object() {
        return Ok(());
    }

    let mut is_annotated = false;
    for (key, value) in entries_except(&item.object["metadata"]["annotations"], &[]) {
        let Some(name) = key.strip_prefix(PREFIX) else {
            continue;
        };
        if value.is_null() || MARKS.contains(&name) {
            continue;
        }

        is_annotated = true;
        item.option_bytes += set(Arc::make_mut(&mut item.options), name, value)
            .map_err(|it| it.about(shortened(format!("the annotation {key:?}"))))?;
    }

    if is_annotated {
        item.option_bytes += copied_bytes(&item.options);
        item.options.check()?;
    }
    Ok(())
}

/// Returns the memory that new rules take.
fn set(options: &mut ManifestOptions, name: &str, value: &Value) -> Result<usize, ApplyError> {
    let Some(text) = value.as_str().map(str::trim) else {
        return Err(invalid("it must be a string; quote the value"));
    };

    match name {
        "after" => options.after.extend(split(text)),
        "restart-on" => options.restart_on.extend(split(text)),
        "create-only" => options.create_only |= truth(text)?,
        "grow-claims" => options.grow_claims |= truth(text)?,
        "retain" => options.retain |= truth(text)?,
        "run-once" => options.run_once |= truth(text)?,
        "failed-when" => unless_set(&mut options.failed_when, text),
        "ready-when" => unless_set(&mut options.ready_when, text),
        "keep-live" => return keep_live(options, text),
        "watch-fields" => return watch_fields(options, text),
        "adopt" | "force" | "recreate" => {
            return Err(invalid(
                "what takes or destroys is never an annotation; set it in the request",
            ));
        }
        _ => return Err(invalid(format!("it is unknown; the options are {OPTIONS}"))),
    }
    Ok(0)
}

fn keep_live(options: &mut ManifestOptions, text: &str) -> Result<usize, ApplyError> {
    let given = options
        .rules
        .iter()
        .map(|(it, policy)| (it.to_string(), policy));
    let added = split(text).map(|path| (path, FieldPolicy::KeepLive));
    let rule = |(path, policy): (String, FieldPolicy)| FieldRule {
        path,
        policy: policy.into(),
    };

    let rules: Vec<_> = added.chain(given).take(MOST_RULES + 1).map(rule).collect();
    if rules.len() > MOST_RULES || text.len() > 16 << 10 {
        return Err(invalid(format!(
            "it takes at most 16 KiB, and {MOST_RULES} paths with the manifest's rules"
        )));
    }

    options.rules = Arc::new(FieldRules::parse(&rules)?);
    Ok(rules.iter().map(FieldRules::weight).sum())
}

fn watch_fields(options: &mut ManifestOptions, text: &str) -> Result<usize, ApplyError> {
    let mut bytes = 0;

    for path in split(text) {
        options.watch_fields.push(watch_field(&path)?);
        bytes += FieldRules::weight_of_path(&path);
    }
    Ok(bytes)
}

fn truth(text: &str) -> Result<bool, ApplyError> {
    match text.to_ascii_lowercase().as_str() {
        "true" => Ok(true),
        "false" => Ok(false),
        _ => Err(invalid(r#"it must be "true" or "false""#)),
    }
}

fn unless_set(option: &mut String, text: &str) {
    if option.is_empty() {
        text.clone_into(option);
    }
}

/// At commas and line breaks, but not within the brackets or quotes of a path.
/// It stops a little past the limit of any list.
fn split(text: &str) -> impl Iterator<Item = String> {
    let (mut is_bracketed, mut is_quoted, mut is_escaped) = (false, false, false);
    let is_separator = move |character| {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = is_quoted,
            '"' => is_quoted = !is_quoted,
            '[' | ']' if !is_quoted => is_bracketed = character == '[',
            ',' | '\n' => return !is_quoted && !is_bracketed,
            _ => {}
        }
        false
    };

    let parts = text.split(is_separator).map(str::trim);
    let parts = parts.filter(|part| !part.is_empty());
    parts.take(2 * MOST_RULES).map(str::to_owned)
}

fn copied_bytes(options: &ManifestOptions) -> usize {
    let names = options.after.iter().chain(&options.restart_on);
    let texts = names.chain([&options.ready_when, &options.failed_when]);

    OPTIONS_BYTES + texts.map(|text| NAME_BYTES + text.len()).sum::<usize>()
}
