//! JSON that a YAML parser reads exactly. The API server gives an apply's body to one.

use serde_json::Value;

/// YAML looks only 1024 characters ahead for a key's colon, unless a `?` announces the key.
pub(crate) const MAX_IMPLICIT_KEY_BYTES: usize = 1000;

/// The body of an apply request. It is plain JSON, unless a key is over a thousand bytes long.
pub fn apply_body(object: &Value) -> Vec<u8> {
    let mut body = String::with_capacity(1024);
    write_value(&mut body, object);
    body.into_bytes()
}

pub(crate) fn write_value(out: &mut String, value: &Value) {
    match value {
        Value::Object(map) => {
            out.push('{');
            for (index, (key, value)) in map.iter().enumerate() {
                if index > 0 {
                    out.push(',');
                }
                let start = out.len();
                write_quoted(out, key);
                if out.len() - start > MAX_IMPLICIT_KEY_BYTES {
                    out.insert_str(start, "? ");
                }
                out.push(':');
                write_value(out, value);
            }
            out.push('}');
        }
        Value::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    out.push(',');
                }
                write_value(out, item);
            }
            out.push(']');
        }
        Value::String(text) => write_quoted(out, text),
        scalar => out.push_str(&scalar.to_string()),
    }
}

/// Writes a string that JSON and YAML read alike: no `\/`, and no surrogate pairs.
pub(crate) fn write_quoted(out: &mut String, text: &str) {
    out.push('"');
    let mut written = 0;
    for (at, c) in text
        .char_indices()
        .filter(|(_, c)| matches!(c, '"' | '\\') || is_unprintable(*c))
    {
        out.push_str(text.get(written..at).unwrap_or_default());
        written = at + c.len_utf8();
        match c {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ => out.push_str(&format!("\\u{:04x}", u32::from(c))),
        }
    }
    out.push_str(text.get(written..).unwrap_or_default());
    out.push('"');
}

/// YAML refuses these, or folds them as line breaks.
pub(crate) fn is_unprintable(c: char) -> bool {
    matches!(c, '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
