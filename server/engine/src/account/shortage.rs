//! Why there is no room, and what the caller is told.

use std::time::Duration;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_decide::error::failure;
use applyd_decide::refusal::Refusal;

const RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shortage {
    #[error("other work holds too much of applyd's memory: try again, or raise --max-memory")]
    ForNow,
    #[error(
        "the objects hold too many values: parsed and worked on, they exceed the limit of \
         {0} bytes in memory; split the call, or raise --max-memory"
    )]
    ForGood(usize),
}

impl From<Shortage> for ApplyError {
    fn from(shortage: Shortage) -> Self {
        match shortage {
            Shortage::ForNow => Self {
                retry_after: RETRY_AFTER.try_into().ok(),
                ..failure(ErrorKind::Unavailable, shortage.to_string())
            },
            Shortage::ForGood(_) => failure(ErrorKind::TooLarge, shortage.to_string()),
        }
    }
}

/// For a reply that was not read.
impl From<Shortage> for Box<Refusal> {
    fn from(shortage: Shortage) -> Self {
        Self::new(match shortage {
            Shortage::ForNow => Refusal {
                retry_after: Some(RETRY_AFTER),
                ..Refusal::new(0, shortage.to_string())
            },
            Shortage::ForGood(_) => Refusal::new(413, shortage.to_string()),
        })
    }
}
