//! Where a walk over structs stands, as the server spells it: `spec.containers[0].name`.

use std::fmt::Write;

/// One buffer serves the whole walk, since nearly every path goes unreported.
#[derive(Default)]
pub struct FieldPath(String);

impl FieldPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn in_field<T>(&mut self, name: &str, walk: impl FnOnce(&mut Self) -> T) -> T {
        let parent = self.0.len();
        self.0.extend([if parent == 0 { "" } else { "." }, name]);
        self.returning_to(parent, walk)
    }

    pub fn in_item<T>(&mut self, index: usize, walk: impl FnOnce(&mut Self) -> T) -> T {
        let parent = self.0.len();
        let _ = write!(self.0, "[{index}]");
        self.returning_to(parent, walk)
    }

    fn returning_to<T>(&mut self, parent: usize, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outcome = walk(self);
        self.0.truncate(parent);
        outcome
    }
}
