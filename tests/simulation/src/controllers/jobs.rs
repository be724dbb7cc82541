//! The Job controller, and the one that removes a finished Job after its TTL.

use serde_json::{Value, json};

use crate::actors::STRANGERS;
use crate::api::Object;
use crate::clock;
use crate::member::Member;
use crate::world::World;

pub const TTL_CONTROLLER: &str = "ttl";

/// Starts a Job, or lets one succeed or fail.
pub fn run(world: &mut World, member: Member) -> bool {
    let Some(job) = world.model.live(member) else {
        return false;
    };
    let is_idle = job["spec"]["suspend"] == true || job.is_terminating() || has_finished(job);
    if is_idle || job.label(STRANGERS).is_some() {
        return false;
    }

    let now = format!("{:.0}", clock::now());
    let conditions = |types: [&str; 2]| types.map(|it| json!({"type": it, "status": "True"}));
    let status = if !job.has_started() {
        json!({"startTime": now, "active": 1, "ready": 1})
    } else if world.is_slow() {
        return true;
    } else if !world.is_calm && world.rng.u8(..5) == 0 {
        let conditions = conditions(["FailureTarget", "Failed"]);
        json!({"active": 0, "ready": 0, "failed": 1, "conditions": conditions})
    } else {
        json!({
            "active": 0, "ready": 0, "succeeded": 1, "completionTime": now,
            "conditions": conditions(["SuccessCriteriaMet", "Complete"]),
        })
    };

    let uri = format!("{}/status", member.uri());
    world.write("job-controller", "PATCH", &uri, json!({"status": status}));
    true
}

pub fn expire(world: &mut World, member: Member) -> bool {
    let is_due = |job: &Value| {
        job["spec"]["ttlSecondsAfterFinished"] == 0 && has_finished(job) && !job.is_terminating()
    };
    if !world.model.live(member).is_some_and(is_due) {
        return false;
    }

    let options = json!({"propagationPolicy": "Foreground"});
    world.write(TTL_CONTROLLER, "DELETE", &member.uri(), options);
    true
}

fn has_finished(job: &Value) -> bool {
    job.has_condition("Complete") || job.has_condition("Failed")
}
