//! The lease in a set's parent, by which calls from several sidecars take turns.
//!
//! Its times only say how long to be patient. What keeps data safe is that each
//! step is a write under the parent's resourceVersion. Clusters hold this format.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cutoff::Cutoff;
use crate::live::Live;
use crate::object::Object;

/// How long a call that was killed holds up the next one.
pub const DURATION: Duration = Duration::from_secs(3);

/// For how long after taking or renewing the lease a call may begin a request.
pub const SENDING_TIME: Duration = Duration::from_secs(25);

/// After this, nothing that was sent under a lease can still land: the API
/// server gives a request a minute.
pub(crate) const SETTLING_TIME: Duration = Duration::from_secs(90);

const KEY: &str = "lease";

/// What the last call that wrote to a set has left in its parent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lease {
    /// Tells that call from all others.
    pub(crate) holder: String,
    /// None once the call has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) expires: Option<Timestamp>,
    /// Until then a create may land late, so the inventory has to stay wide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) settles: Option<Timestamp>,
    pub(crate) owner_uid: String,
    pub(crate) owner_generation: i64,
    /// The members for which a delete may be on its way, by [`short_uid`].
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) deleting: BTreeSet<String>,
    /// The members whose last delete was refused, by [`short_uid`].
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) refused: BTreeSet<String>,
    /// What the copy of the inventory says. None if there is no copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) copied: Option<String>,
    /// The parent was made to finalize the set, so it was never orphaned.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) finalizing: bool,
    /// The mark of the last search for a former operator's leftovers that is done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) taken_over: Option<String>,
    /// What any such search may find.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) leftovers: Option<Cutoff>,
}

impl Lease {
    /// A parent without one is free.
    pub fn of(parent: Option<&Live>) -> Self {
        let text = parent.map_or("", |parent| parent["data"][KEY].text());
        serde_json::from_str(text).unwrap_or_default()
    }

    /// What may be a leftover in the set of this parent.
    pub fn cutoff(parent: &Live) -> Cutoff {
        let stored = Self::of(Some(parent)).leftovers;
        stored.unwrap_or_default().dated_by(parent)
    }

    /// Whether its holder may still be at work. A holder whose clock is far
    /// ahead must not hold up the set for that long.
    pub fn is_held(&self, now: Timestamp, unchanged_for: Duration) -> bool {
        self.expires.is_some_and(|expires| now < expires) && unchanged_for < DURATION
    }

    /// Whether a delete of the object with this uid may be on its way.
    pub fn announces(&self, uid: &str) -> bool {
        self.deleting.contains(&shortened(uid))
    }

    /// Whether any is.
    pub fn has_announcements(&self) -> bool {
        !self.deleting.is_empty()
    }

    pub(crate) fn write_to(&self, parent: &mut Value) {
        if let Some(data) = parent.map_at(&["data"]) {
            data.insert(KEY.to_owned(), json!(self).to_string().into());
        }
    }
}

/// Enough of a uid for a whole set's to fit the parent. Two members that share
/// it cost a needless write, and nothing else.
pub(crate) fn short_uid(object: &Value) -> String {
    shortened(object.uid())
}

fn shortened(uid: &str) -> String {
    uid.chars().take(8).collect()
}
