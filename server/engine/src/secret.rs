//! Keeping the values of Secrets out of diffs, conflicts, errors and warnings.

use std::{cell::OnceCell, cmp::Reverse};

use applyd_merge::{BASE64, Path, Step};
use base64::Engine;
use serde_json::Value;

use crate::{
    identity::{Kind, SECRET},
    object::{Object, SAVED_COPIES},
};

pub const HIDDEN: &str = "***";

/// A value shorter than this is hidden in text only where it stands as a word of its own.
const SHORT: usize = 6;
/// With more than this, hiding every annotation is cheaper than searching each for each.
const MOST_SPELLINGS_SEARCHED: usize = 256;

/// Hides what is secret in some versions of one object. It does nothing for other kinds than Secret.
pub struct Mask<'a> {
    versions: Vec<&'a Value>,
    is_secret: bool,
    spellings: OnceCell<Vec<String>>,
}

impl<'a> Mask<'a> {
    pub fn new(kind: &Kind, versions: impl IntoIterator<Item = &'a Value>) -> Self {
        let is_secret = kind.group_kind() == SECRET;
        Self {
            versions: versions.into_iter().collect(),
            is_secret,
            spellings: OnceCell::new(),
        }
    }

    /// Puts `placeholder(path)` for each secret in `value`, which stands at `path`. Keys stay.
    /// Returns whether there was any.
    pub fn hide_with(
        &self,
        path: &Path,
        value: &mut Value,
        placeholder: &impl Fn(&Path) -> String,
    ) -> bool {
        if !self.is_secret {
            return false;
        }
        if let Value::Object(fields) = value {
            let hidden = fields
                .iter_mut()
                .map(|(key, value)| self.hide_with(&path.field(key), value, placeholder));
            return hidden.filter(|&hidden| hidden).count() > 0;
        }
        let secret = !value.is_null() && self.is_secret_at(path, value);
        if secret {
            *value = placeholder(path).into();
        }
        secret
    }

    pub fn hide(&self, path: &Path, value: &mut Value) -> bool {
        self.hide_with(path, value, &|_| HIDDEN.to_owned())
    }

    /// Hides the values wherever the server, or a webhook, has quoted them.
    pub fn text(&self, text: &str) -> String {
        self.spellings()
            .iter()
            .fold(text.to_owned(), |text, secret| hide_in(&text, secret))
    }

    fn is_secret_at(&self, path: &Path, value: &Value) -> bool {
        let names: Vec<&str> = path
            .steps()
            .iter()
            .map_while(|step| {
                if let Step::Field(name) = step {
                    Some(name.as_str())
                } else {
                    None
                }
            })
            .collect();
        match names.as_slice() {
            ["data" | "stringData", ..] => true,
            // Any tool may keep a copy of the object, or of an older one, in an annotation.
            ["metadata", "annotations", key] => {
                let text = value.text();
                SAVED_COPIES.contains(key)
                    || ["\"data\"", "\"stringData\""]
                        .iter()
                        .any(|field| text.contains(field))
                    || self.spellings().len() > MOST_SPELLINGS_SEARCHED
                    || self.text(text) != text
            }
            _ => false,
        }
    }

    /// Every way in which a value could be quoted, longest first.
    fn spellings(&self) -> &[String] {
        self.spellings.get_or_init(|| {
            let mut spellings = Vec::new();
            for secret in self.versions.iter().filter(|_| self.is_secret) {
                collect_scalars(&secret["data"], &mut spellings);
                collect_scalars(&secret["stringData"], &mut spellings);
            }
            for given in std::mem::take(&mut spellings) {
                let decoded = BASE64
                    .decode(&given)
                    .ok()
                    .and_then(|bytes| String::from_utf8(bytes).ok());
                spellings.push(BASE64.encode(&given));
                for plain in decoded.into_iter().chain([given]) {
                    spellings.push(
                        Value::from(plain.as_str())
                            .to_string()
                            .trim_matches('"')
                            .to_owned(),
                    );
                    spellings.push(plain.trim().to_owned());
                }
            }
            spellings.retain(|spelling| !spelling.is_empty());
            spellings.sort_by(|a, b| (Reverse(a.len()), a).cmp(&(Reverse(b.len()), b)));
            spellings.dedup();
            spellings
        })
    }
}

fn collect_scalars(value: &Value, found: &mut Vec<String>) {
    match value {
        Value::Null => {}
        Value::String(text) => found.push(text.clone()),
        Value::Bool(_) | Value::Number(_) => found.push(value.to_string()),
        Value::Array(items) => items.iter().for_each(|item| collect_scalars(item, found)),
        Value::Object(fields) => fields
            .values()
            .for_each(|field| collect_scalars(field, found)),
    }
}

fn hide_in(text: &str, secret: &str) -> String {
    let mut pieces = text.split(secret);
    let mut hidden = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let within_word =
            hidden.ends_with(char::is_alphanumeric) || piece.starts_with(char::is_alphanumeric);
        hidden.push_str(if secret.len() < SHORT && within_word {
            secret
        } else {
            HIDDEN
        });
        hidden.push_str(piece);
    }
    hidden
}
