//! What time alone brings about.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;

use applyd_api::v1::{ReadyState, Trigger, TriggerCause};
use applyd_decide::item::Item;
use applyd_decide::readiness::changes_with_time;
use applyd_decide::request::ApplyOptions;
use jiff::Timestamp;

use super::entry::{Doubt, Key, SetId, Told};
use super::state::State;

/// The manifests that wait for their audit take at most this, or one of them more.
const MOST_AUDIT_BYTES: usize = 4 << 20;

/// An old proof, to be checked against the API server when there is time.
pub struct Audit {
    pub(super) key: Arc<Key>,
    pub(super) set: SetId,
    pub call: Arc<ApplyOptions>,
    pub item: Arc<Item>,
    pub weight: usize,
}

#[derive(Default)]
pub struct Audits {
    waiting: BTreeMap<(Arc<Key>, SetId), Audit>,
    bytes: usize,
}

impl Audits {
    /// One that finds no room gets another chance with the next call.
    pub(super) fn add(&mut self, audit: Audit) {
        let place = (Arc::clone(&audit.key), Arc::clone(&audit.set));

        if self.bytes < MOST_AUDIT_BYTES && !self.waiting.contains_key(&place) {
            self.bytes += audit.weight;
            self.waiting.insert(place, audit);
        }
    }

    pub fn take_next(&mut self) -> Option<Audit> {
        let (_, audit) = self.waiting.pop_first()?;
        self.bytes -= audit.weight;
        Some(audit)
    }
}

impl State {
    /// The server would no longer take that apply for a no-op.
    pub fn fail_audit(&mut self, audit: &Audit) {
        if let Some(entry) = self.entries.get_mut(&audit.key) {
            entry.doubt = Doubt::UntilRead;
        }
        self.resync(&audit.set);
    }

    /// Lets out what is said at most once a second: health, and that a caller has
    /// again read an outdated version. At once, the latter would spin for as long
    /// as its cache lags.
    pub fn pace(&mut self) {
        for (set, key) in take(&mut self.behind) {
            self.trigger_for_read(&set, &key);
        }
        for reader in self.readers.0.values().filter(|it| it.owes_health) {
            reader.wake.notify_one();
        }
    }

    pub(super) fn trigger_for_read(&mut self, set: &SetId, key: &Key) {
        let member = self.shelves.all[key.shelf].address(key).to_name();

        self.trigger(set, TriggerCause::Changed, |trigger| Trigger {
            member: Some(member.reference(None)),
            ..trigger
        });
    }

    /// One round of upkeep, with a heartbeat for each stream.
    pub fn keep_up(&mut self, now: Timestamp) {
        self.readers.wake_after(|reader| {
            reader.outbox.remind(now);
            reader.owes_health = true;
        });
        for set in self.sets.values_mut() {
            set.is_triggered = false;
        }

        self.concerns.retain(|it| Arc::strong_count(it) > 1);
        self.entries.retain(|_, entry| {
            entry.seen.is_some() || !entry.followers.is_empty() || entry.writes_underway > 0
        });
        self.stop_idle_feeds();
        self.judge_pending_again();
    }

    /// Prune looks for each of a set's kinds in each of its namespaces, so one
    /// object keeps all the feeds of its namespace.
    fn stop_idle_feeds(&mut self) {
        let shelves = &self.shelves;
        let is_idle = |namespace: &&String| {
            let is_empty = |shelf| self.keys_in(shelf, namespace).next().is_none();
            !namespace.is_empty()
                && !shelves.scope.contains(*namespace)
                && (0..shelves.all.len()).all(is_empty)
        };

        let wanted = BTreeSet::from_iter(shelves.all.iter().flat_map(|it| &it.wanted));
        let idle: Vec<String> = wanted.into_iter().filter(is_idle).cloned().collect();
        self.shelves.count_idle_round(idle);
    }

    /// A Pod that cannot be scheduled comes to count as failed, for one.
    fn judge_pending_again(&mut self) {
        let shelves = self.shelves.all.iter().enumerate();
        let shelves = shelves.filter(|(_, it)| changes_with_time(&it.resource.kind));
        let keys = shelves.flat_map(|(index, _)| self.keys_in(index, ""));

        for key in keys.cloned().collect::<Vec<_>>() {
            let entry = self.entries.get_mut(&key);
            for follower in entry.into_iter().flat_map(|it| &mut it.followers) {
                if let Told::Version {
                    readiness, gist, ..
                } = &follower.told
                    && let Some(last) = gist.as_ref().map(|it| &it.readiness).or(readiness.as_ref())
                {
                    follower.is_due = last.state() == ReadyState::InProgress;
                }
            }
            self.review(&key);
        }
    }
}
