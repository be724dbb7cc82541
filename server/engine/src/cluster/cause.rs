//! One of the API server's objections to an object, told apart by its wording.

use serde::Deserialize;

const IMMUTABLE: [&str; 10] = [
    "immutable",
    "may not change",
    "may not be changed",
    "cannot change",
    "cannot be changed",
    "cannot be modified",
    "updates to ",
    "can not be less than",
    "self == oldSelf",
    "oldSelf == self",
];

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Cause {
    pub reason: String,
    pub message: String,
    pub field: String,
}

impl Cause {
    /// The objection alone, without the value and the diff that may come with it.
    pub fn detail(&self) -> &str {
        let detail = match self.message.split_once(": ") {
            Some(("Invalid value" | "Unsupported value", rest)) => after_value(rest),
            Some(("Forbidden", rest)) => rest,
            _ => &self.message,
        };
        // A JSON parser's complaint quotes a character of what may be a credential.
        let detail = if detail.starts_with("invalid character") {
            "is not valid JSON"
        } else {
            detail
        };
        detail.lines().next().unwrap_or_default()
    }

    /// The objection, with the value if that is short.
    pub fn summary(&self) -> &str {
        let is_short = self.message.len().saturating_sub(self.detail().len()) < 80;
        let has_value = self.message.starts_with("Invalid value")
            || self.message.starts_with("Unsupported value");
        let is_plain = !self.message.contains('\n') && !self.message.contains("invalid character");
        if has_value && is_short && is_plain {
            &self.message
        } else {
            self.detail()
        }
    }

    pub fn is_immutability(&self) -> bool {
        matches!(
            self.reason.as_str(),
            "FieldValueInvalid" | "FieldValueForbidden"
        ) && IMMUTABLE
            .iter()
            .any(|phrase| self.detail().contains(phrase))
    }

    /// The field may not be there at all, given the rest of the object.
    pub fn rules_out_field(&self) -> bool {
        [
            "may not be specified when",
            "only allowed for",
            "may not be set when",
            "may not be used when",
        ]
        .iter()
        .any(|phrase| self.detail().contains(phrase))
    }

    /// The field may not be there together with one beside it.
    pub fn is_clash(&self) -> bool {
        let phrases = [
            "more than 1",
            "more than one",
            "only one",
            "exactly one",
            "mutually exclusive",
        ];
        self.is_duplicate() || phrases.iter().any(|phrase| self.detail().contains(phrase))
    }

    pub fn is_duplicate(&self) -> bool {
        self.reason == "FieldValueDuplicate"
    }

    /// The merge left null where the schema wants a map or list.
    pub fn is_emptied(&self) -> bool {
        ["object: \"null\"", "array: \"null\""]
            .iter()
            .any(|end| self.message.ends_with(end))
    }

    /// The limit of a ConfigMap, a Secret or all annotations, as against that of one short string.
    pub(super) fn is_size_limit(&self) -> bool {
        self.reason == "FieldValueTooLong"
            && ["1048576", "262144"]
                .iter()
                .any(|limit| self.message.contains(limit))
    }
}

/// What follows the value in `VALUE: detail`, where the value is a quoted string, a word, or a
/// structure in JSON or Go syntax.
pub(super) fn after_value(text: &str) -> &str {
    let (mut rest, mut depth) = (text, 0_usize);
    while let Some(first) = rest.chars().next() {
        if let Some(detail) = rest.strip_prefix(": ").filter(|_| depth == 0) {
            return detail;
        }
        match first {
            '{' | '[' | '(' => depth += 1,
            '}' | ']' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        rest = quoted_prefix(rest).map_or(
            rest.get(first.len_utf8()..).unwrap_or_default(),
            |(_, after)| after,
        );
    }
    text
}

/// Splits a leading double-quoted string, unescaped, from what follows it.
pub fn quoted_prefix(text: &str) -> Option<(String, &str)> {
    let mut chars = text.strip_prefix('"')?.chars();
    let mut content = String::new();
    loop {
        match chars.next()? {
            '"' => return Some((content, chars.as_str())),
            '\\' => content.push(chars.next()?),
            other => content.push(other),
        }
    }
}
