//! Keeps resident memory close to what is in use.

use std::ffi::c_long;

use mimalloc::{option_set, sys};

/// Long enough for a stream of small calls to use the same pages again.
const PURGE_DELAY_MILLIS: c_long = 10;

/// By default the allocator holds freed memory for seconds. The next large call
/// is let in at once, and both would then count against the container's limit.
pub fn return_memory_soon() {
    option_set(sys::mi_option_purge_delay, PURGE_DELAY_MILLIS);
    option_set(sys::mi_option_arena_purge_mult, 1);
}
