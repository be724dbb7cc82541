//! Waiting for futures and for conditions.

use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::runtime::Runtime;

/// How long to wait for what must happen. Only a failing test waits that long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// One runtime for the whole program, so that connections outlive the test that opened them.
pub(crate) static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Runtime::new().expect("a runtime starts"));

/// Runs a future to its end. The future must not call the harness's blocking functions.
pub fn block_on<F: Future>(future: F) -> F::Output {
    RUNTIME.block_on(future)
}

/// Waits until the condition holds, and panics if it has not within [`PATIENCE`].
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    if let Err(error) = poll(what, || Ok(holds().then_some(()))) {
        panic!("{error}");
    }
}

/// Repeats an attempt until it gives a value or an error.
pub(crate) fn poll<T>(what: &str, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt()? {
            return Ok(value);
        }
        ensure!(
            start.elapsed() < PATIENCE,
            "waited {PATIENCE:?} in vain until {what}"
        );
        thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(250)),
        );
    }
}
