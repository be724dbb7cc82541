//! Restarts follow content: the mark in a pod template changes when the stored
//! data of its sources has changed, and only then.
//!
//! A Secret that is made again counts as changed, since its uid is what keeps
//! the mark from giving its data away.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Invariant::RestartsFollowContent;
use super::Verdict;
use crate::api::Object;
use crate::intent::Intent;
use crate::member::Member;
use crate::model::{Change, Model, Step};

/// For each source, the contents that a call can have seen.
type Contents = BTreeMap<Member, Vec<Value>>;

/// What each mark can stand for, going by the call that first wrote it.
#[derive(Default)]
pub struct Marks(BTreeMap<String, Contents>);

impl Marks {
    pub fn check(&mut self, change: &Change, model: &Model) -> Verdict {
        let (Some(Member::Database), Some(id)) = (change.member, change.author.call()) else {
            return Ok(());
        };
        let (call, mark) = (&model.calls[id], mark_of(change.object()));

        // A growth brings back the mark that it found.
        let is_kept = match &change.old {
            Some(old) => mark_of(old) == mark,
            None => change.object().annotation("applyd.io/recreating") > Some(""),
        };
        if is_kept {
            return Ok(());
        }

        let seen = contents(&call.view.intent, call.as_of, model);
        let is_certain = seen.values().all(|it| it.len() == 1);
        if is_certain && self.0.iter().any(|(it, was)| it != mark && *was == seen) {
            return RestartsFollowContent.broken("the same content gets another mark", mark);
        }
        if !can_be_same(self.0.entry(mark.to_owned()).or_insert(seen.clone()), &seen) {
            return RestartsFollowContent.broken("other content gets the same mark", mark);
        }
        Ok(())
    }

    /// The mark is that of what is stored now.
    pub fn is_current(&self, model: &Model) -> Verdict {
        let intent = &model.latest_view().intent;
        let (Some(set), true) = (model.live(Member::Database), intent.names(Member::Database))
        else {
            return Ok(());
        };

        let now = contents(intent, Step::MAX, model);
        match self.0.get(mark_of(set)) {
            Some(was) if can_be_same(was, &now) => Ok(()),
            _ => RestartsFollowContent.broken("the pods have missed a change", mark_of(set)),
        }
    }
}

fn mark_of(set: &Value) -> &str {
    let template = &set["spec"]["template"];
    template
        .annotation("applyd.io/restart-mark")
        .unwrap_or_default()
}

fn contents(intent: &Intent, since: Step, model: &Model) -> Contents {
    let of_source = |source: Member| {
        let mut contents = Vec::new();
        for state in model.states_since(source, since).into_iter().flatten() {
            let uid = (source == Member::Login).then(|| state.uid());
            contents.push(json!([uid, state["data"]]));
        }

        contents.dedup();
        (source, contents)
    };

    intent.restart_sources().map(of_source).collect()
}

fn can_be_same(ones: &Contents, others: &Contents) -> bool {
    let mut pairs = ones.values().zip(others.values());

    ones.keys().eq(others.keys())
        && pairs.all(|(ones, others)| ones.iter().any(|it| others.contains(it)))
}
