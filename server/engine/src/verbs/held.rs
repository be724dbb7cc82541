//! Parsing an object that a Watch holds.

use applyd_decide::address::Address;
use applyd_decide::live::Live;

use crate::cluster::{Answer, Session};
use crate::watch::Seen;

/// What a read would give, for one of a visit's answers.
pub async fn parse_held(
    session: &Session,
    address: &Address,
    seen: Option<&Seen>,
) -> Answer<Option<Live>> {
    match seen.and_then(|it| it.text.as_ref()) {
        Some(text) => session
            .parse_counted(address.kind(), &text.unpack())
            .await
            .map(Some),
        None => Ok(None),
    }
}
