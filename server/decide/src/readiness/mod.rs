//! Whether an object has become what its spec asks for.
//!
//! The verdicts are those of kstatus, except that a Job is ready only when it
//! is complete, a failed Pod has failed, and a claim that waits for its first
//! consumer is ready.

mod criteria;
mod kinds;
mod observed;
mod verdict;
mod version;

pub use criteria::{Answer, Answers, Criteria, Expression};
pub(crate) use kinds::has_succeeded;
pub use verdict::{
    awaits_consumer, changes_with_time, class_to_ask, holders, of, outcome, readiness, terminating,
};
pub use version::Version;
