//! Why a text was refused.

/// A refusal. It never quotes the text, any part of which may be a secret.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Where the fault is, counting from 1.
    pub line: usize,
    /// What sort of fault it is.
    pub kind: ErrorKind,
    /// The cause and, where there is one, the remedy.
    pub message: String,
}

/// The sorts of [`Error`].
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ErrorKind {
    /// The text is not YAML or JSON, or does not hold objects.
    Unreadable,
    /// The text exceeds one of the [`Limits`](crate::Limits).
    TooLarge,
}

/// An [`Error`] at a byte offset. Lines are only counted once somebody needs them.
#[derive(Debug)]
pub(crate) struct Fault {
    pub offset: usize,
    pub kind: ErrorKind,
    pub message: String,
}

impl Fault {
    pub fn unreadable(offset: usize, message: impl Into<String>) -> Self {
        Self {
            offset,
            kind: ErrorKind::Unreadable,
            message: message.into(),
        }
    }

    pub fn locate(self, text: &str) -> Error {
        Error {
            line: Lines::new(text).at(self.offset),
            kind: self.kind,
            message: self.message,
        }
    }
}

/// Turns offsets into line numbers, in one pass over the text if they come in order.
pub(crate) struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text: text.as_bytes(),
            offset: 0,
            line: 1,
        }
    }

    pub fn at(&mut self, offset: usize) -> usize {
        let offset = offset.min(self.text.len());
        let between = self
            .text
            .get(offset.min(self.offset)..offset.max(self.offset))
            .unwrap_or_default();
        let breaks = between.iter().filter(|byte| **byte == b'\n').count();
        self.line = if offset < self.offset {
            self.line - breaks
        } else {
            self.line + breaks
        };
        self.offset = offset;
        self.line
    }
}
