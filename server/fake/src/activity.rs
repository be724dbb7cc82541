//! What clients have done, for a test to ask.

use std::collections::{BTreeSet, VecDeque};

use crate::access::{Right, User};
use crate::control::ObjectKey;

/// A fake may run for days with nobody asking.
const MOST_KEPT: usize = 10_000;

/// A write that was accepted, and was no dry run.
#[derive(Clone, Debug)]
pub struct WriteRecord {
    /// `create`, `update`, `patch` (which apply is) or `delete`.
    pub verb: &'static str,
    /// The object.
    pub object: ObjectKey,
    /// Such as `status`, or empty.
    pub subresource: &'static str,
    /// Empty for a delete.
    pub field_manager: String,
    /// The name of the user who sent it.
    pub user: String,
    /// False if the object stayed as it was.
    pub changed: bool,
}

/// The writes since they were last taken.
#[derive(Debug, Default)]
pub struct Writes {
    /// The latest 10,000, oldest first.
    pub records: VecDeque<WriteRecord>,
    /// How many there were before those.
    pub dropped: u64,
}

#[derive(Default)]
pub struct Activity {
    pub writes: Writes,
    pub rights: BTreeSet<Right>,
}

impl Activity {
    pub fn note_write(&mut self, record: WriteRecord) {
        if self.writes.records.len() == MOST_KEPT {
            self.writes.records.pop_front();
            self.writes.dropped += 1;
        }
        self.writes.records.push_back(record);
    }

    pub fn note_right(&mut self, user: &User, right: &Right) {
        if user.is_administrator() || is_everyones(right) {
            return;
        }

        self.rights.insert(Right {
            name: String::new(),
            ..right.clone()
        });
    }
}

/// The built-in bindings give these to every user who has credentials.
fn is_everyones(right: &Right) -> bool {
    let public = [
        "api", "apis", "healthz", "livez", "openapi", "readyz", "version",
    ];
    let mut steps = right.url.split('/');

    match steps.nth(1) {
        Some(first) => right.verb == "get" && public.contains(&first),
        None => right.verb == "create" && right.resource.starts_with("selfsubject"),
    }
}
