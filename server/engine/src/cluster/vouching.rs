//! Keeping what is known of a kind for as long as a watch of it lasts.
//!
//! The API server ends the watches of a kind when its CRD changes, and a
//! built-in kind changes only with a restart. So neither needs asking meanwhile.

use std::collections::HashMap;
use std::sync::Arc;

use applyd_decide::identity::Kind;
use parking_lot::Mutex;

use super::cache::Freshness;

#[derive(Clone, Default)]
pub(super) struct Vouched(Arc<Mutex<Known>>);

#[derive(Default)]
struct Known {
    /// How many watches each kind has.
    watches: HashMap<Kind, usize>,
    /// The server's, if it has said that since a kind last lost its watches.
    version: Option<String>,
}

/// While this lives, a kind's resource and schema do not age.
pub struct Voucher {
    all: Vouched,
    kind: Kind,
}

impl Vouched {
    pub(super) fn add(&self, kind: &Kind) -> Voucher {
        *self.0.lock().watches.entry(kind.clone()).or_default() += 1;

        Voucher {
            all: self.clone(),
            kind: kind.clone(),
        }
    }

    pub(super) fn relax(&self, kind: &Kind, freshness: Freshness) -> Freshness {
        match freshness {
            Freshness::Recent if self.0.lock().watches.contains_key(kind) => Freshness::Any,
            other => other,
        }
    }

    pub(super) fn version(&self) -> Option<String> {
        self.0.lock().version.clone()
    }

    pub(super) fn note_version(&self, version: &str) {
        let mut known = self.0.lock();
        known.version = (!known.watches.is_empty()).then(|| version.to_owned());
    }
}

impl Drop for Voucher {
    fn drop(&mut self) {
        let mut known = self.all.0.lock();

        match known.watches.get_mut(&self.kind) {
            Some(watches) if *watches > 1 => *watches -= 1,
            _ => {
                known.watches.remove(&self.kind);
                known.version = None;
            }
        }
    }
}
