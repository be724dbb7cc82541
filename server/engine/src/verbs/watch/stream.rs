//! The stream of one Watch.

use std::sync::Arc;

use applyd_api::v1::watch_response::Event;
use applyd_api::v1::{ApplyError, Synced, WatchRequest, WatchResponse};
use applyd_decide::request::WatchOptions;
use tokio::sync::mpsc;

use super::driver::drive;
use crate::cluster::parse_object;
use crate::events;
use crate::verbs::context::Context;
use crate::watch::{Outgoing, Subscription};

/// Returns once the caller has gone.
pub async fn watch(
    context: &Context,
    request: WatchRequest,
    events: mpsc::Sender<WatchResponse>,
) -> Result<(), ApplyError> {
    let options = WatchOptions::parse(request)?;

    while !events.is_closed() {
        let namespace = context.session.default_namespace();
        let subscription = context.watches.subscribe(&options, namespace)?;
        let hub = &subscription.hub;
        if subscription.is_first {
            tokio::spawn(drive(context.clone(), Arc::clone(hub)));
        }

        let forward = forward(context, &subscription, &events);
        hub.closed.run_until_cancelled(forward).await;
    }
    Ok(())
}

/// An event is taken only when there is room for it, so that all others can
/// still be merged.
async fn forward(context: &Context, from: &Subscription, to: &mpsc::Sender<WatchResponse>) {
    while let Ok(room) = to.reserve().await {
        match from.next_event(context.session.now()) {
            Some(outgoing) => room.send(WatchResponse {
                event: Some(event(outgoing)),
            }),
            None => from.wake.notified().await,
        }
    }
}

fn event(outgoing: Outgoing) -> Event {
    match outgoing {
        Outgoing::Synced => Event::Synced(Synced {}),
        Outgoing::Trigger(trigger) => Event::Trigger(*trigger),
        Outgoing::Health(kinds) => Event::Health(events::health(kinds)),
        Outgoing::Member(member, held) => {
            let object = held.and_then(|(kind, text)| parse_object(&kind, &text).ok());
            Event::Member(events::member(*member, object))
        }
    }
}
