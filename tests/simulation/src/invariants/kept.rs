//! A kept value stays, unless someone asked for its object to go.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Invariant::KeptValueStays;
use super::Verdict;
use crate::api::Object;
use crate::intent::Member;
use crate::model::{Author, Call, Change, Model, Purpose, Step};

#[derive(Default)]
pub struct KeptValues(BTreeMap<Member, Kept>);

struct Kept {
    value: Value,
    /// When the object that holds it went, though nobody had asked for that.
    missing_since: Option<Step>,
}

impl KeptValues {
    pub fn check(&mut self, change: &Change, model: &Model) -> Verdict {
        let Some(member) = change.member else {
            return Ok(());
        };
        let Some(value) = member.kept_in(change.object()) else {
            return Ok(());
        };

        if let Some(old) = change.deleted() {
            if is_asked_to_go(member, old, change.author, model) {
                self.0.remove(&member);
            } else if let Some(kept) = self.0.get_mut(&member) {
                kept.missing_since.get_or_insert(change.step);
            }
            return Ok(());
        }

        // While it is so marked, an object may show the manifest's value.
        let object = change.object();
        if object.is_terminating() || object.is_provisional() {
            return Ok(());
        }

        let stored = Kept {
            value: value.clone(),
            missing_since: None,
        };
        match self.0.insert(member, stored) {
            Some(kept) if kept.value != *value && change.author.call().is_some() => {
                let subject = format!("{} had {}", member.name(), kept.value);

                match kept.missing_since {
                    None => KeptValueStays.broken("a write replaced it", subject),
                    Some(step) if was_dropped_since(step, member, model) => Ok(()),
                    Some(_) => KeptValueStays.broken("a recreate lost it", subject),
                }
            }
            _ => Ok(()),
        }
    }
}

fn is_asked_to_go(member: Member, old: &Value, author: Author, model: &Model) -> bool {
    match author {
        Author::Other(_) => true,
        Author::Call { id, .. } => model.calls[id].wish(member).is_none(),
        Author::Collector => {
            let mut owners = old.owners().filter_map(|it| model.owner_with(it));
            let is_new = |deleted| model.birth(old.uid()).is_some_and(|it| it.step > deleted);

            // What was made for a deleted owner has no value of its own to keep.
            owners.any(|it| it.cascades())
                || old.owners().any(|uid| {
                    let deleted = model.owner_with(uid).and_then(|it| it.deleted);
                    deleted
                        .is_some_and(|(_, step)| is_new(step) && !follows_recreate(member, model))
                })
        }
    }
}

/// Whether the last object to go under this name did so for a recreate.
fn follows_recreate(member: Member, model: &Model) -> bool {
    let deletion = model.history(member).rfind(|it| it.deleted().is_some());
    let call = deletion.and_then(|it| it.author.call());

    call.is_some_and(|id| model.calls[id].wish(member).is_some())
}

/// Whether the object would have gone anyway, had it been there: by a prune, or
/// with its owner.
fn was_dropped_since(step: Step, member: Member, model: &Model) -> bool {
    let is_retained = |call: &Call| call.wish(member).is_some_and(|it| it.retain);
    if model.calls.iter().any(is_retained) {
        return false;
    }

    let prunes = |call: &Call| {
        call.purpose == Purpose::Reconcile
            && call.wish(member).is_none()
            && call.ended.as_ref().is_none_or(|(ended, _)| *ended > step)
    };
    let deletion = model.history(member).find(|it| it.step == step);
    let first_owner = deletion.and_then(|it| it.author.call());
    let first_owner = first_owner.map_or(0, |id| model.calls[id].view.owner);

    model.calls.iter().any(prunes) || model.owners[first_owner..].iter().any(|it| it.cascades())
}
