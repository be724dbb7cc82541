//! One watched object, and the sets that follow it.

use std::sync::Arc;

use applyd_api::v1::Readiness;
use applyd_decide::watch::{Concern, Gist, Role};

use super::budget::Text;

/// The value of a set's label.
pub type SetId = Arc<str>;

/// The order keeps the objects of one watch together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub shelf: usize,
    pub namespace: Box<str>,
    pub name: Box<str>,
}

impl Key {
    pub fn new(shelf: usize, namespace: &str, name: &str) -> Self {
        Self {
            shelf,
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    /// An empty namespace stands for all.
    pub fn is_in(&self, shelf: usize, namespace: &str) -> bool {
        self.shelf == shelf && (namespace.is_empty() || *self.namespace == *namespace)
    }
}

/// One version of an object.
#[derive(Clone)]
pub struct Seen {
    pub uid: Arc<str>,
    pub revision: u64,
    pub is_terminating: bool,
    /// The set that it is labelled as a member or as the parent of.
    pub(super) set: Option<SetId>,
    /// None past the budget.
    pub text: Option<Text>,
}

/// Why an entry may not answer a read.
#[derive(Default, PartialEq, Eq)]
pub enum Doubt {
    #[default]
    None,
    /// Its watch may have passed over it before anybody asked for it.
    Unknown,
    /// We have written this revision, and it has not arrived.
    Behind(u64),
    /// We have deleted the object with this uid, and that has not arrived.
    Deleted(Box<str>),
    /// Only a call's own read settles it.
    UntilRead,
}

#[derive(Default)]
pub struct Entry {
    /// None if the object is absent, or lacks the label of its watch.
    pub seen: Option<Seen>,
    /// Of the latest news, also of a deletion.
    pub revision: u64,
    /// When that came, by the state's own count.
    pub stamp: u64,
    /// The revision of this sidecar's latest write.
    pub written: u64,
    pub writes_underway: u32,
    pub doubt: Doubt,
    /// In the order of their sets and roles.
    pub followers: Vec<Follower>,
}

/// One set's interest in an object.
pub struct Follower {
    pub set: SetId,
    pub concern: Arc<Concern>,
    pub told: Told,
    /// A call through this sidecar has relied on `told`. Then a write from
    /// another process is news even under our own manager.
    pub is_called: bool,
    /// Its deletion is our manager's own doing, or no longer of interest.
    pub is_muted: bool,
    /// Its readiness is to be judged again, though it has not changed.
    pub is_due: bool,
    /// How many writes lie between `told` and the entry, at the least.
    pub steps: u8,
    /// How often a caller that only reads the object has been told that it is
    /// behind, since that was last absent.
    pub corrections: u8,
    /// Moves with `told`, so that a verdict on an earlier one can be told.
    pub turn: u32,
}

/// What the set's operator knows of an object, or has been triggered for.
#[derive(Clone, Default)]
pub enum Told {
    /// A call has named it, and not yet got to it.
    #[default]
    Nothing,
    Absent,
    Version {
        seen: Seen,
        /// As a call has reported it.
        readiness: Option<Readiness>,
        /// Made when it is first needed.
        gist: Option<Box<Gist>>,
    },
}

impl Told {
    pub fn of(seen: Option<Seen>) -> Self {
        seen.map_or(Self::Absent, |seen| Self::Version {
            seen,
            readiness: None,
            gist: None,
        })
    }

    pub fn seen(&self) -> Option<&Seen> {
        match self {
            Self::Version { seen, .. } => Some(seen),
            Self::Nothing | Self::Absent => None,
        }
    }
}

impl Follower {
    pub fn tell(&mut self, told: Told) {
        self.told = told;
        self.steps = 0;
        self.turn = self.turn.wrapping_add(1);
    }

    /// Whether `latest` has to be compared with what it was told.
    pub fn has_news(&self, latest: Option<&Seen>) -> bool {
        let revision = |seen: Option<&Seen>| seen.map(|it| it.revision);

        !matches!(self.told, Told::Nothing)
            && (self.is_due || revision(self.told.seen()) != revision(latest))
    }
}

impl Entry {
    /// Where that follower is, or would go.
    pub fn position(&self, set: &str, role: Role) -> Result<usize, usize> {
        let order = |it: &Follower| (&*it.set, it.concern.role()).cmp(&(set, role));
        self.followers.binary_search_by(order)
    }

    pub fn follower(&mut self, set: &str, role: Role) -> Option<&mut Follower> {
        let index = self.position(set, role).ok()?;
        self.followers.get_mut(index)
    }

    /// The roles in which `set` follows it.
    pub fn roles(&self, set: &str) -> Vec<Role> {
        let start = self.followers.partition_point(|it| *it.set < *set);
        let followers = self.followers.iter().skip(start);

        let of_set = followers.take_while(|it| *it.set == *set);
        of_set.map(|it| it.concern.role()).collect()
    }

    pub fn is_in(&self, set: &str) -> bool {
        self.seen.as_ref().and_then(|it| it.set.as_deref()) == Some(set)
    }

    /// What a read would have found a moment ago, if that is known.
    pub fn answer(&self) -> Option<Option<&Seen>> {
        let has_text = self.seen.as_ref().is_none_or(|it| it.text.is_some());
        let is_sure = self.doubt == Doubt::None && self.writes_underway == 0;

        (is_sure && has_text).then_some(self.seen.as_ref())
    }

    /// Drops a doubt that the latest news settles.
    pub fn settle_doubt(&mut self) {
        let is_settled = match &self.doubt {
            Doubt::None | Doubt::Unknown => true,
            Doubt::Behind(revision) => self.revision >= *revision,
            Doubt::Deleted(uid) => {
                let is_untouched = |it: &Seen| *it.uid == **uid && !it.is_terminating;
                !self.seen.as_ref().is_some_and(is_untouched)
            }
            Doubt::UntilRead => false,
        };

        if is_settled {
            self.doubt = Doubt::None;
        }
    }
}
