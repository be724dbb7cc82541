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

/// Refusals of a change to a Pod or Job. Their words are common, so they count
/// only for the field that the server uses them for.
const IMMUTABLE_AT: [(&str, &str); 10] = [
    ("spec.containers", "may not add or remove containers"),
    ("spec.initContainers", "may not add or remove containers"),
    (
        "spec.tolerations",
        "existing toleration can not be modified",
    ),
    ("spec.activeDeadlineSeconds", "equal to previous value"),
    ("spec.activeDeadlineSeconds", "must not update from"),
    ("spec.schedulingGates", "only deletion is allowed"),
    ("spec.nodeSelector", "only additions"),
    ("spec.affinity", "only additions"),
    ("spec.affinity", "no additions/deletions"),
    ("spec.completions", "can only be modified in tandem"),
];

const RULED_OUT: [&str; 4] = [
    "may not be specified when",
    "only allowed for",
    "may not be set when",
    "may not be used when",
];

const CLASH: [&str; 5] = [
    "more than 1",
    "more than one",
    "only one",
    "exactly one",
    "mutually exclusive",
];

/// A JSON parser's complaint quotes a character of what may be a credential.
const BAD_JSON: &str = "invalid character";

/// An item of a Status's `details.causes`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Cause {
    /// Such as `FieldValueInvalid`.
    pub reason: String,
    /// It may quote the value.
    pub message: String,
    /// In the server's spelling, such as `spec.ports[1].name`.
    pub field: String,
}

impl Cause {
    /// The objection alone, without the value and the diff that may come with it.
    pub(crate) fn detail(&self) -> &str {
        let detail = match self.message.split_once(": ") {
            Some(("Invalid value" | "Unsupported value", rest)) => after_value(rest),
            Some(("Forbidden", rest)) => rest,
            _ => &self.message,
        };

        if detail.starts_with(BAD_JSON) {
            return "is not valid JSON";
        }
        detail.lines().next().unwrap_or_default()
    }

    /// The objection, with the value if that is short.
    pub(crate) fn summary(&self) -> &str {
        let message = &self.message;
        let has_value =
            message.starts_with("Invalid value") || message.starts_with("Unsupported value");
        let is_short = message.len().saturating_sub(self.detail().len()) < 80;
        let is_plain = !message.contains('\n') && !message.contains(BAD_JSON);

        if has_value && is_short && is_plain {
            return message;
        }
        self.detail()
    }

    /// Whether its wording says that the field cannot change.
    pub(crate) fn is_immutability(&self) -> bool {
        let is_meant = |(field, phrase): &(&str, &str)| {
            self.field.starts_with(field) && self.says_any(&[phrase])
        };

        self.rejects_value() && (self.says_any(&IMMUTABLE) || IMMUTABLE_AT.iter().any(is_meant))
    }

    /// As against a value that is missing, too long or a duplicate.
    pub(crate) fn rejects_value(&self) -> bool {
        let reason = self.reason.as_str();
        matches!(reason, "FieldValueInvalid" | "FieldValueForbidden")
    }

    /// The field may not be there at all, given the rest of the object.
    pub(crate) fn rules_out_field(&self) -> bool {
        self.says_any(&RULED_OUT)
    }

    /// The field may not be there together with one beside it.
    pub(crate) fn is_clash(&self) -> bool {
        self.is_duplicate() || self.says_any(&CLASH)
    }

    pub(crate) fn is_duplicate(&self) -> bool {
        self.reason == "FieldValueDuplicate"
    }

    pub(crate) fn is_required(&self) -> bool {
        self.reason == "FieldValueRequired"
    }

    /// The merge left null where the schema wants a map or list.
    pub(crate) fn is_emptied(&self) -> bool {
        let endings = [r#"object: "null""#, r#"array: "null""#];
        endings.iter().any(|end| self.message.ends_with(end))
    }

    /// The limit of a ConfigMap, a Secret or all annotations, as against that of
    /// one short string.
    pub(crate) fn is_size_limit(&self) -> bool {
        let limits = ["1048576", "262144"];
        self.reason == "FieldValueTooLong" && limits.iter().any(|it| self.message.contains(it))
    }

    fn says_any(&self, phrases: &[&str]) -> bool {
        let detail = self.detail();
        phrases.iter().any(|phrase| detail.contains(phrase))
    }
}

/// What follows the value in `VALUE: detail`. The value is a quoted string, a
/// word, or a structure in JSON or Go syntax.
pub(crate) fn after_value(text: &str) -> &str {
    let mut rest = text;
    let mut depth = 0_usize;

    while let Some(first) = rest.chars().next() {
        if depth == 0
            && let Some(detail) = rest.strip_prefix(": ")
        {
            return detail;
        }

        match first {
            '{' | '[' | '(' => depth += 1,
            '}' | ']' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        rest = match quoted_prefix(rest) {
            Some((_, after)) => after,
            None => rest.split_at(first.len_utf8()).1,
        };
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
