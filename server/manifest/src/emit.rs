//! Values to block YAML, laid out as kubectl prints it.

use std::iter;

use serde_json::Value;

use crate::body::{self, MAX_IMPLICIT_KEY_BYTES, is_unprintable, write_quoted};
use crate::scalar::Scalar;

/// YAML that reads back as the same value, here and in kubectl. It ends with a line break.
pub fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    write_node(&mut out, value, 0);
    out
}

/// Writes a value from the current column, which is `indent` unless the value fits on the line.
fn write_node(out: &mut String, value: &Value, indent: usize) {
    match value {
        Value::Object(map) if !map.is_empty() => {
            for (index, (key, value)) in map.iter().enumerate() {
                pad(out, if index == 0 { 0 } else { indent });
                write_entry(out, key, value, indent);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                pad(out, if index == 0 { 0 } else { indent });
                out.push_str("- ");
                write_node(out, item, indent + 2);
            }
        }
        Value::String(text) if indent > 0 && suits_block(text) => write_block(out, text, indent),
        Value::String(text) => {
            write_inline(out, text);
            out.push('\n');
        }
        other => {
            body::write_value(out, other);
            out.push('\n');
        }
    }
}

fn write_entry(out: &mut String, key: &str, value: &Value, indent: usize) {
    let start = out.len();
    write_inline(out, key);
    if out.len() - start > MAX_IMPLICIT_KEY_BYTES {
        out.insert_str(start, "? ");
        out.push('\n');
        pad(out, indent);
    }
    let below = match value {
        Value::Object(map) if !map.is_empty() => indent + 2,
        Value::Array(items) if !items.is_empty() => indent,
        _ => {
            out.push_str(": ");
            return write_node(out, value, indent + 2);
        }
    };
    out.push_str(":\n");
    pad(out, below);
    write_node(out, value, below);
}

fn write_inline(out: &mut String, text: &str) {
    if suits_plain(text) {
        out.push_str(text)
    } else {
        write_quoted(out, text)
    }
}

fn write_block(out: &mut String, text: &str, indent: usize) {
    out.push('|');
    if text.starts_with([' ', '\t', '\n']) {
        out.push('2');
    }
    match text.strip_suffix('\n') {
        None => out.push('-'),
        Some(rest) if rest.ends_with('\n') => out.push('+'),
        Some(_) => {}
    }
    out.push('\n');
    for line in text.lines() {
        pad(out, if line.is_empty() { 0 } else { indent });
        out.push_str(line);
        out.push('\n');
    }
}

fn suits_block(text: &str) -> bool {
    text.contains('\n')
        && !text.trim().is_empty()
        && !text.contains(|c| is_unprintable(c) && !matches!(c, '\n' | '\t'))
}

fn suits_plain(text: &str) -> bool {
    let starts_well = match text.strip_prefix('-') {
        Some(flag) => flag
            .strip_prefix('-')
            .unwrap_or(flag)
            .starts_with(char::is_alphabetic),
        None => {
            text.starts_with(|c: char| c.is_alphanumeric() || "/_$(".contains(c))
                || text.starts_with("./")
        }
    };
    starts_well
        && !text.ends_with([' ', ':'])
        && !text.contains(is_unprintable)
        && !text.contains(": ")
        && !text.contains(" #")
        && Scalar::implied_by(text).is_none()
        && !resembles_time(text)
}

/// kubectl takes these for text, but other readers of YAML for a date or a number in base 60.
fn resembles_time(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && text.contains([':', '-'])
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || ":-+._ TtZ".contains(c))
}

fn pad(out: &mut String, columns: usize) {
    out.extend(iter::repeat_n(' ', columns));
}
