//! The time of day, which follows tokio's paused clock.

use std::cell::Cell;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

const START: Timestamp = Timestamp::constant(1_800_000_000, 0);

thread_local! {
    static ORIGIN: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Starts the time of this thread's run.
pub fn start() {
    ORIGIN.set(Some(Instant::now()));
    applyd_fake::set_thread_clock(now);
}

pub fn elapsed() -> Duration {
    ORIGIN.get().map_or(Duration::ZERO, |it| it.elapsed())
}

pub fn now() -> Timestamp {
    START + elapsed()
}
