//! Keeping the values of Secrets out of diffs, conflicts, errors and warnings.

use std::cell::OnceCell;
use std::cmp::Reverse;

use applyd_decide::identity::{Kind, SECRET};
use applyd_decide::object::{Object, SAVED_COPIES};
use applyd_merge::{Path, Step};
use serde_json::Value;

use super::spellings;

pub const HIDDEN: &str = "***";

/// A value shorter than this is hidden in text only where it stands as a word
/// of its own.
const SHORT: usize = 6;
/// With more than this, hiding every annotation is cheaper than searching each
/// for each.
const MOST_SPELLINGS_SEARCHED: usize = 256;

/// Hides what is secret in some versions of one object. It does nothing for
/// other kinds than Secret.
pub struct Mask<'a> {
    versions: Vec<&'a Value>,
    is_secret: bool,
    spellings: OnceCell<Vec<String>>,
}

impl<'a> Mask<'a> {
    pub fn new(kind: &Kind, versions: impl IntoIterator<Item = &'a Value>) -> Self {
        Self {
            versions: versions.into_iter().collect(),
            is_secret: kind.group_kind() == SECRET,
            spellings: OnceCell::new(),
        }
    }

    /// Puts `placeholder(path)` for each secret in `value`, which stands at
    /// `path`. Keys stay. Returns whether there was any.
    pub fn hide_with(
        &self,
        path: &Path,
        value: &mut Value,
        placeholder: &impl Fn(&Path) -> String,
    ) -> bool {
        if !self.is_secret || value.is_null() {
            return false;
        }

        if let Value::Object(fields) = value {
            let mut has_hidden = false;
            for (key, value) in fields {
                has_hidden |= self.hide_with(&path.field(key), value, placeholder);
            }
            return has_hidden;
        }

        let is_secret = self.is_secret_at(path, value);
        if is_secret {
            *value = placeholder(path).into();
        }
        is_secret
    }

    pub fn hide(&self, path: &Path, value: &mut Value) {
        self.hide_with(path, value, &|_| HIDDEN.to_owned());
    }

    /// Hides the values wherever the server, or a webhook, has quoted them.
    pub fn text(&self, text: &str) -> String {
        let spellings = self.spellings().iter();
        spellings.fold(text.to_owned(), |text, secret| hide_in(&text, secret))
    }

    fn is_secret_at(&self, path: &Path, value: &Value) -> bool {
        let names = path.steps().iter().map_while(|step| match step {
            Step::Field(name) => Some(name.as_str()),
            _ => None,
        });

        match names.collect::<Vec<_>>()[..] {
            ["data" | "stringData", ..] => true,
            ["metadata", "annotations", key] => self.may_hold_copy(key, value.text()),
            _ => false,
        }
    }

    /// Any tool may keep a copy of the object, or of an older one, in an
    /// annotation.
    fn may_hold_copy(&self, key: &str, text: &str) -> bool {
        SAVED_COPIES.contains(&key)
            || text.contains("\"data\"")
            || text.contains("\"stringData\"")
            || self.spellings().len() > MOST_SPELLINGS_SEARCHED
            || self.text(text) != text
    }

    /// Every way in which a value could be quoted, longest first.
    fn spellings(&self) -> &[String] {
        if !self.is_secret {
            return &[];
        }

        self.spellings.get_or_init(|| {
            let mut spellings = Vec::new();
            for secret in &self.versions {
                spellings::collect(&secret["data"], &mut spellings);
                spellings::collect(&secret["stringData"], &mut spellings);
            }

            spellings.retain(|spelling| !spelling.is_empty());
            spellings.sort_by(|a, b| (Reverse(a.len()), a).cmp(&(Reverse(b.len()), b)));
            spellings.dedup();
            spellings
        })
    }
}

fn hide_in(text: &str, secret: &str) -> String {
    let mut pieces = text.split(secret);
    let mut hidden = pieces.next().unwrap_or_default().to_owned();

    for piece in pieces {
        let is_within_word =
            hidden.ends_with(char::is_alphanumeric) || piece.starts_with(char::is_alphanumeric);
        let stays = secret.len() < SHORT && is_within_word;

        hidden.push_str(if stays { secret } else { HIDDEN });
        hidden.push_str(piece);
    }
    hidden
}
