//! From text to objects.

use encoding_rs::UTF_8;
use serde_json::Value;

use crate::error::{Error, Fault, Lines};
use crate::limits::{Budget, Limits};
use crate::list::Content;
use crate::parsed::{Parsed, Repeat};
use crate::stream;

/// One object of a manifest.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// Always a map. Its apiVersion, kind and name are not checked.
    pub object: Value,
    /// Where it starts, counting from 1.
    pub line: usize,
    /// One for each key that is repeated.
    pub warnings: Vec<String>,
}

/// Reads the manifests of one call, which share its [`Limits`].
#[derive(Debug)]
pub struct Reader {
    budget: Budget,
}

impl Reader {
    /// A reader that has read nothing yet.
    pub fn new(limits: Limits) -> Self {
        Self::within(limits, usize::MAX)
    }

    /// One that also stops before its values take more than `memory` bytes.
    pub fn within(limits: Limits, memory: usize) -> Self {
        Self {
            budget: Budget::new(limits, memory),
        }
    }

    /// The memory that reading has taken, with what is freed again.
    pub fn memory_spent(&self) -> usize {
        self.budget.memory_spent()
    }

    /// Whether it stopped at the `memory` of [`Reader::within`], and so might
    /// get further with more.
    pub fn lacks_memory(&self) -> bool {
        self.budget.lacks_room()
    }

    /// The one JSON or YAML value in a text, of any type.
    pub fn value(&mut self, text: &str) -> Result<Value, Error> {
        let mut value = None;
        let keep_first = |parsed: Parsed, _: &mut Budget| match value.replace(parsed.value) {
            None => Ok(()),
            Some(_) => Err(Fault::unreadable(
                parsed.offset,
                "expected one value, but found a second",
            )),
        };
        stream::parse(text, &mut self.budget, keep_first).map_err(|fault| fault.locate(text))?;

        let empty = || Fault::unreadable(0, "expected a value, but the text is empty");
        value.ok_or_else(|| empty().locate(text))
    }

    /// The objects of a YAML or JSON text, with Lists flattened and empty documents skipped.
    pub fn objects(&mut self, text: &str) -> Result<Vec<Document>, Error> {
        let mut found = Found {
            lines: Lines::new(text),
            documents: Vec::new(),
        };
        stream::parse(text, &mut self.budget, |parsed, budget| {
            found.add(parsed, budget)
        })
        .map_err(|fault| fault.locate(text))?;
        Ok(found.documents)
    }
}

struct Found<'a> {
    lines: Lines<'a>,
    documents: Vec<Document>,
}

impl Found<'_> {
    fn add(&mut self, parsed: Parsed, budget: &mut Budget) -> Result<(), Fault> {
        if parsed.value.is_null() {
            return Ok(());
        }
        refuse_fused_objects(&parsed.repeats.0)?;
        let first = self.documents.len();
        let mut offsets = Vec::new();
        self.flatten(
            parsed.value,
            parsed.offset,
            &parsed.item_offsets,
            &mut offsets,
            budget,
        )?;
        for Repeat { key, offset, .. } in parsed.repeats.0 {
            let index = offsets
                .partition_point(|start| *start <= offset)
                .saturating_sub(1);
            let line = self.lines.at(offset);
            if let Some(document) = self.documents.get_mut(first + index) {
                document.warnings.push(format!(
                    "the key {key:?} is repeated on line {line}; its last value counts"
                ));
            }
        }
        Ok(())
    }

    /// Adds the objects that a value stands for, and notes in `offsets` where each starts.
    fn flatten(
        &mut self,
        value: Value,
        offset: usize,
        item_offsets: &[usize],
        offsets: &mut Vec<usize>,
        budget: &mut Budget,
    ) -> Result<(), Fault> {
        match Content::from(value) {
            Content::Object(object) => {
                budget.spend_object().map_err(|limit| limit.at(offset))?;
                offsets.push(offset);
                let line = self.lines.at(offset);
                self.documents.push(Document {
                    object: object.into(),
                    line,
                    warnings: Vec::new(),
                });
                Ok(())
            }
            Content::Items(items) => items.enumerate().try_for_each(|(index, item)| {
                self.flatten(
                    item,
                    item_offsets.get(index).copied().unwrap_or(offset),
                    &[],
                    offsets,
                    budget,
                )
            }),
            Content::Other(found) => Err(Fault::unreadable(
                offset,
                format!("expected an object with apiVersion, kind and metadata, but found {found}"),
            )),
        }
    }
}

/// Of two objects with no `---` between them, kubectl silently keeps a blend. With prune, the first
/// would then be deleted.
fn refuse_fused_objects(repeats: &[Repeat]) -> Result<(), Fault> {
    let repeat_of = |key| {
        repeats
            .iter()
            .find(|repeat| repeat.depth == 1 && repeat.key == key)
    };
    match (repeat_of("kind"), repeat_of("metadata")) {
        (Some(kind), Some(_)) => Err(Fault::unreadable(
            repeat_of("apiVersion").map_or(kind.offset, |repeat| repeat.offset.min(kind.offset)),
            "a second object starts inside the first; put a line with --- between them",
        )),
        _ => Ok(()),
    }
}

/// The one JSON or YAML value in a text, of any type.
pub fn read_value(text: &str, limits: Limits) -> Result<Value, Error> {
    Reader::new(limits).value(text)
}

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark, as PowerShell writes it.
pub fn decode_file(bytes: &[u8]) -> Result<String, Error> {
    let (text, _, malformed) = UTF_8.decode(bytes);
    // UTF-16 without its mark is valid UTF-8, with a NUL for every other byte.
    match text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok(text.into_owned()),
        Some(at) => {
            let message =
                "the file is not UTF-8, nor UTF-16 with a byte order mark; save it as UTF-8";
            Err(Fault::unreadable(at, message).locate(&text))
        }
    }
}
