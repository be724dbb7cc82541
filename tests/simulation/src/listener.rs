//! The Watch that an operator's replica keeps open on its sidecar.

use std::panic::AssertUnwindSafe;

use applyd_api::v1::watch_response::Event;
use applyd_api::v1::{Trigger, WatchRequest};
use applyd_engine::{Engine, Queued};
use futures::{FutureExt, future};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::sleep;

use crate::actors::OWNER;
use crate::invariants;
use crate::model::Heard;
use crate::trace::short;
use crate::world::{Shared, World};

/// Opens it after a moment, as a client that reconnects does.
pub fn start(
    shared: &Shared,
    world: &mut World,
    engine: Engine,
    sidecar: usize,
) -> Option<JoinHandle<()>> {
    let watch = world.scenario.watch?;
    let request = WatchRequest {
        field_manager: world.model.set.manager.to_owned(),
        namespaces: Vec::from_iter(watch.is_scoped.then(|| "default".to_owned())),
        owner_kind: "Shop.example.com".to_owned(),
        ..WatchRequest::default()
    };
    let (shared, pause) = (shared.clone(), world.pause());

    Some(tokio::spawn(async move {
        sleep(pause).await;
        let (sender, mut receiver) = mpsc::channel(1);
        let watch = AssertUnwindSafe(engine.watch(request, sender)).catch_unwind();

        let read = async {
            while let Some(Queued {
                event: response, ..
            }) = receiver.recv().await
            {
                match response.event {
                    Some(Event::Trigger(trigger)) => hear(&mut shared.lock(), sidecar, &trigger),
                    Some(Event::Synced(_)) => shared
                        .lock()
                        .detail(format_args!("sidecar {sidecar} is in sync")),
                    _ => {}
                }
            }
        };
        let _ = future::join(watch, read).await;
        shared.lock().judge(invariants::panicked());
    }))
}

fn hear(world: &mut World, sidecar: usize, trigger: &Trigger) {
    if trigger.owner.as_ref().is_none_or(|it| it.name != OWNER) {
        return;
    }

    let member = trigger.member.as_ref().map_or("", |it| short(&it.name));
    world.note(format_args!(
        "sidecar {sidecar} triggers: {member} {:?}",
        trigger.cause()
    ));
    let step = world.model.tick();
    world.model.triggers.push(Heard { step, sidecar });
}
