//! Building the API's `ApplyError`.

use std::fmt::Display;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::Path;

/// More paths than this help nobody, and would bloat the trailers.
const MAX_PATHS: usize = 50;

/// An error that is retryable if its kind always is.
pub fn failure(kind: ErrorKind, message: impl Into<String>) -> ApplyError {
    ApplyError {
        kind: kind.into(),
        retryable: matches!(kind, ErrorKind::Unavailable | ErrorKind::Timeout),
        message: message.into(),
        ..ApplyError::default()
    }
}

pub fn invalid(message: impl Into<String>) -> ApplyError {
    failure(ErrorKind::Invalid, message)
}

pub fn absent() -> ApplyError {
    ApplyError {
        http_status: 404,
        ..failure(ErrorKind::NotFound, "it does not exist")
    }
}

/// For an object that kept changing between our read and our guarded write.
pub fn contended() -> ApplyError {
    failure(
        ErrorKind::Stale,
        "it kept changing between the read and the write; try again",
    )
    .retryable()
}

pub trait Detail {
    fn retryable(self) -> Self;
    fn at<'a>(self, paths: impl IntoIterator<Item = &'a Path>) -> Self;
    /// Leads the message with what it is about: an object, or a source and line.
    fn about(self, subject: impl Display) -> Self;
}

impl Detail for ApplyError {
    fn retryable(self) -> Self {
        Self {
            retryable: true,
            ..self
        }
    }

    fn at<'a>(mut self, paths: impl IntoIterator<Item = &'a Path>) -> Self {
        for path in paths.into_iter().take(MAX_PATHS).map(Path::to_string) {
            if !self.paths.contains(&path) {
                self.paths.push(path);
            }
        }
        self
    }

    fn about(self, subject: impl Display) -> Self {
        Self {
            message: format!("{subject}: {}", self.message),
            ..self
        }
    }
}

/// Joins the first few items and counts the rest.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(3)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => shown.join(separator),
        more => format!("{} (and {more} more)", shown.join(separator)),
    }
}
