//! The text of a CEL expression, parsed on first use, since most rules of a cluster never run here.

use std::sync::LazyLock;

use applyd_merge::Source;
use kube_cel::cel::parser::{Expression, Parser};
use regex::{Captures, Regex};

use crate::pattern::fixed;

/// The parser recurses as deep as a text is long, so longer texts are not run.
const MAX_TEXT_BYTES: usize = 4096;

enum Parsed {
    Expression(Expression),
    Malformed(String),
    /// More than this parser can read, though a server might.
    Beyond,
}

pub(super) fn expression(source: &Source) -> Option<&Expression> {
    match source.compiled(parse)? {
        Parsed::Expression(expression) => Some(expression),
        _ => None,
    }
}

pub(super) fn syntax_error(source: &Source) -> Option<&str> {
    match source.compiled(parse)? {
        Parsed::Malformed(error) => Some(error),
        _ => None,
    }
}

fn parse(written: &str) -> Parsed {
    let text = simplify(written);
    // The parser keeps the backticks around a field's name as part of it.
    if written.len() > MAX_TEXT_BYTES || text.contains('`') {
        return Parsed::Beyond;
    }

    let errors = match Parser::new().enable_optional_syntax(true).parse(&text) {
        Ok(expression) => return Parsed::Expression(expression),
        Err(errors) => errors.errors,
    };
    if errors
        .iter()
        .any(|error| error.msg.contains("Recursion limit"))
    {
        return Parsed::Beyond;
    }

    errors
        .into_iter()
        .map(|error| error.msg)
        .find(|message| message.starts_with("Syntax error") || message.ends_with("macro"))
        .map_or(Parsed::Beyond, Parsed::Malformed)
}

/// A comment, a double negation, a raw string, or any other string.
static MISREAD: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r#"(?s)//[^\n]*|!\s*!|[rR](?<raw>""".*?"""|'''.*?'''|"[^"\n]*"|'[^'\n]*')"#,
        r#"|(?<escaped>"""(\\.|[^\\])*?"""|'''(\\.|[^\\])*?'''|"(\\.|[^\\"\n])*"|'(\\.|[^\\'\n])*')"#,
    ))
});

/// The parser misreads `!!`, triple quotes, and quotes after a backslash. So the first goes, and every
/// string is put in double quotes, with numeric escapes alone.
fn simplify(text: &str) -> String {
    let rewrite = |found: &Captures| {
        let Some(quoted) = found
            .name("raw")
            .or(found.name("escaped"))
            .map(|quoted| quoted.as_str())
        else {
            return String::new();
        };
        let quotes = if quoted.starts_with("'''") || quoted.starts_with(r#"""""#) {
            3
        } else {
            1
        };
        let mut characters = quoted
            .get(quotes..quoted.len() - quotes)
            .unwrap_or_default()
            .chars()
            .peekable();
        let mut plain = String::new();
        while let Some(mut character) = characters.next() {
            if character == '\\' && found.name("escaped").is_some() {
                let Some(meant) = characters.peek().copied().and_then(unescape) else {
                    plain.push(character);
                    continue;
                };
                characters.next();
                character = meant;
            }
            match character {
                '\\' | '"' | '\'' | '`' | '\0'..' ' => {
                    plain.push_str(&format!(r"\x{:02x}", u32::from(character)))
                }
                _ => plain.push(character),
            }
        }
        format!("\"{plain}\"")
    };
    MISREAD.replace_all(text, rewrite).into_owned()
}

fn unescape(letter: char) -> Option<char> {
    let mut meanings = r#"abfnrtv\?"'`"#
        .chars()
        .zip("\x07\x08\x0c\n\r\t\x0b\\?\"'`".chars());
    meanings
        .find(|(escape, _)| *escape == letter)
        .map(|(_, meant)| meant)
}
