//! Recording Kubernetes Events on a call's owner.

use applyd_api::v1::ApplyError;
use applyd_decide::event::{Event, Journal};
use applyd_decide::request::ApplyOptions;

use crate::cluster::Session;

/// Returns a warning if they could not be recorded, which fails no call.
pub async fn record(
    session: &Session,
    options: &ApplyOptions,
    journal: &Journal,
    error: Option<&ApplyError>,
) -> Option<String> {
    let owner = options.owner.as_ref()?;
    if !options.record_events || options.dry_run {
        return None;
    }

    let (manager, now) = (&options.manager, session.now());
    let mut events = journal.events(owner, manager, error, now);
    events.extend(
        options
            .events
            .iter()
            .map(|it| Event::new(owner, manager, it, now)),
    );

    for event in events {
        // Without the right to read it, it counts as the first.
        let event = match session.get(event.address()).await {
            Ok(Some(earlier)) => event.repeating(&earlier),
            _ => Some(event),
        };

        if let Some(event) = event
            && let Err(refusal) = session.apply(&event.request()).await
        {
            return Some(event.warning(&refusal.to_error()));
        }
    }
    None
}
