//! The usual causes of a syntax error, which a parser only sees the effects of.

use granit_parser::ErrorKind;

const TEMPLATE: &str = "a {{ template }} was not rendered; render it first, or quote the value";
const TABS: &str = "a line is indented with a tab; YAML needs spaces";
const FENCE: &str = "the text is inside a Markdown code fence; remove the ``` lines";
const COMMENT: &str = "// and /* start no comment in JSON or YAML; remove the comment";
const NO_BREAK: &str =
    "a no-break space follows a colon on or just before this line; YAML needs a plain one";
const CONFLICT: &str = "the text has the markers of an unresolved merge conflict";

/// The likely cause of an error at an offset, judging by the text up to the end of that line.
pub(crate) fn for_line(text: &str, offset: usize) -> Option<&'static str> {
    let (before, after) = text.split_at_checked(offset)?;
    let start = before.rfind('\n').map_or(0, |at| at + 1);
    let end = offset + after.find('\n').unwrap_or(after.len());
    let so_far = text.get(..end)?;
    let line = text.get(start..end)?;
    if so_far.lines().any(|line| line.starts_with("<<<<<<< ")) {
        Some(CONFLICT)
    } else if so_far.lines().any(|line| line.starts_with("```")) {
        Some(FENCE)
    } else if starts_comment(after) || starts_comment(text) {
        Some(COMMENT)
    } else if line.contains("{{") || so_far.lines().any(is_template_action) {
        Some(TEMPLATE)
    } else if so_far
        .lines()
        .rev()
        .take(2)
        .any(|line| line.contains(":\u{a0}"))
    {
        Some(NO_BREAK)
    } else {
        None
    }
}

pub(crate) fn starts_comment(text: &str) -> bool {
    text.starts_with("//") || text.starts_with("/*")
}

/// Only at the margin, since an indented one may be the content of a block of text.
fn is_template_action(line: &str) -> bool {
    line.starts_with("{{") || line.starts_with("{%")
}

/// The parser blames a tab on the value before it, which may be lines away.
pub(crate) fn next_tab_indent(text: &str, offset: usize) -> Option<usize> {
    let rest = text.get(offset..)?;
    let is_tabbed = |at: &usize| {
        rest.get(*at..)
            .is_some_and(|line| line.trim_start_matches(' ').starts_with('\t'))
    };
    rest.match_indices('\n')
        .map(|(at, _)| at + 1)
        .find(is_tabbed)
        .map(|at| offset + at)
}

/// A YAML error in the user's terms. The parser's own phrases are fixed, but for the character
/// that it did not expect.
pub(crate) fn for_yaml(error: &ErrorKind, text: &str, offset: usize) -> String {
    let cause = match error {
        ErrorKind::TabNotAllowed
        | ErrorKind::TabInBlockIndentation
        | ErrorKind::TabAtBlockScalarStart
        | ErrorKind::TabInIndentation
        | ErrorKind::TabInPlainScalar => TABS,
        _ if let Some(cause) = for_line(text, offset) => cause,
        ErrorKind::UnknownAnchor => "an alias has no anchor; quote a value that starts with *",
        ErrorKind::UnexpectedCharacter { .. } => {
            "a value starts with a reserved character; quote it"
        }
        ErrorKind::BomInsideDocument => {
            "a byte order mark is inside a document; put --- between joined files"
        }
        ErrorKind::MappingValueNotAllowed => {
            "a colon is out of place; check the indentation, or quote a value that contains \": \""
        }
        ErrorKind::ExpectedBlockMappingKey | ErrorKind::ExpectedBlockSequenceEntry => {
            "a line does not line up with the keys or items before it; check the indentation"
        }
        ErrorKind::SimpleKeyExpected => "a key has no \": \" after it",
        ErrorKind::UnknownQuotedScalarEscape => {
            "a backslash in double quotes starts no known escape; double it, or use single quotes"
        }
        other => return other.to_string(),
    };
    cause.to_owned()
}
