//! The open streams of one manager.

use std::collections::BTreeMap;
use std::sync::Arc;

use applyd_api::v1::Trigger;
use applyd_decide::request::WatchOptions;
use applyd_decide::watch::{Outbox, Subject};
use jiff::Timestamp;
use tokio::sync::Notify;

use super::entry::{Key, SetId};

/// Sets, each with whose it is.
pub type Subjects = Vec<(SetId, Arc<Subject>)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// It hears nothing until the feeds have started.
    Waiting,
    /// It is told of the members that exist.
    Introduced,
    Synced,
}

pub struct Reader {
    pub options: WatchOptions,
    pub phase: Phase,
    pub outbox: Outbox<Arc<Key>>,
    /// The sets that it covered before it had to begin again. Not all of them
    /// have a parent to be found by.
    pub former_sets: Subjects,
    pub owes_synced: bool,
    pub owes_health: bool,
    /// When it was last sent that.
    pub health_sent: Option<Timestamp>,
    pub wake: Arc<Notify>,
}

/// By a number that is given once.
#[derive(Default)]
pub struct Readers(pub BTreeMap<u64, Reader>);

impl Reader {
    pub fn new(options: WatchOptions, former_sets: Subjects, wake: Arc<Notify>) -> Self {
        Self {
            outbox: Outbox::new(!options.observe_only),
            options,
            phase: Phase::Waiting,
            owes_synced: false,
            owes_health: false,
            health_sent: None,
            former_sets,
            wake,
        }
    }
}

impl Readers {
    pub fn covering(&self, subject: &Subject) -> impl Iterator<Item = &Reader> {
        self.0
            .values()
            .filter(|it| subject.is_covered_by(&it.options))
    }

    /// A stream that has not begun needs none: it begins with one for every set.
    pub fn add_trigger(&mut self, set: &SetId, subject: &Arc<Subject>, trigger: &Trigger) {
        for reader in self.0.values_mut() {
            if reader.phase == Phase::Synced && subject.is_covered_by(&reader.options) {
                reader.outbox.add_trigger(set, subject, trigger.clone());
                reader.wake.notify_one();
            }
        }
    }

    pub fn add_member(&mut self, set: &SetId, subject: &Arc<Subject>, key: &Arc<Key>) {
        for reader in self.0.values_mut().filter(|it| it.options.members) {
            if reader.phase != Phase::Waiting && subject.is_covered_by(&reader.options) {
                reader.outbox.add_member(set, subject, Arc::clone(key));
                reader.wake.notify_one();
            }
        }
    }

    /// Takes note that a call on the set begins.
    pub fn answer(&mut self, set: &str) {
        for reader in self.0.values_mut() {
            reader.outbox.answer(set);
        }
    }

    /// Changes each, and has it look for news.
    pub fn wake_after(&mut self, change: impl Fn(&mut Reader)) {
        for reader in self.0.values_mut() {
            change(reader);
            reader.wake.notify_one();
        }
    }
}
