//! A failed call, in words for the user.

use anyhow::anyhow;
use tonic::{Code, Status};

use crate::status;

/// applyd's own account of a failure, or else gRPC's.
pub fn explain(status: Status) -> anyhow::Error {
    match status::apply_error(&status) {
        Some(error) => error.into(),
        None if status.code() == Code::Unimplemented => {
            anyhow!("this applyd does not offer the call; upgrade it")
        }
        None => anyhow!(
            "the call to applyd failed ({:?}): {}",
            status.code(),
            status.message()
        ),
    }
}
