//! When a member is ready, as its controller means it.

use serde_json::Value;

use super::runs;
use crate::api::Object;
use crate::member::Member;
use crate::model::{Call, Model};

pub fn is_ready(member: Member, object: &Value, model: &Model) -> bool {
    let status = &object["status"];
    let is_observed = status["observedGeneration"] == object.generation();

    match member {
        Member::Widget if model.options.ready_when => status["serves"] == object.generation(),
        // Nothing shows that it has a controller until that has written.
        Member::Widget if status["observedGeneration"].is_null() => true,
        Member::Widget => is_observed && object.has_condition("Ready"),
        Member::Database => is_observed,
        Member::Claim => status["phase"] == "Bound",
        _ => true,
    }
}

/// Whether, since the call began, the member has been as it wishes, and ready
/// then or later. A later generation than the call's may be a scaler's.
pub fn has_been_ready(member: Member, call: &Call, model: &Model) -> bool {
    if member.runs_once() {
        return runs::has_succeeded(member, call, model);
    }

    let mut wished = Vec::new();
    let states = model.states_since(member, call.as_of);

    for state in states.into_iter().rev().flatten() {
        if call.view.intent.is_met_by(member, state) {
            wished.push(state.uid());
        }
        if wished.contains(&state.uid()) && is_ready(member, state, model) {
            return true;
        }
    }
    false
}
