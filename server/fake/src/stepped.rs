//! A cluster for simulations, whose driver sees every change and says when the
//! garbage collector acts.

use serde_json::Value;

use crate::cluster::Cluster;
use crate::fake::Fake;
use crate::stored::Stored;

/// One change to one stored object.
#[derive(Clone, Debug)]
pub struct Transition {
    /// The resourceVersion at which it happened.
    pub revision: u64,
    /// None if it was created.
    pub old: Option<Value>,
    /// None if it is gone.
    pub new: Option<Value>,
}

impl Fake {
    /// A cluster with nothing but the initial namespaces, whose garbage collector acts only in [`Fake::collect_one`], and
    /// that keeps its changes for [`Fake::take_transitions`].
    ///
    /// All that the fake leaves to chance, such as uids, comes from fastrand's
    /// generator for the calling thread. With that seeded, and with
    /// [`set_thread_clock`](crate::set_thread_clock), a run repeats exactly.
    pub fn stepped() -> Self {
        // The collector draws from all objects, and the built-in roles would only slow it.
        let fake = Self::of(Cluster::with(Vec::new()));
        fake.cluster.lock().journal = Some(Vec::new());
        fake
    }

    /// Lets the garbage collector make one of the writes that are due, chosen at
    /// random. False if none is.
    pub fn collect_one(&self) -> bool {
        self.change(|cluster| cluster.collect_one())
    }

    /// The changes to a stepped cluster since the last call, oldest first.
    pub fn take_transitions(&self) -> Vec<Transition> {
        let mut cluster = self.cluster.lock();
        let events = cluster.journal.iter_mut().flat_map(std::mem::take);

        let transitions = events.map(|event| Transition {
            revision: event.revision,
            old: event.old.map(Stored::into_value),
            new: event.new.map(Stored::into_value),
        });
        transitions.collect()
    }
}
