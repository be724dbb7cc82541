//! The cluster's own controllers, each of which lags by its own measure.

mod jobs;
mod stateful_set;

use serde_json::json;
use tokio::time::sleep;

use crate::api::Object;
use crate::member::Member;
use crate::world::{Shared, World};
pub use jobs::TTL_CONTROLLER;
pub use stateful_set::{MOST_REPLICAS, claim_name};

pub fn start(world: &Shared) {
    tokio::spawn(follow(world.clone(), World::collect_one));

    for member in world.lock().scenario.members.clone() {
        let world = || world.clone();

        match member {
            Member::Claim => {
                tokio::spawn(follow(world(), bind_claim));
            }
            Member::Widget => {
                tokio::spawn(follow(world(), roll_out_widget));
            }
            Member::Database => {
                tokio::spawn(follow(world(), stateful_set::reconcile));
                tokio::spawn(follow(world(), stateful_set::provision));
            }
            Member::Migration | Member::Hook => {
                tokio::spawn(follow(world(), move |it| jobs::run(it, member)));
                tokio::spawn(follow(world(), move |it| jobs::expire(it, member)));
            }
            _ => {}
        }
    }
}

/// Takes steps until one has nothing to do, and again after each change.
async fn follow(world: Shared, step: impl Fn(&mut World) -> bool) {
    let changed = world.lock().changed.clone();

    loop {
        let lag = world.lock().pause();
        sleep(lag).await;

        if !step(&mut world.lock()) {
            changed.notified().await;
        }
    }
}

fn bind_claim(world: &mut World) -> bool {
    let claim = world.model.live(Member::Claim);
    if claim.is_none_or(|it| it.text("/status/phase") == "Bound") {
        return false;
    }

    let uri = format!("{}/status", Member::Claim.uri());
    let status = json!({"status": {"phase": "Bound"}});
    world.write("binder", "PATCH", &uri, status);
    true
}

/// A new generation may be seen some time before it is ready, and serves later still.
fn roll_out_widget(world: &mut World) -> bool {
    let Some(widget) = world.model.live(Member::Widget) else {
        return false;
    };
    let generation = widget.generation();
    let status = |ready: &str| {
        json!({
            "observedGeneration": generation,
            "conditions": [{"type": "Ready", "status": ready}],
        })
    };
    let is_ready =
        widget["status"]["observedGeneration"] == generation && widget.has_condition("Ready");
    let is_to_serve = world.model.options.ready_when && widget["status"]["serves"] != generation;

    let status = match (is_ready, is_to_serve) {
        (true, false) => return false,
        (true, true) => json!({"serves": generation}),
        _ if !world.is_calm && world.rng.u8(..3) == 0 => status("False"),
        _ => status("True"),
    };
    let uri = format!("{}/status", Member::Widget.uri());
    world.write("controller", "PATCH", &uri, json!({"status": status}));
    true
}
