//! Time, as the API writes it.

use std::cell::Cell;

use jiff::Timestamp;

thread_local! {
    static CLOCK: Cell<fn() -> Timestamp> = Cell::new(Timestamp::now);
}

/// Makes every fake take the time of day from `clock` while it works on this
/// thread.
pub fn set_thread_clock(clock: fn() -> Timestamp) {
    CLOCK.set(clock);
}

/// The present, in whole seconds.
pub fn now() -> String {
    seconds(timestamp())
}

pub fn timestamp() -> Timestamp {
    CLOCK.get()()
}

pub fn seconds(time: Timestamp) -> String {
    format!("{time:.0}")
}

pub fn microseconds(time: Timestamp) -> String {
    format!("{time:.6}")
}
