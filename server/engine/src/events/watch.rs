//! The events of a Watch.

use applyd_api::v1::{Health, KindHealth, Member, WatchState};
use applyd_decide::error::shortened;
use serde_json::Value;

use super::bounds::{PAYLOAD_BYTES, fitting};

pub fn health(kinds: Vec<KindHealth>) -> Health {
    let healthy = kinds
        .iter()
        .all(|it| it.state() != WatchState::Reconnecting);
    let (kinds, truncated) = fitting(kinds.into_iter().map(|kind| KindHealth {
        reason: shortened(kind.reason),
        ..kind
    }));

    Health {
        healthy,
        kinds,
        truncated,
    }
}

/// The caller has asked for the object, secrets and all.
pub fn member(member: Member, object: Option<Value>) -> Member {
    let json = object.map(|it| it.to_string());

    Member {
        object_json: json
            .filter(|it| it.len() <= PAYLOAD_BYTES)
            .unwrap_or_default(),
        ..member
    }
}
