//! A schema's text inside source code, where it must stay text.

use crate::Error;

/// How a language writes a character beyond U+FFFF.
#[derive(Clone, Copy)]
pub enum Astral {
    /// `\U0001f600`
    Whole,
    /// `\ud83d\ude00`
    Surrogates,
}

/// A string literal in ASCII.
pub fn literal(text: &str, astral: Astral) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match (c, astral) {
            // Java would read these as source even when they are written with \u.
            ('"' | '\\' | '\n' | '\r', _) => out.extend(c.escape_default()),
            (' '..='~', _) => out.push(c),
            ('\u{10000}'.., Astral::Whole) => out += &format!("\\U{:08x}", u32::from(c)),
            _ => out.extend(
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}")),
            ),
        }
    }
    out + "\""
}

/// The lines of a description, split at whatever some compiler takes for a line's end. Characters that XML
/// forbids, or that make an editor show the code in another order, are replaced.
pub fn lines(description: &str) -> Vec<String> {
    let shown = |c: char| match c {
        '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
            char::REPLACEMENT_CHARACTER
        }
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    let lines = description
        .lines()
        .flat_map(|line| line.split(['\r', '\u{85}', '\u{2028}', '\u{2029}']));
    lines
        .map(|line| line.trim_end().chars().map(shown).collect())
        .collect()
}

/// Text for HTML or XML.
pub fn markup(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

/// Checks a package or namespace that the user chose.
pub fn check_package(name: &str, keywords: &str) -> Result<(), Error> {
    let is_identifier = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphabetic())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !keywords.split_whitespace().any(|keyword| keyword == part)
    };
    if name.split('.').all(is_identifier) {
        Ok(())
    } else {
        Err(Error::Package(name.to_owned()))
    }
}
