//! Keeping what is known of a kind for as long as a watch of it lasts.
//!
//! The API server ends the watches of a kind when its CRD changes, and a
//! built-in kind changes only with a restart. So neither needs asking meanwhile.

use std::collections::HashMap;
use std::sync::Arc;

use applyd_decide::identity::Kind;
use parking_lot::Mutex;

use super::cache::Freshness;

/// How many watches each kind has.
#[derive(Default)]
pub(super) struct Vouched(Arc<Mutex<HashMap<Kind, usize>>>);

/// While this lives, a kind's resource and schema do not age.
pub struct Voucher {
    all: Vouched,
    kind: Kind,
}

impl Vouched {
    pub(super) fn add(&self, kind: &Kind) -> Voucher {
        *self.0.lock().entry(kind.clone()).or_default() += 1;

        Voucher {
            all: Self(Arc::clone(&self.0)),
            kind: kind.clone(),
        }
    }

    pub(super) fn relax(&self, kind: &Kind, freshness: Freshness) -> Freshness {
        match freshness {
            Freshness::Recent if self.0.lock().contains_key(kind) => Freshness::Any,
            other => other,
        }
    }
}

impl Drop for Voucher {
    fn drop(&mut self) {
        let mut kinds = self.all.0.lock();

        match kinds.get_mut(&self.kind) {
            Some(watches) if *watches > 1 => *watches -= 1,
            _ => drop(kinds.remove(&self.kind)),
        }
    }
}
