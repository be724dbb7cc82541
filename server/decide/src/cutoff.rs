//! What is old enough to be a former operator's leftover. Clusters hold this format.

use std::collections::BTreeSet;

use applyd_merge::Entry;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::object::Object;

/// They have to fit the parent. Any others are judged by their age.
const MOST_UIDS: usize = 1000;

/// What was there when a set began. Whatever comes later under the former
/// operator's names is some other program's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cutoff {
    /// When it began. None stands for the creation of the parent.
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Timestamp>,
    /// What its first search found. Times have whole seconds, so they cannot tell.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    uids: BTreeSet<String>,
}

impl Cutoff {
    /// That of a set which begins with a search that has found these.
    pub fn of_first_search(uids: impl IntoIterator<Item = String>) -> Self {
        Self {
            before: None,
            uids: uids.into_iter().take(MOST_UIDS).collect(),
        }
    }

    /// With its time settled, so that it can pass to another parent.
    pub(crate) fn dated_by(mut self, parent: &Value) -> Self {
        self.before = self
            .before
            .or_else(|| parent.metadata_time("creationTimestamp"));
        self
    }

    /// `writes` are the entries that `live` has under the former operator's names.
    pub(crate) fn admits<'a>(
        &self,
        live: &Value,
        mut writes: impl Iterator<Item = &'a Entry>,
    ) -> bool {
        let is_earlier =
            |time: Option<Timestamp>| time.zip(self.before).is_some_and(|(a, b)| a < b);

        // An old object may have gained its reference since.
        let is_old = is_earlier(live.metadata_time("creationTimestamp"))
            && writes.all(|it| is_earlier(it.time.as_ref().and_then(|it| it.parse().ok())));

        is_old || self.uids.contains(live.uid())
    }
}
