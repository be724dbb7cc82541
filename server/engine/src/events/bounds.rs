//! Keeping each message small enough for a client with default settings.

use applyd_api::MAX_EVENT_BYTES;
use applyd_api::v1::{ApplyError, ErrorKind, ExtractResponse, OwnedField};
use applyd_decide::error::failure;
use prost::Message;

/// What an event's variable part may take. The rest is for names, warnings and
/// framing.
pub const PAYLOAD_BYTES: usize = MAX_EVENT_BYTES - (256 << 10);

/// As many leading items as fit an event, and whether any were left out.
pub fn fitting<M: Message>(items: impl IntoIterator<Item = M>) -> (Vec<M>, bool) {
    let mut kept = Vec::new();
    let mut bytes = 0;

    for item in items {
        bytes += prost::encoding::message::encoded_len(1, &item);
        if bytes > PAYLOAD_BYTES {
            return (kept, true);
        }
        kept.push(item);
    }
    (kept, false)
}

/// The whole object, with as many of its owners as fit beside it.
pub fn extract_response(
    object_json: String,
    owners: impl IntoIterator<Item = OwnedField>,
) -> Result<ExtractResponse, ApplyError> {
    let (owners, owners_truncated) = fitting(owners);
    let mut response = ExtractResponse {
        object_json,
        owners,
        owners_truncated,
    };

    while response.encoded_len() > MAX_EVENT_BYTES {
        if response.owners.is_empty() {
            let message = "the extracted object is larger than a reply may be";
            return Err(failure(ErrorKind::TooLarge, message));
        }
        response.owners.truncate(response.owners.len() / 2);
        response.owners_truncated = true;
    }
    Ok(response)
}
