//! An object that a call has written, and what was last seen of it.

use applyd_api::v1::{Readiness, ReadyState};
use applyd_decide::address::Address;
use applyd_decide::error::listed;
use applyd_decide::readiness::{Criteria, Version, terminating};
use serde_json::Value;

pub struct Awaited {
    pub address: Address,
    pub criteria: Criteria,
    pub version: Version,
    pub readiness: Readiness,
}

impl Awaited {
    /// An object that is deleted, and that finalizers still hold.
    pub fn deleted(address: Address, live: &Value) -> Self {
        Self {
            address,
            criteria: Criteria::default(),
            version: Version::of(live),
            readiness: terminating(live),
        }
    }

    pub fn describe(&self) -> String {
        format!("{}: {}", self.address.to_name(), self.readiness.reason)
    }

    pub fn is(&self, state: ReadyState) -> bool {
        self.readiness.state() == state
    }
}

/// One line on the objects that have not reached `goal`, failed ones first.
pub fn shortfall<'a>(
    objects: impl IntoIterator<Item = &'a Awaited>,
    goal: ReadyState,
) -> Option<String> {
    let mut short: Vec<&Awaited> = objects.into_iter().filter(|it| !it.is(goal)).collect();
    if short.is_empty() {
        return None;
    }

    short.sort_by_key(|object| !object.is(ReadyState::Failed));
    Some(listed(short.into_iter().map(Awaited::describe), "; "))
}
