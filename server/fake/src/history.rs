//! The recent changes to the store, for watches and for the later pages of a list.

use std::collections::VecDeque;

use http::StatusCode;

use crate::key::Key;
use crate::status::{Result, Status};
use crate::stored::{Json, Stored};

/// How far a watch or a paged list may fall behind before it is told to start again.
const MOST_CHANGES: usize = 4096;
const MOST_BYTES: usize = 64 << 20;

/// One change to one object.
#[derive(Clone)]
pub struct Event<Object = Stored> {
    pub revision: u64,
    pub key: Key,
    pub old: Option<Object>,
    pub new: Option<Object>,
}

#[derive(Default)]
pub struct History {
    events: VecDeque<Event<Json>>,
    bytes: usize,
}

impl History {
    pub fn push(&mut self, event: Event<Json>) {
        self.bytes += event.superseded_bytes();
        self.events.push_back(event);
        while (self.events.len() > MOST_CHANGES || self.bytes > MOST_BYTES)
            && let Some(oldest) = self.events.pop_front()
        {
            self.bytes -= oldest.superseded_bytes();
        }
    }

    /// The changes after a revision, oldest first.
    pub fn since(&self, revision: u64) -> Result<impl DoubleEndedIterator<Item = &Event<Json>>> {
        let oldest = self.events.front().map_or(0, |event| event.revision - 1);
        if revision < oldest {
            let message = format!(
                "the changes since {revision} are no longer kept; the oldest are since {oldest}"
            );
            return Err(Status::new(StatusCode::GONE, message));
        }
        Ok(self.events.range(
            self.events
                .partition_point(|event| event.revision <= revision)..,
        ))
    }
}

impl Event<Json> {
    /// The new version is shared with the store, or with the event that replaces it.
    fn superseded_bytes(&self) -> usize {
        self.old.as_ref().map_or(0, |old| old.0.len())
    }
}
