//! The options of a call, validated.

mod apply;
mod defaults;
mod delete;

pub use apply::{ApplyOptions, PruneOptions};
pub use delete::DeleteOptions;
