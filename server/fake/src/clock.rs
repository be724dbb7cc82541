//! Time, as the API writes it.

use jiff::Timestamp;

/// The present, in whole seconds.
pub fn now() -> String {
    seconds(Timestamp::now())
}

pub fn seconds(time: Timestamp) -> String {
    format!("{time:.0}")
}

pub fn microseconds(time: Timestamp) -> String {
    format!("{time:.6}")
}
