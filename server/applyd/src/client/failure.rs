//! A failed call, in words for the user.

use anyhow::anyhow;
use tonic::Status;

use crate::status;

/// applyd's own account of a failure, or else gRPC's.
pub fn explain(status: Status) -> anyhow::Error {
    match status::apply_error(&status) {
        Some(error) => error.into(),
        None => anyhow!(
            "the call to applyd failed ({:?}): {}",
            status.code(),
            status.message()
        ),
    }
}
