//! Regular expressions as the server reads them, which is RE2's syntax.

use std::sync::LazyLock;

use applyd_merge::Source;
use regex::Regex;
use regex_syntax::ast::{ErrorKind, parse::Parser};

const MAX_REPEATS: u32 = 1000;

/// A piece that is read as a whole: quoted text, an escape, a named class, a count, or one character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r"(?s)\\Q.*?(\\E|$)|\\[pPx]\{[^}]*\}|\\0[0-7]{0,2}|\\[1-7][0-7]{1,2}|\\.|\[:\^?[a-z]+:\]|\{[0-9]+(,[0-9]*)?\}|.",
    )
});

/// An expression that is written in this crate.
pub(super) fn fixed(expression: &str) -> Regex {
    Regex::new(expression).expect("the expression is valid")
}

/// The expression, or `None` if it cannot be run here.
pub(super) fn compile(source: &str) -> Option<Regex> {
    Regex::new(&translate(source).ok()?).ok()
}

/// Whether a text fails a schema's pattern, which is compiled on first use.
pub(super) fn refuses(pattern: &Source, text: &str) -> bool {
    match pattern.compiled(compile) {
        Some(Some(regex)) => !regex.is_match(text),
        _ => false,
    }
}

/// Why the server would not compile the expression, where that is certain.
pub(super) fn fault(source: &str) -> Option<String> {
    use ErrorKind::*;

    let error = match translate(source) {
        Ok(translated) => Parser::new().parse(&translated).err()?,
        Err(fault) => return Some(fault),
    };

    match error.kind() {
        ClassUnclosed
        | GroupUnclosed
        | GroupUnopened
        | RepetitionMissing
        | UnsupportedBackreference
        | UnsupportedLookAround => Some(error.kind().to_string()),
        _ => None,
    }
}

/// The same expression for the `regex` crate, where `\w` and its like cover all of Unicode, and more
/// punctuation has a meaning.
fn translate(source: &str) -> Result<String, String> {
    let mut translated = String::new();
    let mut tokens = TOKEN
        .find_iter(source)
        .map(|token| token.as_str())
        .peekable();
    while let Some(token) = tokens.next() {
        if token == "[" {
            translated.push('[');
            translated.extend(tokens.next_if_eq(&"^"));
            let mut member = tokens.next();
            let mut ends_range = false;
            while let Some(token) = member {
                translated.push_str(&class(token).map_or_else(|| literal(token), str::to_owned));
                member = tokens.next();
                ends_range = !ends_range
                    && class(token).is_none()
                    && member == Some("-")
                    && tokens.peek() != Some(&"]");
                if ends_range {
                    translated.push('-');
                    member = tokens.next();
                } else if member == Some("]") {
                    translated.push(']');
                    break;
                }
            }
            continue;
        }
        let counts = token
            .strip_prefix('{')
            .into_iter()
            .flat_map(|counts| counts.split([',', '}']));
        if counts
            .filter_map(|count| count.parse::<u32>().ok())
            .any(|count| count > MAX_REPEATS)
        {
            return Err(format!("`{token}` repeats more than {MAX_REPEATS} times"));
        }
        match (token, class(token)) {
            (_, Some(class)) => translated.push_str(class),
            (r"\b" | r"\B", _) => translated.push_str(&format!("(?-u:{token})")),
            _ if token == "{" || token.starts_with('\\') => translated.push_str(&literal(token)),
            _ => translated.push_str(token),
        }
    }
    Ok(translated)
}

fn class(token: &str) -> Option<&str> {
    Some(match token {
        r"\d" => "[0-9]",
        r"\D" => "[^0-9]",
        r"\s" => r"[\t\n\f\r ]",
        r"\S" => r"[^\t\n\f\r ]",
        r"\w" => "[[:word:]]",
        r"\W" => "[[:^word:]]",
        _ => return token.starts_with("[:").then_some(token),
    })
}

/// Text that stands for itself, or an escape that both syntaxes share.
fn literal(token: &str) -> String {
    let Some(escaped) = token.strip_prefix('\\') else {
        return regex::escape(token);
    };
    if let Some(quoted) = escaped.strip_prefix('Q') {
        return regex::escape(quoted.strip_suffix(r"\E").unwrap_or(quoted));
    }
    match u32::from_str_radix(escaped, 8) {
        Ok(code) if code == 0 || escaped.len() > 1 => format!(r"\x{{{code:x}}}"),
        _ if matches!(escaped, "<" | ">") => escaped.to_owned(),
        _ => token.to_owned(),
    }
}
