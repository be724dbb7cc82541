//! A kept value stays, unless someone asked for its object to go.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Invariant::KeptValueStays;
use super::Verdict;
use crate::api::Object;
use crate::member::Member;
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
            owners.any(|it| it.cascades() || model.is_posthumous(member, old, it))
        }
    }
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
