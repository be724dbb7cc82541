//! The stream of one Watch.

use std::sync::Arc;

use applyd_api::v1::watch_response::Event;
use applyd_api::v1::{ApplyError, Synced, WatchRequest, WatchResponse};
use applyd_decide::request::WatchOptions;

use super::driver::drive;
use crate::cluster::parse_object;
use crate::events::{self, Outlet};
use crate::verbs::context::Context;
use crate::watch::{Outgoing, Subscription};

/// Returns once the caller has gone.
pub async fn watch(
    context: &Context,
    request: WatchRequest,
    events: Outlet<WatchResponse>,
) -> Result<(), ApplyError> {
    let mut options = WatchOptions::parse(request)?;
    let mut sets = Vec::new();

    while !events.is_closed() {
        let namespace = context.session.default_namespace();
        let subscription = context.watches.subscribe(&options, namespace, sets)?;
        let hub = &subscription.hub;
        if subscription.is_first {
            tokio::spawn(drive(context.clone(), Arc::clone(hub)));
        }

        let forward = forward(context, &subscription, &events);
        hub.closed.run_until_cancelled(forward).await;
        options.skip_initial_resync = false;
        sets = subscription.into_sets();
    }
    Ok(())
}

/// An event is taken only when there is room for it, so that all others can
/// still be merged.
async fn forward(context: &Context, from: &Subscription, to: &Outlet<WatchResponse>) {
    let next = || {
        let event = Some(event(from.next_event(context.session.now())?));
        Some(WatchResponse { event })
    };

    while let Some(was_sent) = to.send_with(next).await {
        if !was_sent {
            from.wake.notified().await;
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
