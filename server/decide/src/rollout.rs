//! Whether an object's turn has come, and if not, what it waits for.

use applyd_api::v1::{Readiness, ReadyState};

use crate::item::Item;
use crate::request::ApplyOptions;

/// How far an earlier object of the call has got.
#[derive(Clone, Copy, Debug)]
pub enum Standing<'a> {
    /// It is applied. The owner, and a Job that has run and gone, have no readiness.
    Applied(Option<&'a Readiness>),
    /// It is not applied yet.
    Waiting,
}

/// Why an object is not applied yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holdup {
    /// The earlier object that it waits for.
    pub position: usize,
    /// For people.
    pub reason: String,
}

/// None if `item` may be applied.
pub fn holdup<'a>(
    item: &Item,
    earlier: impl Fn(usize) -> (&'a Item, Standing<'a>),
) -> Option<Holdup> {
    for &position in item.needs.iter().chain(&item.backends) {
        if let (other, Standing::Waiting) = earlier(position) {
            let reason = format!("it waits for {}, which is not applied yet", other.name);
            return Some(Holdup { position, reason });
        }
    }

    for &position in &item.after {
        if let (other, Standing::Applied(Some(readiness))) = earlier(position)
            && readiness.state() != ReadyState::Ready
        {
            let reason = format!("it waits for {}: {}", other.name, readiness.reason);
            return Some(Holdup { position, reason });
        }
    }
    None
}

/// Why nothing may be pruned yet, if so. `not_ready` says what is not.
pub fn reason_to_put_off_prune(
    call: &ApplyOptions,
    has_waiting: bool,
    not_ready: Option<&str>,
) -> Option<String> {
    let awaits_readiness = call.prune.as_ref().is_some_and(|it| it.when_ready);
    if !has_waiting && !awaits_readiness {
        return None;
    }

    not_ready.map(|reason| format!("it is pruned once the rest is ready. {reason}"))
}
