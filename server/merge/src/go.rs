//! Text as Go prints and reads it, for the places where the API server must be matched.

use base64::{
    alphabet,
    engine::{GeneralPurpose, general_purpose::PAD},
};
use serde::Serialize;
use unicode_general_category::{GeneralCategory, get_general_category};

/// Base64 as Go reads and writes it.
pub const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    PAD.with_decode_allow_trailing_bits(true),
);

/// A string as Go's `%q` prints it.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);

    quoted.push('"');
    for character in text.chars() {
        if is_printable(character) && !matches!(character, '"' | '\\') {
            quoted.push(character);
        } else {
            quoted.push_str(&escape(character));
        }
    }
    quoted.push('"');

    quoted
}

/// Go prints letters, marks, numbers, punctuation, symbols and the ASCII space.
fn is_printable(character: char) -> bool {
    use GeneralCategory::*;

    if character.is_ascii() {
        return !character.is_ascii_control();
    }

    !matches!(
        get_general_category(character),
        Control
            | Format
            | PrivateUse
            | Unassigned
            | SpaceSeparator
            | LineSeparator
            | ParagraphSeparator
    )
}

fn escape(character: char) -> String {
    let letter = match character {
        '"' | '\\' => character,
        '\x07' => 'a',
        '\x08' => 'b',
        '\x0c' => 'f',
        '\n' => 'n',
        '\r' => 'r',
        '\t' => 't',
        '\x0b' => 'v',
        '\0'..='\x7f' => return format!("\\x{:02x}", u32::from(character)),
        '\u{80}'..='\u{ffff}' => return format!("\\u{:04x}", u32::from(character)),
        _ => return format!("\\U{:08x}", u32::from(character)),
    };
    format!("\\{letter}")
}

/// JSON as Go writes it, with the characters that HTML cares about escaped.
pub fn json(value: &impl Serialize) -> String {
    let is_escaped = |character| matches!(character, '<' | '>' | '&' | '\u{2028}' | '\u{2029}');
    let escape = |it: char| {
        if is_escaped(it) {
            format!("\\u{:04x}", u32::from(it))
        } else {
            it.to_string()
        }
    };
    let text = serde_json::to_string(value).unwrap_or_default();
    if text.contains(is_escaped) {
        text.chars().map(escape).collect()
    } else {
        text
    }
}
