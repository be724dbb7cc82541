//! What one reader of a Watch has yet to hear.
//!
//! gRPC takes thousands of small events off our hands before it shows that
//! nobody reads them. So a trigger counts as unread until its set is applied,
//! and others for that set are held back meanwhile.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use applyd_api::v1::{Trigger, TriggerCause};
use jiff::{SignedDuration, Timestamp};

use super::subject::Subject;

/// A reconcile may end without an Apply. What was held back goes out after this.
pub const REMINDER: SignedDuration = SignedDuration::from_mins(5);

/// The next event for a reader.
#[derive(Debug, PartialEq)]
pub enum News<K> {
    /// This object has changed, for the set of this id.
    Member(Arc<str>, Arc<Subject>, K),
    /// A set needs an Apply.
    Trigger(Box<Trigger>),
}

/// It holds at most two triggers for each set, and each member `K` once.
pub struct Outbox<K> {
    /// Whether the reader answers a trigger with an Apply.
    expects_calls: bool,
    sets: BTreeMap<Arc<str>, Slot<K>>,
    /// The sets that have something to send, in the order in which they came to.
    queue: VecDeque<Arc<str>>,
}

struct Slot<K> {
    subject: Arc<Subject>,
    members: BTreeSet<K>,
    due: Option<Box<Trigger>>,
    /// When a trigger went out that no Apply has followed.
    asked: Option<Timestamp>,
    held_back: Option<Box<Trigger>>,
}

impl<K> Slot<K> {
    fn has_news(&self) -> bool {
        self.due.is_some() || !self.members.is_empty()
    }
}

impl<K: Ord> Outbox<K> {
    /// An empty one.
    pub fn new(expects_calls: bool) -> Self {
        Self {
            expects_calls,
            sets: BTreeMap::new(),
            queue: VecDeque::new(),
        }
    }

    /// Adds a change of one of a set's objects.
    pub fn add_member(&mut self, set: &Arc<str>, subject: &Arc<Subject>, member: K) {
        self.change(set, subject, |slot| slot.members.extend([member]));
    }

    /// Adds a trigger, unless one that is still to be sent says as much.
    pub fn add_trigger(&mut self, set: &Arc<str>, subject: &Arc<Subject>, trigger: Trigger) {
        self.change(set, subject, |slot| {
            // What a reconcile reads may be why it got to no Apply.
            let is_held_back = slot.asked.is_some() && trigger.cause() != TriggerCause::Changed;
            let place = if is_held_back && slot.due.is_none() {
                &mut slot.held_back
            } else {
                &mut slot.due
            };

            let says_less =
                |it: &Trigger| it.cause() == TriggerCause::Resync || it.owner != trigger.owner;
            if place.as_deref().is_none_or(says_less) {
                *place = Some(Box::new(trigger));
            }
        });
    }

    /// Takes note that an Apply of the set begins, which sees all that has happened.
    pub fn answer(&mut self, set: &str) {
        let Some(slot) = self.sets.get_mut(set) else {
            return;
        };

        (slot.asked, slot.held_back) = (None, None);
        if !slot.has_news() {
            self.sets.remove(set);
        }
    }

    /// Lets out what has been held back for too long.
    pub fn remind(&mut self, now: Timestamp) {
        self.sets.retain(|set, slot| {
            if slot
                .asked
                .is_some_and(|it| now.duration_since(it).abs() >= REMINDER)
            {
                let was_queued = slot.has_news();
                slot.asked = None;
                slot.due = slot.due.take().or(slot.held_back.take());

                if slot.has_news() && !was_queued {
                    self.queue.push_back(Arc::clone(set));
                }
            }
            slot.has_news() || slot.asked.is_some()
        });
    }

    /// The next event. A set's members come before its trigger.
    pub fn next(&mut self, now: Timestamp) -> Option<News<K>> {
        let set = Arc::clone(self.queue.front()?);
        let slot = self.sets.get_mut(&set)?;

        let news = match slot.members.pop_first() {
            Some(member) => News::Member(Arc::clone(&set), Arc::clone(&slot.subject), member),
            None => {
                let trigger = slot.due.take()?;
                // Every stream begins with a RESYNC, which must not hold up real drift.
                if self.expects_calls && trigger.cause() != TriggerCause::Resync {
                    slot.asked = Some(now);
                }
                slot.held_back = None;
                News::Trigger(trigger)
            }
        };

        if !slot.has_news() {
            self.queue.pop_front();
            if slot.asked.is_none() {
                self.sets.remove(&set);
            }
        }
        Some(news)
    }

    fn change(
        &mut self,
        set: &Arc<str>,
        subject: &Arc<Subject>,
        change: impl FnOnce(&mut Slot<K>),
    ) {
        let slot = self.sets.entry(Arc::clone(set)).or_insert_with(|| Slot {
            subject: Arc::clone(subject),
            members: BTreeSet::new(),
            due: None,
            asked: None,
            held_back: None,
        });

        // A later owner of the same name has not been asked.
        if slot.subject != *subject {
            (slot.subject, slot.asked) = (Arc::clone(subject), None);
        }
        let was_queued = slot.has_news();
        change(slot);

        if slot.has_news() && !was_queued {
            self.queue.push_back(Arc::clone(set));
        }
    }
}
