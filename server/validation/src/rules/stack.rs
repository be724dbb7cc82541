//! The thread on which expressions are parsed and evaluated.

use std::thread;

/// The parser and the evaluator recurse with large frames. Only the part of a
/// stack in use takes memory.
const STACK_BYTES: usize = 256 << 20;

/// None if there is no such thread to be had, or `work` panics.
pub(super) fn deep<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new()
            .name("cel".to_owned())
            .stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, work).ok()?.join().ok()
    })
}
