//! Whether an object has become what its spec asks for.
//!
//! The verdicts are those of kstatus, except that a Job is ready only when it
//! is complete, a failed Pod has failed, and a claim that waits for its first
//! consumer is ready.

mod kinds;
mod observed;
mod verdict;
mod version;

pub use verdict::{awaits_consumer, class_to_ask, of, readiness};
pub use version::Version;
