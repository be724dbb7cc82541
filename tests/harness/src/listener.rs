//! The reading end of a Watch.

use std::time::Instant;

use applyd_api::v1::watch_response::Event;
use applyd_api::v1::{Health, Trigger, TriggerCause, WatchRequest, WatchResponse};
use tokio::time::timeout;
use tonic::Streaming;

use crate::applyd::Applyd;
use crate::outcome::Failure;
use crate::waiting::{PATIENCE, block_on};

/// An open Watch. It reads only when it is asked to, and dropping it ends the call.
pub struct Listener {
    stream: Streaming<WatchResponse>,
}

impl Listener {
    /// Returns once the server has sent something, or has refused.
    pub fn open(applyd: &Applyd, request: WatchRequest) -> Result<Self, Failure> {
        let stream = block_on(applyd.client().watch(request))?.into_inner();
        Ok(Self { stream })
    }

    /// The next event, or the failure that ends the stream.
    #[track_caller]
    pub fn try_event(&mut self) -> Result<Event, Failure> {
        let message = block_on(async { timeout(PATIENCE, self.stream.message()).await });
        let message = message.expect("the stream should not stay silent")?;

        let response = message.expect("the stream should end only with an error");
        Ok(response.event.expect("the event should be a known one"))
    }

    /// The next event.
    #[track_caller]
    pub fn event(&mut self) -> Event {
        self.try_event().expect("the stream should go on")
    }

    /// Reads until `pick` takes an event.
    #[track_caller]
    pub fn until<T>(&mut self, what: &str, mut pick: impl FnMut(Event) -> Option<T>) -> T {
        let start = Instant::now();

        loop {
            if let Some(picked) = pick(self.event()) {
                return picked;
            }
            assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        }
    }

    /// The next trigger.
    #[track_caller]
    pub fn trigger(&mut self) -> Trigger {
        self.until("a trigger", |event| match event {
            Event::Trigger(trigger) => Some(trigger),
            _ => None,
        })
    }

    /// The next trigger in a line, such as `owner: ConfigMap a drifted at .data.x by editor`.
    #[track_caller]
    pub fn line(&mut self) -> String {
        line(&self.trigger())
    }

    /// The next Health of which `holds` is true.
    #[track_caller]
    pub fn health(&mut self, holds: impl Fn(&Health) -> bool) -> Health {
        self.until("that health", |event| match event {
            Event::Health(health) if holds(&health) => Some(health),
            _ => None,
        })
    }
}

fn line(trigger: &Trigger) -> String {
    let mut line = match &trigger.owner {
        Some(owner) => format!("{}:", owner.name),
        None => format!("{}:", trigger.set_name),
    };
    if let Some(member) = &trigger.member {
        line += &format!(" {} {}", member.kind, member.name);
    }

    line += &match (trigger.cause(), &trigger.readiness) {
        (TriggerCause::Readiness, Some(it)) => format!(" is {:?}", it.state()),
        (cause, _) => format!(" {cause:?}").to_lowercase(),
    };
    if !trigger.paths.is_empty() {
        line += &format!(" at {}", trigger.paths.join(", "));
    }
    for manager in &trigger.managers {
        line += &format!(" by {}", manager.name);
    }
    line
}
