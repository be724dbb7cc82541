//! How two texts differ. Each crate that compared texts by itself would add 400 KB to the binary.

use std::time::Duration;

use similar::TextDiff;

/// After `timeout`, the diff is still right but no longer the shortest.
pub fn diff_lines<'a>(old: &'a str, new: &'a str, timeout: Duration) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().timeout(timeout).diff_lines(old, new)
}

/// The name of which `typed` is most likely a misspelling, if any is close.
pub fn closest_name<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    similar::get_close_matches(typed, names, 1, 0.75).pop()
}
