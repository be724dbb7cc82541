//! The record of a run: what was asked for, and what the cluster held when. It
//! uses none of applyd's code.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use applyd_api::v1::ApplyError;
use serde_json::Value;

use crate::api::Object;
use crate::intent::{Intent, Wish};
use crate::member::Member;
use crate::options::{Options, SetName};

/// Orders all that happens in a run.
pub type Step = u64;

#[derive(Default)]
pub struct Model {
    pub step: Step,
    pub options: Options,
    /// What the operator calls its set by now.
    pub set: SetName,
    /// The objects that have had the owner's name, oldest first.
    pub owners: Vec<Owner>,
    /// Each state that the owner has had. An operator's cache holds any of them.
    pub views: Vec<View>,
    pub calls: Vec<Call>,
    /// By name, which no two objects of a run share.
    pub objects: BTreeMap<String, Arc<Value>>,
    /// Every change, oldest first.
    pub changes: Vec<Change>,
    /// Those for the owner, oldest first.
    pub triggers: Vec<Heard>,
    /// The revision from which each sidecar first watched members of each kind.
    pub watched_from: BTreeMap<(usize, Member), u64>,
    /// The sidecars cannot hold all that they watch.
    pub is_short_of_memory: bool,
}

/// A trigger.
pub struct Heard {
    pub step: Step,
    pub sidecar: usize,
}

pub struct Owner {
    pub uid: String,
    pub deleted: Option<(Policy, Step)>,
}

impl Owner {
    /// Whether someone asked for its dependents to go.
    pub fn cascades(&self) -> bool {
        matches!(self.deleted, Some((policy, _)) if policy != Policy::Orphan)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Policy {
    Background,
    Foreground,
    Orphan,
}

#[derive(Clone)]
pub struct View {
    /// An index into the owners.
    pub owner: usize,
    pub generation: i64,
    pub intent: Intent,
    pub is_terminating: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Reconcile,
    CleanUp,
    /// A call for another owner, which wants a retained object of ours.
    Capture,
    /// A JSON patch that appends the call's number to a list.
    Append,
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Succeeded { is_ready: bool },
    Failed(ApplyError),
    Cut,
}

pub struct Call {
    pub purpose: Purpose,
    /// Its intent is empty for a clean-up.
    pub view: View,
    pub set: SetName,
    pub waits: bool,
    pub sidecar: usize,
    pub started: Step,
    /// The first change that its sidecar's watches had yet to bring by then. It
    /// may take the cluster to be as it was from there on.
    pub as_of: Step,
    pub requests: usize,
    /// Its Summary has a `retry_after`.
    pub is_to_be_repeated: bool,
    pub ended: Option<(Step, Ending)>,
    /// When it first changed a member.
    pub first_write: Option<Step>,
    /// When it sent that write, which may have landed long after its turn.
    pub first_sent: Option<Step>,
    /// The members that it has reported as applied, as they then were.
    pub applied: BTreeMap<Member, Arc<Value>>,
    /// Those that it has reported as waiting.
    pub waiting: BTreeSet<Member>,
    /// The Jobs that its results have called ready, with the uids that they gave.
    pub seen_to_succeed: BTreeMap<Member, String>,
    /// One of its requests failed, or had no answer in time.
    pub is_disturbed: bool,
}

impl Call {
    pub fn wish(&self, member: Member) -> Option<&Wish> {
        self.view.intent.members.get(&member)
    }

    pub fn has_succeeded(&self) -> bool {
        matches!(self.ended, Some((_, Ending::Succeeded { .. })))
    }

    pub fn has_ended_before(&self, step: Step) -> bool {
        self.ended.as_ref().is_some_and(|(ended, _)| *ended < step)
    }

    /// Whether it may delete the member in order to make it again.
    pub fn may_recreate(&self, member: Member) -> bool {
        self.wish(member)
            .is_some_and(|it| it.recreate || member == Member::Database)
    }

    pub fn is_on_the_set(&self) -> bool {
        matches!(self.purpose, Purpose::Reconcile | Purpose::CleanUp)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    /// `sent` is when the call first sent this very request.
    Call {
        id: usize,
        sent: Step,
    },
    Collector,
    /// A person, or another controller.
    Other(&'static str),
}

impl Author {
    pub fn call(self) -> Option<usize> {
        match self {
            Self::Call { id, .. } => Some(id),
            _ => None,
        }
    }
}

impl fmt::Display for Author {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Call { id, .. } => write!(out, "call {id}"),
            Self::Collector => out.write_str("collector"),
            Self::Other(name) => out.write_str(name),
        }
    }
}

#[derive(Clone)]
pub struct Change {
    pub step: Step,
    pub revision: u64,
    pub author: Author,
    pub member: Option<Member>,
    pub old: Option<Arc<Value>>,
    pub new: Option<Arc<Value>>,
}

impl Change {
    pub fn object(&self) -> &Value {
        let object = self.new.as_deref().or(self.old.as_deref());
        object.expect("a change has an object")
    }

    /// The object, if this is where its deletion begins.
    pub fn deleted(&self) -> Option<&Value> {
        let old = self.old.as_deref()?;
        let goes = self.new.as_ref().is_none_or(|it| it.is_terminating());

        (goes && !old.is_terminating()).then_some(old)
    }
}

impl Model {
    pub fn tick(&mut self) -> Step {
        self.step += 1;
        self.step
    }

    pub fn live(&self, member: Member) -> Option<&Value> {
        self.objects.get(member.name()).map(Arc::as_ref)
    }

    pub fn latest_view(&self) -> &View {
        self.views.last().expect("a run starts with an owner")
    }

    pub fn owner_of(&self, call: &Call) -> &Owner {
        &self.owners[call.view.owner]
    }

    pub fn owner_with(&self, uid: &str) -> Option<&Owner> {
        self.owners.iter().find(|it| it.uid == uid)
    }

    pub fn history(&self, member: Member) -> impl DoubleEndedIterator<Item = &Change> {
        let changes = self.changes.iter();
        changes.filter(move |it| it.member == Some(member))
    }

    /// The change that created the object with this uid.
    pub fn birth(&self, uid: &str) -> Option<&Change> {
        let mut changes = self.changes.iter();
        changes.find(|it| it.old.is_none() && it.object().uid() == uid)
    }

    /// Whether the last object to go under this name did so for a recreate.
    pub fn was_deleted_to_recreate(&self, member: Member) -> bool {
        let deletion = self.history(member).rfind(|it| it.deleted().is_some());
        let call = deletion.and_then(|it| it.author.call());

        call.is_some_and(|id| self.calls[id].wish(member).is_some())
    }

    /// Whether `object` was first made after `owner` was deleted, so that it
    /// holds nothing that the owner's deletion was to keep.
    pub fn is_posthumous(&self, member: Member, object: &Value, owner: &Owner) -> bool {
        let Some((birth, (_, deleted))) = self.birth(object.uid()).zip(owner.deleted) else {
            return false;
        };

        // A late create in the gap has none of the values, which stay in the record.
        if birth.object().annotation("applyd.io/recreating") == Some("") {
            return birth.step > deleted;
        }

        // A recreate carries on the object before it, unless that was to go with its owner.
        let was_to_go = |old: &Value| {
            let mut owners = old.owners().filter_map(|it| self.owner_with(it));
            owners.any(|it| it.cascades())
        };
        let earlier = self.history(member).rev().filter(|it| it.step < birth.step);
        let mut deletions = earlier.filter_map(|it| Some((it.deleted()?, it.author.call())));
        match deletions.next() {
            Some((old, Some(id))) if self.calls[id].may_recreate(member) && !was_to_go(old) => {
                self.is_posthumous(member, old, owner)
            }
            _ => birth.step > deleted,
        }
    }

    /// Each state of a member from `step` until now, newest first.
    pub fn states_since(&self, member: Member, step: Step) -> Vec<Option<&Arc<Value>>> {
        let mut states = Vec::new();

        for change in self.history(member).rev() {
            states.push(change.new.as_ref());
            if change.step < step {
                return states;
            }
        }
        states.push(None);
        states
    }
}
