//! The options of a call, validated.

mod apply;
mod defaults;
mod delete;
mod finalize;
mod watch;

pub use apply::{ApplyOptions, PruneOptions};
pub use delete::DeleteOptions;
pub use finalize::FinalizeOptions;
pub use watch::WatchOptions;
