//! Any file is read or refused at one of its lines, and what was read
//! survives both emitters.

#![no_main]

use applyd_manifest::{Error, Limits, Reader, apply_body, decode_file, read_value, to_yaml};
use serde_json::Value;

/// Small enough for short inputs to reach.
const LIMITS: Limits = Limits {
    max_bytes: 64 * 1024,
    max_objects: 16,
    max_depth: 32,
};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(text) = decode_file(file) else {
        return;
    };

    check_objects(&text);

    match read_value(&text, LIMITS) {
        Ok(value) => check_round_trips(&value),
        Err(error) => check_error(&text, &error),
    }

    // The emitters must also carry text that the reader would never produce.
    check_round_trips(&serde_json::json!({&text: [&text], "value": &text}));
});

fn check_objects(text: &str) {
    let documents = match Reader::new(LIMITS).objects(text) {
        Ok(documents) => documents,
        Err(error) => return check_error(text, &error),
    };

    assert!(documents.len() <= LIMITS.max_objects);
    for document in &documents {
        assert!(document.object.is_object());
        assert!(depth(&document.object) <= LIMITS.max_depth);
        check_line(text, document.line);
        check_round_trips(&document.object);
    }
}

fn check_error(text: &str, error: &Error) {
    assert!(!error.message.is_empty());
    check_line(text, error.line);
}

fn check_line(text: &str, line: usize) {
    let last = text.split('\n').count();
    assert!((1..=last).contains(&line), "line {line} of {last}");
}

fn check_round_trips(value: &Value) {
    let body = String::from_utf8(apply_body(value)).expect("a body is UTF-8");
    // The API server reads a body as YAML. Inside a block list, so do we.
    let body_as_yaml = format!("- {body}");
    let in_list = Value::Array(vec![value.clone()]);

    check_reads_as(&to_yaml(value), value);
    check_reads_as(&body, value);
    check_reads_as(&body_as_yaml, &in_list);
}

fn check_reads_as(text: &str, value: &Value) {
    let read = read_value(text, Limits::default());
    assert_eq!(read.as_ref(), Ok(value), "written as {text:?}");
}

fn depth(value: &Value) -> usize {
    let below = match value {
        Value::Array(items) => items.iter().map(depth).max(),
        Value::Object(map) => map.values().map(depth).max(),
        _ => None,
    };

    1 + below.unwrap_or(0)
}
