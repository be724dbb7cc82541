//! What the parsers for JSON and for YAML take and give.

use serde_json::Value;

pub(crate) const BOM: char = '\u{feff}';

/// A part of the text, and where it starts.
#[derive(Clone, Copy)]
pub(crate) struct Section<'a> {
    pub text: &'a str,
    pub offset: usize,
}

/// One top-level value. Its offsets count from the start of the whole text.
pub(crate) struct Parsed {
    pub value: Value,
    pub offset: usize,
    /// Where each item starts, if the value is an array or a List.
    pub item_offsets: Vec<usize>,
    pub repeats: Repeats,
}

/// The first keys of a document that overwrote an earlier one.
#[derive(Default)]
pub(crate) struct Repeats(pub Vec<Repeat>);

pub(crate) struct Repeat {
    pub key: String,
    pub offset: usize,
    /// How many maps and lists are around the key.
    pub depth: usize,
}

impl Repeats {
    const MAX_COUNT: usize = 32;
    const MAX_KEY_CHARS: usize = 80;

    pub fn record(&mut self, key: &str, offset: usize, depth: usize) {
        if self.0.len() < Self::MAX_COUNT {
            self.0.push(Repeat {
                key: key.chars().take(Self::MAX_KEY_CHARS).collect(),
                offset,
                depth,
            });
        }
    }
}
