//! The cluster's own controllers, each of which lags by its own measure.

use serde_json::json;
use tokio::time::sleep;

use crate::api::Object;
use crate::intent::Member;
use crate::world::{Shared, World};

pub fn start(world: &Shared) {
    tokio::spawn(follow(world.clone(), World::collect_one));
    tokio::spawn(follow(world.clone(), bind_claim));
    tokio::spawn(follow(world.clone(), roll_out_widget));
}

/// Takes steps until one has nothing to do, and again after each change.
async fn follow(world: Shared, step: fn(&mut World) -> bool) {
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

/// A new generation may be seen some time before it is ready.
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
    if widget["status"]["observedGeneration"] == generation
        && widget["status"]["conditions"] == status("True")["conditions"]
    {
        return false;
    }

    let is_slow = !world.is_calm && world.rng.u8(..3) == 0;
    let status = status(if is_slow { "False" } else { "True" });
    let uri = format!("{}/status", Member::Widget.uri());
    world.write("controller", "PATCH", &uri, json!({"status": status}));
    true
}
