//! The options of a call, validated.

mod apply;
mod defaults;
mod delete;
mod finalize;
mod take_over;
mod watch;

pub use apply::{ApplyOptions, PruneOptions};
pub use delete::DeleteOptions;
pub use finalize::FinalizeOptions;
pub use take_over::TakeOverOptions;
pub use watch::WatchOptions;
