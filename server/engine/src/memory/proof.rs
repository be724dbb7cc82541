//! Which no-ops are worth remembering.

use applyd_api::v1::Readiness;
use applyd_decide::conflict::Conflict;
use applyd_decide::digest::Digest;
use applyd_decide::identity::SECRET;
use applyd_decide::intent::Intent;
use applyd_decide::keep_live;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use tokio::time::Instant;

use super::request;

/// A no-op with more to say than this is sent again rather than remembered.
const MOST_NOTE_BYTES: usize = 2048;

/// An apply that was found to change nothing.
pub struct NoOp<'a> {
    pub before: &'a Live,
    pub after: &'a Live,
    pub readiness: &'a Readiness,
    /// The warnings that follow from the request alone.
    pub notes: &'a [String],
    /// The server's own.
    pub warnings: &'a [String],
    pub yielded: &'a [Conflict],
}

/// A no-op, with what it takes to report it again.
#[derive(Clone)]
pub struct Proof {
    /// Of the manifest as it was written.
    pub(super) given: Digest,
    pub(super) expires: Instant,
    pub live: Digest,
    pub uid: String,
    pub resource_version: String,
    pub readiness: Readiness,
    pub notes: Box<[String]>,
    pub warnings: Vec<String>,
    pub yielded: Vec<Conflict>,
}

impl Proof {
    pub(super) fn new(intent: &Intent, no_op: &NoOp<'_>, expires: Instant) -> Option<Self> {
        // The notes on a Secret could hold its values.
        let room = match intent.kind().group_kind() {
            SECRET => 0,
            _ => MOST_NOTE_BYTES,
        };
        if no_op.note_bytes() > room || !keep_live::are_all_live(intent, no_op.before) {
            return None;
        }

        let live = Digest::of_live(no_op.before, intent.address());
        let is_one_object = std::ptr::eq(no_op.before.object(), no_op.after.object());
        if !is_one_object && live != Digest::of_live(no_op.after, intent.address()) {
            return None;
        }

        Some(Self {
            given: request::as_given(intent.call(), intent.item()),
            expires,
            live,
            uid: no_op.after.uid().to_owned(),
            resource_version: no_op.before.resource_version().to_owned(),
            readiness: no_op.readiness.clone(),
            notes: no_op.notes.into(),
            warnings: no_op.warnings.to_vec(),
            yielded: no_op.yielded.to_vec(),
        })
    }

    /// Whether it is about this very version.
    pub fn is_of(&self, uid: &str, resource_version: &str) -> bool {
        self.resource_version == resource_version && self.uid == uid
    }

    pub fn is_expired(&self) -> bool {
        Instant::now() >= self.expires
    }
}

impl NoOp<'_> {
    fn note_bytes(&self) -> usize {
        let values = self.yielded.iter().flat_map(|it| [&it.live, &it.wanted]);
        let values = values.flatten().map(|value| value.to_string().len());

        self.warnings.iter().map(String::len).chain(values).sum()
    }
}
