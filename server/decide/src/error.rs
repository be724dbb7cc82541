//! Building the API's `ApplyError`.

use std::fmt::Display;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::Path;

/// More paths than this help nobody, and would bloat the trailers.
const MAX_PATHS: usize = 50;
const MAX_MESSAGE_BYTES: usize = 1000;

/// An error that is retryable if its kind always is.
pub fn failure(kind: ErrorKind, message: impl Into<String>) -> ApplyError {
    ApplyError {
        kind: kind.into(),
        retryable: matches!(kind, ErrorKind::Unavailable | ErrorKind::Timeout),
        message: message.into(),
        ..ApplyError::default()
    }
}

/// For a request or an object that is wrong.
pub fn invalid(message: impl Into<String>) -> ApplyError {
    failure(ErrorKind::Invalid, message)
}

/// For an object that has to exist.
pub fn absent() -> ApplyError {
    failure(ErrorKind::NotFound, "it does not exist").with_http_status(404)
}

/// For an object that kept changing between our read and our write.
pub fn contended() -> ApplyError {
    let message = "it kept changing between the read and the write; try again";
    failure(ErrorKind::Stale, message).retryable()
}

/// Ways to add to an error.
pub trait Detail {
    /// Says that the same request may succeed later.
    fn retryable(self) -> Self;

    /// Names the fields at fault.
    fn at<'a>(self, paths: impl IntoIterator<Item = &'a Path>) -> Self;

    /// Leads the message with what it is about: an object, or a source and line.
    fn about(self, subject: impl Display) -> Self;

    /// Follows the message with another sentence.
    fn adding(self, sentence: impl Display) -> Self;

    /// Gives the API server's status code.
    fn with_http_status(self, code: u32) -> Self;
}

impl Detail for ApplyError {
    fn retryable(mut self) -> Self {
        self.retryable = true;
        self
    }

    fn at<'a>(mut self, paths: impl IntoIterator<Item = &'a Path>) -> Self {
        for path in paths.into_iter().take(MAX_PATHS).map(Path::to_string) {
            if !self.paths.contains(&path) {
                self.paths.push(path);
            }
        }
        self
    }

    fn about(mut self, subject: impl Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }

    fn adding(mut self, sentence: impl Display) -> Self {
        self.message = format!("{}. {sentence}", self.message);
        self
    }

    fn with_http_status(mut self, code: u32) -> Self {
        self.http_status = code;
        self
    }
}

/// Joins the first few items and counts the rest.
pub fn listed(items: impl IntoIterator<Item: Display>, separator: &str) -> String {
    let mut items = items.into_iter();
    let first = items.by_ref().take(3).map(|item| item.to_string());
    let shown = first.collect::<Vec<_>>().join(separator);

    match items.count() {
        0 => shown,
        more => format!("{shown} (and {more} more)"),
    }
}

/// Cuts text that came from outside to the length of a message.
pub fn shortened(mut text: String) -> String {
    if text.len() > MAX_MESSAGE_BYTES {
        text.truncate(text.floor_char_boundary(MAX_MESSAGE_BYTES));
        text.push('…');
    }
    text
}
