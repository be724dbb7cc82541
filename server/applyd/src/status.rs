//! How an [`ApplyError`] travels as a gRPC status.

use std::collections::HashMap;

use applyd_api::{
    ERROR_TRAILER,
    v1::{ApplyError, ErrorKind},
};
use prost::Message;
use tonic::{
    Code, Status,
    metadata::{MetadataMap, MetadataValue},
};
use tonic_types::{ErrorDetails, StatusExt};

const DOMAIN: &str = "applyd.io";

/// 4 KiB, less room for the headers that share the frame when a call fails before its first event.
const MAX_TRAILER_BYTES: usize = 4096 - 256;
const MAX_PATH_BYTES: usize = 1024;

/// What HTTP/2 adds to each header when it holds a list of them against a limit.
const HEADER_OVERHEAD: usize = 32;

/// The status that ends a failed call. Clients drop calls with large trailers, so paths and message are
/// cut to fit; the stream's events hold them whole.
pub fn from_error(mut error: ApplyError) -> Status {
    let mut path_bytes = 0;
    error.paths.retain(|path| {
        path_bytes += path.len() + 3;
        path_bytes <= MAX_PATH_BYTES
    });
    let mut message_bytes = MAX_TRAILER_BYTES / 3;
    loop {
        shorten(&mut error.message, message_bytes);
        let status = encode(&error);
        if trailer_bytes(&status) <= MAX_TRAILER_BYTES || message_bytes == 0 {
            return status;
        }
        message_bytes = message_bytes * 7 / 8;
    }
}

/// The failure that a status carries, if it came from applyd.
pub fn apply_error(status: &Status) -> Option<ApplyError> {
    ApplyError::decode(status.metadata().get_bin(ERROR_TRAILER)?.to_bytes().ok()?).ok()
}

fn code(kind: ErrorKind) -> Code {
    match kind {
        ErrorKind::Invalid => Code::InvalidArgument,
        ErrorKind::Conflict
        | ErrorKind::Immutable
        | ErrorKind::AdmissionDenied
        | ErrorKind::UnknownKind
        | ErrorKind::NotOwned
        | ErrorKind::NotReady
        | ErrorKind::DependencyFailed => Code::FailedPrecondition,
        ErrorKind::Stale => Code::Aborted,
        ErrorKind::Forbidden => Code::PermissionDenied,
        ErrorKind::NotFound => Code::NotFound,
        ErrorKind::TooLarge => Code::ResourceExhausted,
        ErrorKind::Unavailable => Code::Unavailable,
        ErrorKind::Unsupported => Code::Unimplemented,
        ErrorKind::Timeout => Code::DeadlineExceeded,
        ErrorKind::Unspecified => Code::Internal,
    }
}

fn encode(error: &ApplyError) -> Status {
    let reason = error.kind().as_str_name().trim_start_matches("ERROR_KIND_");
    let facts = HashMap::from([("retryable".to_owned(), error.retryable.to_string())]);
    let details = ErrorDetails::with_error_info(reason, DOMAIN, facts);
    let mut trailers = MetadataMap::new();
    trailers.insert_bin(
        ERROR_TRAILER,
        MetadataValue::from_bytes(&error.encode_to_vec()),
    );
    Status::with_error_details_and_metadata(code(error.kind()), &error.message, details, trailers)
}

fn trailer_bytes(status: &Status) -> usize {
    let mut headers = http::HeaderMap::new();
    match status.add_header(&mut headers) {
        Ok(()) => headers
            .iter()
            .map(|(name, value)| name.as_str().len() + value.len() + HEADER_OVERHEAD)
            .sum(),
        Err(_) => usize::MAX,
    }
}

fn shorten(text: &mut String, bytes: usize) {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes));
        text.push_str("...");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conflict(message: String, paths: Vec<String>) -> ApplyError {
        ApplyError {
            kind: ErrorKind::Conflict.into(),
            message,
            paths,
            http_status: 409,
            ..Default::default()
        }
    }

    #[test]
    fn an_ordinary_error_arrives_whole() {
        let error = conflict(
            "Deployment shop/web: \"hpa\" owns .spec.replicas".into(),
            vec![".spec.replicas".into()],
        );
        let status = from_error(error.clone());
        let info = status.get_details_error_info().unwrap();
        assert_eq!(
            (status.code(), status.message()),
            (Code::FailedPrecondition, error.message.as_str())
        );
        assert_eq!(
            (info.reason.as_str(), info.domain.as_str()),
            ("CONFLICT", "applyd.io")
        );
        assert_eq!(apply_error(&status), Some(error));
    }

    #[test]
    fn trailers_stay_under_4_kib_however_long_the_error_is() {
        let path_lists = [
            vec![],
            vec![".a".repeat(9000)],
            vec![".spec.x".to_owned(); 9000],
            vec![String::new(); 9000],
        ];
        for letter in ["a", "%", "é", "🦀", "\n"] {
            for paths in &path_lists {
                let status = from_error(conflict(letter.repeat(100_000), paths.clone()));
                assert!(trailer_bytes(&status) <= MAX_TRAILER_BYTES);
                let received = apply_error(&status).unwrap();
                assert!(
                    received.message.starts_with(&letter.repeat(50))
                        && received.message.ends_with("...")
                );
                assert!(paths.starts_with(&received.paths));
            }
        }
    }

    #[test]
    fn every_kind_has_the_code_that_the_api_documents() {
        let lines: Vec<_> = include_str!("../../../proto/applyd/v1/error.proto")
            .lines()
            .map(str::trim)
            .collect();
        let mut checked = 0;
        for pair in lines.windows(2) {
            let kind = pair[1].split(' ').next().and_then(ErrorKind::from_str_name);
            if let Some(kind) = kind.filter(|kind| *kind != ErrorKind::Unspecified) {
                let documented = pair[0].rsplit(' ').next().unwrap().replace(['_', '.'], "");
                assert_eq!(format!("{:?}", code(kind)).to_uppercase(), documented);
                checked += 1;
            }
        }
        assert!(checked >= 14);
    }
}
