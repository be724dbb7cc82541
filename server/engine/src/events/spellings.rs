//! The ways in which the API server, or a webhook, can quote a Secret's value.

use std::fmt::Write;

use applyd_merge::{BASE64, go_quote};
use base64::Engine;
use serde_json::Value;

/// Adds the spellings of every value within `value`.
pub fn collect(value: &Value, found: &mut Vec<String>) {
    match value {
        Value::Null => {}
        Value::String(text) => add_text(text, found),
        Value::Bool(_) | Value::Number(_) => add_text(&value.to_string(), found),
        Value::Object(map) => map.values().for_each(|it| collect(it, found)),
        Value::Array(items) => {
            // Go also reads bytes from a list of numbers, as a patch may have it.
            let byte = |item: &Value| u8::try_from(item.as_u64()?).ok();
            if let Some(bytes) = items.iter().map(byte).collect::<Option<Vec<_>>>() {
                add_bytes(&bytes, found);
            }
            items.iter().for_each(|it| collect(it, found));
        }
    }
}

/// The text may be plain or base64, in which the server skips line breaks.
fn add_text(text: &str, found: &mut Vec<String>) {
    add_bytes(text.as_bytes(), found);

    let joined = text.replace(['\r', '\n'], "");
    if let Ok(bytes) = BASE64.decode(&joined) {
        add_bytes(&bytes, found);
        // With stray bits in its last digit, it is not what the bytes encode to.
        add(joined, found);
    }
}

fn add_bytes(bytes: &[u8], found: &mut Vec<String>) {
    let text = as_go_string(bytes);

    add(BASE64.encode(bytes), found);
    add(go_quoted(bytes), found);

    let json = Value::from(text.as_str()).to_string();
    let json = json.trim_matches('"');
    add(escaped_for_html(json), found);
    add(json.to_owned(), found);
    add(text.trim().to_owned(), found);
}

/// Most values read the same in most spellings, and may be large.
fn add(spelling: String, found: &mut Vec<String>) {
    if found.last() != Some(&spelling) {
        found.push(spelling);
    }
}

/// Go replaces each byte that is not UTF-8, where Rust replaces each run.
fn as_go_string(bytes: &[u8]) -> String {
    let mut text = String::new();

    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    text
}

/// As Go's `%q` has it, without the quotes.
fn go_quoted(bytes: &[u8]) -> String {
    let mut text = String::new();

    for chunk in bytes.utf8_chunks() {
        let quoted = go_quote(chunk.valid());
        text += &quoted[1..quoted.len() - 1];

        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// As Go's JSON encoder has it.
fn escaped_for_html(json: &str) -> String {
    json.replace('<', r"\u003c")
        .replace('>', r"\u003e")
        .replace('&', r"\u0026")
}
